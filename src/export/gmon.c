/*
 * gmon.out: a histogram over the addresses of one program, and counts of calls between them. A
 * result has names, so the program's symbols give the addresses.
 */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "binary/binary.h"
#include "binary/elf/elf_file.h"
#include "binary/names.h"
#include "export/writer.h"
#include "import/search.h"
#include "model/tally.h"

enum {
	BIN_SIZE = 2, /* bytes of code */
	FINEST_RATE = 1000000,
	TAG_HISTOGRAM = 0,
	TAG_ARC = 1,
};

struct program {
	struct elf_file file;
	struct map addresses; /* (hash of a name, its line or 0) -> address */
	uint64_t low, high;
};

static void program_release(struct program *program)
{
	elf_file_release(&program->file);
	map_release(&program->addresses);
}

static bool try_program(void *context, const char *path)
{
	struct error *err = elf_file_open(context, path);

	if (err)
		elf_file_release(context);
	error_free(err);
	return !err;
}

/* The binary with the most time below its outermost frames: main's, as a rule. */
static string_id main_module(const struct tree *tree, const double *own)
{
	scoped(free_pointer) double *totals = allocate(tree->nodes.count, sizeof *totals);
	scoped(tally_release) struct tally modules = { 0 };

	memcpy(totals, own, tree->nodes.count * sizeof *own);
	include_callees(tree, totals);
	for (node_id node = 1; node < tree->nodes.count; node++) {
		string_id module = node_frame(tree, node)->module;
		if (module && !node_frame(tree, node_parent(tree, node))->module &&
		    !strstr(basename(tree_text(tree, module)), ".so"))
			tally_add(&modules, module, totals[node]);
	}
	return tally_largest(&modules).key;
}

static struct error *open_program(struct program *program, const struct export *export,
				  const double *own)
{
	const struct import_options *options = &export->request->input.import;
	const char *path =
		tree_text(&export->result->tree, main_module(&export->result->tree, own));

	if (options->binary)
		return elf_file_open(&program->file, options->binary);
	if (*path && (try_program(&program->file, path) ||
		      search_for(path, options, try_program, &program->file)))
		return NULL;
	return error_new("gmon.out holds addresses, and %s: name it with --binary",
			 *path ? "the program was not found" : "the input names no program");
}

static uint64_t name_key(const char *name)
{
	return hash_bytes(0, name, strlen(name)) >> 1;
}

static struct map wanted_names(const struct result *result)
{
	struct map wanted = { 0 };

	vector_each(frame, &result->tree.frames)
		map_slot(&wanted, name_key(tree_text(&result->tree, frame->name)), 0);
	return wanted;
}

/* Overloads and static functions share a name, but not the line on which they are declared. */
static struct error *find_addresses(struct program *program, const struct result *result)
{
	const struct section *table = elf_file_section_of_type(&program->file, SHT_SYMTAB);
	scoped(map_release) struct map wanted = wanted_names(result);
	scoped(binary_close) struct binary *binary = NULL;

	if (!table)
		return error_new("%s has no symbols, which gprof needs", program->file.path);
	TRY(binary_open(program->file.path, NULL, NULL, &binary));
	for (size_t i = 0; i < cursor_left(&table->bytes) / sizeof(Elf64_Sym); i++) {
		Elf64_Sym symbol;
		const char *linked = elf_file_symbol(&program->file, table, i, &symbol);
		if (!linked || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC ||
		    symbol.st_shndx == SHN_UNDEF || name_is_cold_part(linked) ||
		    symbol.st_value - program->low >= program->high - program->low)
			continue;
		scoped(free_pointer) char *shown = name_for_display(linked);
		uint64_t name = name_key(shown), address = roundup(symbol.st_value, BIN_SIZE);
		*map_slot(&program->addresses, name_key(linked), 0) = address;
		if (!map_find(&wanted, name, 0))
			continue;
		*map_slot(&program->addresses, name, 0) = address;
		*map_slot(&program->addresses, name,
			  binary_resolve(binary, symbol.st_value).scopes->line) = address;
	}
	return NULL;
}

static uint64_t look_up(const struct program *program, const char *name, uint32_t line)
{
	const uint64_t *address = map_find(&program->addresses, name_key(name), line);

	if (!address)
		address = map_find(&program->addresses, name_key(name), 0);
	return address ? *address : 0;
}

/* By node: the address of its function or, if the program has no such function, its caller's. */
static uint64_t *place_nodes(const struct program *program, const struct result *result)
{
	const struct tree *tree = &result->tree;
	scoped(free_pointer) uint64_t *by_frame = allocate(tree->frames.count, sizeof *by_frame);
	uint64_t *addresses = allocate(tree->nodes.count, sizeof *addresses);

	vector_each(frame, &tree->frames)
		if (!strstr(basename(tree_text(tree, frame->module)), ".so"))
			by_frame[frame - tree->frames.items] =
				look_up(program, tree_text(tree, frame->name), frame->line);
	vector_each(region, &result->regions)
		if (!by_frame[region->frame])
			by_frame[region->frame] =
				look_up(program, tree_text(tree, region->mangled_name), 0);
	for (node_id node = 1; node < tree->nodes.count; node++) {
		uint64_t address = by_frame[tree->nodes.items[node].frame];
		addresses[node] = address ? address : addresses[node_parent(tree, node)];
	}
	return addresses;
}

#define PUT(stream, type, value) fwrite(&(type){ value }, sizeof(type), 1, stream)

/* A bin has 16 bits, and readers add up records that cover the same addresses. */
static void put_histograms(FILE *stream, const struct program *program, const struct tally *values,
			   bool is_time)
{
	enum {
		USUAL_RECORDS = 4
	};
	size_t count = (program->high - program->low) / BIN_SIZE;
	scoped(free_pointer) uint16_t *bins = allocate(count, sizeof *bins);
	double largest = tally_largest(values).sum;
	uint32_t rate = is_time ? FINEST_RATE : 1;

	while (rate > 1 && largest * rate > USUAL_RECORDS * UINT16_MAX)
		rate /= 10;
	for (uint64_t done = 0; done <= largest * rate; done += UINT16_MAX) {
		vector_each(entry, &values->entries)
			bins[(entry->key - program->low) / BIN_SIZE] =
				MIN(MAX(round(entry->sum * rate) - done, 0), UINT16_MAX);
		fputc(TAG_HISTOGRAM, stream);
		PUT(stream, uint64_t, program->low);
		PUT(stream, uint64_t, program->high);
		PUT(stream, uint32_t, count);
		PUT(stream, uint32_t, rate);
		fwrite(is_time ? "seconds\0\0\0\0\0\0\0\0s" : "units\0\0\0\0\0\0\0\0\0\0u", 16, 1,
		       stream);
		fwrite(bins, sizeof *bins, count, stream);
	}
}

/*
 * gprof shares a function's time among its callers by their calls. Where calls were not counted,
 * samples stand in, which share it rightly. Returns whether any did.
 */
static bool put_arcs(const struct export *export, const struct program *program,
		     const uint64_t *addresses)
{
	const struct result *result = export->result;
	const struct selection all = { 0 };
	scoped(free_pointer) double *visits =
		quantity_by_node(result, quantity_of_metric(result, METRIC_VISITS), &all);
	scoped(free_pointer) double *samples =
		quantity_by_node(result, quantity_of_metric(result, METRIC_SAMPLES), &all);
	scoped(tally_release) struct tally arcs = { 0 };
	bool sampled = false;

	include_callees(&result->tree, samples);
	for (node_id node = 1; node < result->tree.nodes.count; node++) {
		uint64_t from = addresses[node_parent(&result->tree, node)], to = addresses[node];
		if (!from || from == to)
			continue;
		sampled |= visits[node] <= 0;
		tally_add(&arcs, map_pair(from - program->low, to - program->low),
			  visits[node] > 0 ? visits[node] : samples[node]);
	}
	vector_each(arc, &arcs.entries) {
		fputc(TAG_ARC, export->stream);
		PUT(export->stream, uint64_t, program->low + key_high(arc->key));
		PUT(export->stream, uint64_t, program->low + key_low(arc->key));
		PUT(export->stream, uint32_t, MIN(MAX(round(arc->sum), 1), UINT32_MAX));
	}
	return sampled;
}

static struct error *find_code(struct program *program)
{
	program->high = roundup(elf_file_code_end(&program->file), BIN_SIZE);
	program->low = program->high;
	vector_each(section, &program->file.sections)
		if (section->header.sh_flags & SHF_EXECINSTR)
			program->low =
				MIN(program->low, section->header.sh_addr / BIN_SIZE * BIN_SIZE);
	if (program->high - program->low > UINT32_MAX)
		return error_new("the code of %s spans more than gmon.out can", program->file.path);
	return NULL;
}

struct error *export_gmon(const struct export *export)
{
	static const char header[20] = "gmon\1";
	const struct result *result = export->result;
	scoped(free_pointer) double *own =
		quantity_by_node(result, export->quantity, &(struct selection){ 0 });
	scoped(program_release) struct program program = { 0 };
	scoped(tally_release) struct tally values = { 0 };
	double outside = 0;

	TRY(open_program(&program, export, own));
	TRY(find_code(&program));
	TRY(find_addresses(&program, result));
	scoped(free_pointer) uint64_t *addresses = place_nodes(&program, result);
	for (node_id node = 0; node < result->tree.nodes.count; node++)
		if (addresses[node])
			tally_add(&values, addresses[node], own[node]);
		else
			outside += own[node];
	if (!values.entries.count)
		return error_new("%s has none of the functions that were measured",
				 program.file.path);
	if (tally_largest(&values).sum > INT32_MAX)
		return error_new("%s is too large for gmon.out", export->quantity.id);

	fwrite(header, sizeof header, 1, export->stream);
	put_histograms(export->stream, &program, &values, unit_is_time(export->quantity.unit));
	if (put_arcs(export, &program, addresses))
		say("Calls were not counted, so what gprof shows as calls are samples.");
	if (outside > 0.005 * values.total)
		say("%.0f %% of the %s is under no function of %s, and is left out.",
		    100 * outside / (outside + values.total), export->quantity.words,
		    program.file.path);
	return NULL;
}
