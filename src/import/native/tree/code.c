#include "import/native/tree/code.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/progress.h"
#include "format/method_frames.h"
#include "import/code_frames.h"
#include "import/libc_names.h"
#include "import/listing.h"
#include "import/mpi_names.h"
#include "import/native/tree/constructs.h"
#include "import/native/tree/hot_code.h"
#include "import/native/tree/java.h"
#include "import/native/tree/python.h"
#include "import/search.h"
#include "import/signature.h"

enum {
	JAVA_MODULE_INDEX = 1,
	PYTHON_MODULE_INDEX = 2,
	LIBC_DETAIL_PERCENT = 5,
};

static enum module_kind classify(const char *file_name)
{
	if (libc_is_library(file_name))
		return MODULE_C_LIBRARY;
	if (starts_with(file_name, "libtarry"))
		return MODULE_TARRY;
	if (starts_with(file_name, "libcuda.so") || starts_with(file_name, "libcudart") ||
	    starts_with(file_name, "libcupti") || starts_with(file_name, "libomptarget") ||
	    starts_with(file_name, "libacchost") || starts_with(file_name, "libaccdevice"))
		return MODULE_OFFLOADING;
	if (starts_with(file_name, "libjvm.so") || starts_with(file_name, "libjli.so"))
		return MODULE_JVM;
	if (is_openmp_runtime(file_name))
		return MODULE_OPENMP;
	return mpi_is_library(file_name) ? MODULE_MPI : MODULE_PLAIN;
}

/* Takes `path` over. */
static void add_module(struct code *code, char *path, struct binary_identity identity)
{
	struct module module = { path, basename(path), identity, classify(basename(path)) };

	tree_init(&module.draft);
	code->experiment->loaded_mpi |= module.kind == MODULE_MPI;
	vector_push(&code->modules, module);
}

static void define_module(struct code *code, struct map *known, struct process *process,
			  const struct kept_record *kept)
{
	struct record record = { kept->kind, 0, kept->field, kept->blob, kept->blob_size };
	struct binary_identity identity;
	scoped(free_pointer) char *path = experiment_module_path(&record, &identity);

	if (!path)
		return;
	/* Copies of one binary on several hosts differ in mtime, which a build id makes moot. */
	uint64_t stamp =
		identity.build_id_size ? 0 : hash_mix(identity.file_size, identity.mtime_ns);
	uint64_t *index = map_slot(known, hash_bytes(0, kept->blob, kept->blob_size) >> 1, stamp);
	if (!*index) {
		*index = code->modules.count;
		add_module(code, take(&path), identity);
	}
	*map_slot(&process->modules, (uint32_t)kept->field[0], 0) = *index;
}

void code_init(struct code *code, struct experiment *experiment)
{
	scoped(map_release) struct map known = { 0 };

	*code = (struct code){ experiment };
	add_module(code, text_copy(""), (struct binary_identity){ 0 });
	add_module(code, text_copy(JAVA_MODULE), (struct binary_identity){ 0 });
	code->modules.items[JAVA_MODULE_INDEX].kind = MODULE_JAVA;
	add_module(code, text_copy(PYTHON_MODULE), (struct binary_identity){ 0 });
	code->modules.items[PYTHON_MODULE_INDEX].kind = MODULE_PYTHON;
	vector_each(thread, &experiment->threads)
		vector_each(record, &(*thread)->kept)
			if (record->kind == RECORD_MODULE)
				define_module(code, &known, (*thread)->process, record);
			else if (record->kind == RECORD_METHOD)
				*map_slot(&code->methods, 0, record->field[0]) = (uintptr_t)record;
}

void code_release(struct code *code)
{
	vector_each(module, &code->modules) {
		free(module->path);
		vector_each(site, &module->sites)
			free(site->symbol);
		vector_release(&module->sites);
		vector_release(&module->frames);
		vector_release(&module->instructions);
		tree_release(&module->draft);
		error_free(module->failure);
	}
	vector_release(&code->modules);
	map_release(&code->site_indices);
	map_release(&code->methods);
}

const struct kept_record *code_method(const struct code *code, uint64_t id, const char **texts,
				      size_t count)
{
	const uint64_t *known = map_find(&code->methods, 0, id);
	const struct kept_record *record = known ? (const struct kept_record *)*known : NULL;

	for (size_t i = 0, at = 0; record && at < record->blob_size; i++) {
		texts[i] = (const char *)record->blob + at;
		at += strnlen(texts[i], record->blob_size - at) + 1;
		if (i + 1 == count)
			return at <= record->blob_size ? record : NULL;
	}
	return NULL;
}

static uint32_t language_module(uint64_t address)
{
	if (is_method_frame(JAVA_METHODS, address))
		return JAVA_MODULE_INDEX;
	return is_method_frame(PYTHON_METHODS, address) ? PYTHON_MODULE_INDEX : 0;
}

void code_add_site(struct code *code, const struct process *process, struct path *path)
{
	const uint64_t *known = path->module ? map_find(&process->modules, path->module, 0) : NULL;

	path->module = known ? *known : path->module ? 0 : language_module(path->address);

	uint64_t address = path->module ? path->address : 0;
	struct module *module = &code->modules.items[path->module];
	uint64_t *index = map_slot(&code->site_indices, path->module, address);
	if (!*index) {
		vector_push(&module->sites, (struct site){ .address = address });
		*index = module->sites.count;
	}
	path->site = *index - 1;
	module->sites.items[path->site].cpu_us += path->cpu_us;
	code->cpu_us += path->cpu_us;
}

/* Opens `candidate` if it is the binary that ran. The first failure is the one to report. */
static bool try_file(void *context, const char *candidate)
{
	struct module *module = context;
	bool moved = strcmp(candidate, module->path) != 0;

	if (access(candidate, F_OK))
		return false;
	struct error *failure = binary_open(candidate, moved ? module->path : NULL,
					    &module->identity, &module->binary);
	if (!failure || !module->failure) {
		error_free(module->failure);
		module->failure = failure;
	} else {
		error_free(failure);
	}
	return !module->failure;
}

static void find_binary(const struct experiment *experiment, struct module *module)
{
	scoped(free_pointer) char *name = experiment_binary_name(&module->identity);
	scoped(free_pointer) char *copy =
		text_format("%s/" EXPERIMENT_BINARIES "/%s", experiment->directory, name);

	module->missing = !try_file(module, copy) && !try_file(module, module->path) &&
			  !search_for(module->path, experiment->options, try_file, module) &&
			  !module->failure;
}

frame_id module_frame(struct module *module, const struct scope *scope)
{
	return scope_frame(&module->draft, NULL, scope);
}

void module_add_scope(struct module *module, const struct scope *scope)
{
	vector_push(&module->frames, module_frame(module, scope));
}

static void add_placeholder(struct module *module, uint64_t address)
{
	scoped(free_pointer) char *function =
		text_format("<%s>", *module->path ? module->file_name : "unknown code");
	scoped(free_pointer) char *line = text_format("0x%" PRIx64, address);

	module_add_scope(module, &(struct scope){ .name = function, .kind = SCOPE_FUNCTION });
	if (*module->path)
		module_add_scope(module, &(struct scope){ .name = line, .kind = SCOPE_LINE });
}

static void resolve_site(const struct code *code, struct module *module, struct site *site)
{
	site->first_frame = module->frames.count;
	if (module->binary) {
		site->symbol =
			site->wants_symbol ? binary_symbol(module->binary, site->address) : NULL;
		struct scope_chain chain = binary_resolve(module->binary, site->address);
		for (size_t i = 0; i < chain.count; i++)
			module_add_scope(module, &chain.scopes[i]);
	} else if (module->kind == MODULE_JAVA) {
		java_add_frames(code, module, site->address);
	} else if (module->kind == MODULE_PYTHON) {
		python_add_scopes(code, module, site->address);
	} else {
		add_placeholder(module, site->address);
	}
	site->frame_count = module->frames.count - site->first_frame;
}

/*
 * Every stack passes through the C library. Where its DWARF is installed, inflating that takes as
 * long as all the rest of a report, so it is read only if the library's own lines may matter.
 */
static bool is_minor_part_of_libc(const struct code *code, const struct module *module)
{
	uint64_t cpu_us = 0;

	vector_each(site, &module->sites)
		cpu_us += site->cpu_us;
	return (module->kind == MODULE_C_LIBRARY || starts_with(module->file_name, "ld-linux")) &&
	       100 * cpu_us <= LIBC_DETAIL_PERCENT * code->cpu_us;
}

static void prepare_binary(const struct module *module, unsigned jobs)
{
	scoped(vector_release) VECTOR(uint64_t) addresses = { 0 };

	vector_each(site, &module->sites)
		vector_push(&addresses, site->address);
	binary_prepare(module->binary, addresses.items, addresses.count, jobs);
}

static int compare_addresses(const void *left, const void *right)
{
	return COMPARE((*(struct site *const *)left)->address,
		       (*(struct site *const *)right)->address);
}

struct resolution {
	const struct code *code;
	VECTOR(struct module *) modules;
};

static void resolve_module(void *context, size_t index, unsigned worker UNUSED)
{
	const struct resolution *resolution = context;
	struct module *module = resolution->modules.items[index];
	scoped(vector_release) VECTOR(struct site *) ascending = { 0 };

	if (*module->path && module->kind != MODULE_JAVA && module->kind != MODULE_PYTHON)
		find_binary(resolution->code->experiment, module);
	if (module->binary && is_minor_part_of_libc(resolution->code, module))
		binary_forgo_dwarf(module->binary);
	if (module->binary)
		prepare_binary(module, resolution->code->experiment->options->jobs);
	vector_each(site, &module->sites)
		vector_push(&ascending, site);
	vector_sort(&ascending, compare_addresses);
	vector_each(site, &ascending)
		resolve_site(resolution->code, module, *site);
	if (module->binary && module->kind != MODULE_TARRY)
		list_hot_code(module, resolution->code->cpu_us);
	binary_close(&module->binary);
	progress_advance(module->sites.count);
}

/* Moves a module's frames and instructions from its draft to the result. */
static void publish(struct result *result, struct module *module)
{
	struct tree *tree = &result->tree;
	const struct tree *draft = &module->draft;
	scoped(free_pointer) frame_id *ids = allocate(draft->frames.count, sizeof *ids);
	string_id path = tree_string(tree, module->path);

	for (size_t i = 1; i < draft->frames.count; i++) {
		struct frame frame = draft->frames.items[i];
		frame.name = tree_string(tree, tree_text(draft, frame.name));
		frame.file = tree_string(tree, tree_text(draft, frame.file));
		frame.module = path;
		frame.paradigm = module->kind == MODULE_TARRY ? PARADIGM_TARRY
				 : module->kind == MODULE_MPI ? PARADIGM_MPI
							      : PARADIGM_USER;
		ids[i] = tree_frame(tree, frame);
	}
	vector_each(id, &module->frames)
		*id = ids[*id];
	vector_each(listed, &module->instructions)
		vector_push(&result->instructions,
			    (struct instruction){ listed->offset, ids[listed->function],
						  ids[listed->loop], ids[listed->line],
						  tree_string(tree, tree_text(draft, listed->text)),
						  listed->cpu_seconds });
}

static void warn_of_placeholders(const struct code *code)
{
	scoped(name_list_release) struct name_list missing = { 0 };
	scoped(name_list_release) struct name_list unusable = { 0 };

	vector_each(module, &code->modules) {
		if (module->missing)
			name_list_add(&missing, module->path);
		if (module->failure)
			name_list_add(&unusable, error_message(module->failure));
	}
	code->experiment->result->facts.missing_binaries = missing.count + unusable.count;
	warn_of_names(code->experiment->result, &missing,
		      "Binaries are missing, so their code has no names (a search path can "
		      "say where they are now)");
	warn_of_names(code->experiment->result, &unusable,
		      "Binaries cannot be used, so their code has no names");
}

/* The most work goes first, so that the workers finish together. */
static int compare_site_counts(const void *left, const void *right)
{
	const struct module *a = *(struct module *const *)left, *b = *(struct module *const *)right;
	return COMPARE(b->sites.count, a->sites.count);
}

void code_resolve(struct code *code)
{
	struct resolution resolution = { code };

	vector_each(module, &code->modules)
		if (module->sites.count)
			vector_push(&resolution.modules, module);
	vector_sort(&resolution.modules, compare_site_counts);
	progress_begin("naming addresses", code->site_indices.count);
	parallel_for(resolution.modules.count, code->experiment->options->jobs, resolve_module,
		     &resolution);
	vector_release(&resolution.modules);

	vector_each(module, &code->modules)
		publish(code->experiment->result, module);
	warn_of_placeholders(code);
}
