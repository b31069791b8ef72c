/* gmon.out holds addresses alone: samples by address, and calls from one address to another. */
#include <inttypes.h>
#include <libgen.h>

#include "base/clock.h"
#include "binary/binary.h"
#include "binary/elf/elf_file.h"
#include "import/bounds.h"
#include "import/code_frames.h"
#include "import/profiles/call_graph.h"
#include "import/profiles/gmon_file.h"
#include "import/profiles/profiles.h"

enum {
	/* The histogram ends where the code does, rounded up to whole bins. */
	END_SLACK = 16
};

struct program {
	char *path;
	struct binary *binary; /* NULL if it was not found */
	uint64_t mtime_ns;
};

static void program_release(struct program *program)
{
	free(program->path);
	binary_close(&program->binary);
}

static bool fits(const struct elf_file *file, const struct gmon *gmon)
{
	uint64_t end = elf_file_code_end(file);

	return gmon->word_size == 8 && end <= gmon->high && gmon->high - end < END_SLACK;
}

/* Of the programs that fit, keeps the newest that is not newer than the profile. */
static void search_directory(struct program *program, const char *directory,
			     const struct gmon *gmon, uint64_t written_ns)
{
	scoped(listing_release) DIR *listing = opendir(directory);

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		scoped(free_pointer) char *path = text_format("%s/%s", directory, entry->d_name);
		scoped(elf_file_release) struct elf_file file = { 0 };
		struct stat status;
		if (stat(path, &status) || !S_ISREG(status.st_mode))
			continue;
		struct error *err = elf_file_open(&file, path);
		error_free(err);
		if (err || !fits(&file, gmon))
			continue;
		bool better = (file.mtime_ns <= written_ns) != (program->mtime_ns <= written_ns)
				      ? file.mtime_ns <= written_ns
				      : file.mtime_ns > program->mtime_ns;
		if (program->path && !better)
			continue;
		free(program->path);
		*program = (struct program){ take(&path), .mtime_ns = file.mtime_ns };
	}
}

static struct error *find_program(struct program *program, const char *path,
				  const struct gmon *gmon, const struct import_options *options)
{
	scoped(elf_file_release) struct elf_file named = { 0 };
	scoped(free_pointer) char *beside = text_copy(path);
	struct stat status;

	if (options->binary) {
		TRY(elf_file_open(&named, options->binary));
		if (gmon->high && !fits(&named, gmon))
			return error_new("it was not written by %s: the sizes of the code differ",
					 options->binary);
		program->path = text_copy(options->binary);
	} else if (!stat(path, &status)) {
		uint64_t written = timespec_ns(status.st_mtim);
		search_directory(program, dirname(beside), gmon, written);
		if (!program->path)
			search_directory(program, ".", gmon, written);
		vector_each(directory, &options->search_paths)
			if (!program->path)
				search_directory(program, *directory, gmon, written);
	}
	return program->path ? binary_open(program->path, NULL, NULL, &program->binary) : NULL;
}

static frame_id function_at(struct tree *tree, const struct program *program, uint64_t address)
{
	char name[24];

	if (program->binary)
		return scope_frame(tree, program->path,
				   binary_resolve(program->binary, address).scopes);
	snprintf(name, sizeof name, "0x%" PRIx64, address);
	return tree_frame(tree, (struct frame){ tree_string(tree, name), .kind = FRAME_FUNCTION });
}

static void add_samples(struct result *result, const struct program *program,
			const struct call_graph *graph, const struct gmon_bin *bin, double seconds)
{
	struct tree *tree = &result->tree;
	const struct callee *function =
		&graph->functions.items[function_at(tree, program, bin->address)];
	scoped(vector_release) VECTOR(frame_id) inside = { 0 };

	if (program->binary) {
		struct scope_chain chain = binary_resolve(program->binary, bin->address);
		for (size_t i = 1; i < chain.count; i++)
			vector_push(&inside, scope_frame(tree, program->path, &chain.scopes[i]));
	}
	for (size_t i = 0; i < function->count; i++) {
		struct instance instance = graph->instances.items[function->first + i];
		vector_each(frame, &inside)
			instance.node = tree_child(tree, instance.node, *frame);
		result_add(result, METRIC_CPU_TIME, 0, instance.node, instance.share * seconds);
		result_add(result, METRIC_SAMPLES, 0, instance.node, instance.share * bin->samples);
	}
}

static struct error *add_profile(struct result *result, const struct program *program,
				 const struct gmon *gmon)
{
	scoped(call_graph_release) struct call_graph graph = { 0 };
	struct tree *tree = &result->tree;
	bool estimated = false;

	vector_extend(&result->locations, 1);
	vector_each(arc, &gmon->arcs) {
		frame_id caller = arc->from ? function_at(tree, program, arc->from) : 0;
		call_graph_add(&graph, caller, function_at(tree, program, arc->to), arc->calls);
	}
	vector_each(bin, &gmon->bins)
		call_graph_add(&graph, 0, function_at(tree, program, bin->address), 0);
	call_graph_unfold(&graph, tree);
	vector_each(function, &graph.functions) {
		estimated |= function->count > 1;
		for (size_t i = 0; i < function->count; i++) {
			const struct instance *instance =
				&graph.instances.items[function->first + i];
			result_add(result, METRIC_VISITS, 0, instance->node,
				   instance->share * function->calls);
		}
	}
	vector_each(bin, &gmon->bins) {
		add_samples(result, program, &graph, bin, (double)bin->samples / gmon->rate);
		result->facts.samples += bin->samples;
		if (result->cells.count > NODE_LIMIT)
			return too_many("call paths", NODE_LIMIT);
	}
	if (estimated && program->binary)
		result_warn(result, "gmon.out has no call paths. As in gprof, a function's time is "
				    "shared among its callers by their numbers of calls.");
	return NULL;
}

struct error *gmon_decode_alone(struct result *result, struct mapped_file file)
{
	scoped(gmon_release) struct gmon gmon = { 0 };

	TRY(gmon_decode(&gmon, file));
	return add_profile(result, &(struct program){ 0 }, &gmon);
}

bool gmon_recognises(const char *path, const struct stat *status)
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };

	if (S_ISREG(status->st_mode))
		error_free(mapped_file_open(&file, path));
	return gmon_is_marked(file);
}

struct error *gmon_import(struct result *result, const char *path,
			  const struct import_options *options)
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };
	scoped(gmon_release) struct gmon gmon = { 0 };
	scoped(program_release) struct program program = { 0 };

	TRY(mapped_file_open(&file, path));
	TRY(gmon_decode(&gmon, file));
	TRY(find_program(&program, path, &gmon, options));
	result->facts.source = tree_string(&result->tree, "gprof's runtime");
	result->facts.command = tree_string(&result->tree, program.path);
	result->facts.missing_binaries = !program.binary;
	if (!program.binary)
		result_warn(result, "The program was not found, so code is named by its address. "
				    "Name the program with --binary.");
	return add_profile(result, &program, &gmon);
}
