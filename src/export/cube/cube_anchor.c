/* Cube's own parser wants the elements in this order, and none of them in the short form <a/>. */
#include "export/cube/cube_anchor.h"

#include <libxml/entities.h>
#include <math.h>
#include <string.h>

#include "import/signature.h"

struct writer {
	FILE *stream;
	const struct result *result;
	const struct tree *tree;
	struct cube_layout *layout;
	uint32_t *region_of; /* by frame: its id + 1 */
	text_buffer text;
};

static void put_text(struct writer *writer, const char *before, string_id id, const char *after)
{
	xmlChar *escaped = xmlEncodeSpecialChars(
		NULL, (const xmlChar *)printable_text(&writer->text, writer->tree, id));

	fputs(before, writer->stream);
	fputs((const char *)escaped, writer->stream);
	fputs(after, writer->stream);
	xmlFree(escaped);
}

/* A forest, given by parents, whose item 0 is the root above it all. */
struct walk {
	size_t count;
	uint32_t (*parent)(const struct writer *writer, uint32_t item);
	void (*open)(struct writer *writer, uint32_t item, uint32_t position);
	const char *closing_tag;
};

#define LEFT_OUT UINT32_MAX

static void put_nested(struct writer *writer, const struct walk *walk)
{
	scoped(free_pointer) uint32_t *first_child = allocate(walk->count, sizeof *first_child);
	scoped(free_pointer) uint32_t *sibling = allocate(walk->count, sizeof *sibling);
	uint32_t position = 0;

	for (uint32_t item = walk->count - 1; item; item--) {
		uint32_t parent = walk->parent(writer, item);
		if (parent == LEFT_OUT)
			continue;
		sibling[item] = first_child[parent];
		first_child[parent] = item;
	}
	for (uint32_t item = first_child[0], next; item; item = next) {
		walk->open(writer, item, position++);
		for (next = first_child[item]; !next && item; item = walk->parent(writer, item)) {
			fputs(walk->closing_tag, writer->stream);
			next = sibling[item];
		}
	}
}

/*
 * Cube takes a metric's children off it, so they may not overlap. Waits go below the part of time
 * that holds them, and a second way to split a wait stands apart.
 */
static metric_id including_metric(const struct result *result, metric_id metric)
{
	static const struct {
		const char *prefix;
		metric_id parent;
	} waits[] = {
		{ "mpi_wait_direct_", METRIC_NONE },
		{ "mpi_wait_indirect_", METRIC_NONE },
		{ "mpi_wait_propagating_", METRIC_NONE },
		{ "mpi_wait_terminal_", METRIC_NONE },
		{ "mpi_polling_", METRIC_NONE }, /* partly in MPI, and partly asleep */
		{ "mpi_", METRIC_MPI_TIME },
		{ "omp_", METRIC_OPENMP_TIME },
		{ "pthread_", METRIC_PTHREAD_TIME },
		{ "gpu_", METRIC_COMPUTATION },
	};
	const struct metric *row = &result->metrics.items[metric];

	if (metric == METRIC_TEAM_MANAGEMENT) /* partly in the runtime, and partly in its caller */
		return METRIC_NONE;
	for (size_t i = 0; row->unit == UNIT_WAIT && i < COUNT_OF(waits); i++)
		if (starts_with(tree_text(&result->tree, row->id), waits[i].prefix))
			return waits[i].parent == METRIC_NONE || row->included_in == METRIC_NONE
				       ? waits[i].parent
				       : row->included_in;
	return row->included_in;
}

/* Items are metrics + 1. Those without values are left out, but for the two that tools expect. */
static uint32_t metric_parent(const struct writer *writer, uint32_t item)
{
	const struct result *result = writer->result;
	metric_id metric = item - 1, parent = including_metric(result, metric);

	if (!result_cells(result, metric).count && metric != METRIC_TIME && metric != METRIC_VISITS)
		return LEFT_OUT;
	if (parent == METRIC_NONE || !result_cells(result, parent).count)
		return 0;
	/* A damaged result may hold a cycle, whose metrics would then be lost. */
	return parent < BUILTIN_METRIC_COUNT || parent < metric ? parent + 1 : 0;
}

static bool is_whole(const struct result *result, metric_id metric)
{
	enum metric_unit unit = result->metrics.items[metric].unit;
	struct cell_span cells = result_cells(result, metric);

	if (unit != UNIT_COUNT && unit != UNIT_BYTES)
		return false;
	vector_each(cell, &cells)
		if (cell->value < 0 || cell->value >= 0x1p63 || cell->value != trunc(cell->value))
			return false;
	return true;
}

static void open_metric(struct writer *writer, uint32_t item, uint32_t position)
{
	const struct metric *metric = &writer->result->metrics.items[item - 1];
	bool whole = writer->layout->is_whole[item - 1] = is_whole(writer->result, item - 1);
	const char *type = metric->unit == UNIT_LEAST  ? "MINDOUBLE"
			   : metric->unit == UNIT_MOST ? "MAXDOUBLE"
			   : whole		       ? "UINT64"
						       : "DOUBLE";

	writer->layout->id_of[item - 1] = position;
	fprintf(writer->stream, "<metric id=\"%u\" type=\"EXCLUSIVE\">\n", position);
	put_text(writer, "<disp_name>", metric->words ? metric->words : metric->id,
		 "</disp_name>\n");
	put_text(writer, "<uniq_name>", metric->id, "</uniq_name>\n");
	fprintf(writer->stream, "<dtype>%s</dtype>\n<uom>%s</uom>\n<url></url>\n", type,
		metric->unit == UNIT_COUNT   ? "occ"
		: metric->unit == UNIT_BYTES ? "bytes"
					     : "sec");
	put_text(writer, "<descr>", metric->meaning, "</descr>\n");
}

static void put_region(struct writer *writer, frame_id id, uint32_t position,
		       const struct region *known)
{
	static const char *const paradigms[PARADIGM_COUNT] = {
		[PARADIGM_USER] = "compiler",	  [PARADIGM_MPI] = "mpi",
		[PARADIGM_OPENMP] = "openmp",	  [PARADIGM_PTHREAD] = "pthread",
		[PARADIGM_GPU_CALL] = "cuda",	  [PARADIGM_GPU_WORK] = "cuda",
		[PARADIGM_TARRY] = "measurement",
	};
	const struct frame *frame = &writer->tree->frames.items[id];
	bool is_wrapper = frame->paradigm != PARADIGM_USER && frame->paradigm != PARADIGM_GPU_WORK;
	const char *role = frame->kind == FRAME_LOOP	 ? "loop"
			   : frame->kind == FRAME_LINE	 ? "line"
			   : frame->kind == FRAME_MARKER ? "artificial"
			   : is_wrapper			 ? "wrapper"
							 : "function";

	fprintf(writer->stream, "<region id=\"%u\"", position);
	put_text(writer, " mod=\"", frame->file, "\"");
	fprintf(writer->stream, " begin=\"%d\" end=\"%d\">\n", frame->line ? (int)frame->line : -1,
		known && known->last_line ? (int)known->last_line : -1);
	put_text(writer, "<name>", frame->name, "</name>\n");
	put_text(writer, "<mangled_name>",
		 known && known->mangled_name ? known->mangled_name : frame->name,
		 "</mangled_name>\n");
	if (known && known->role) {
		put_text(writer, "<paradigm>", known->paradigm, "</paradigm>\n");
		put_text(writer, "<role>", known->role, "</role>\n");
	} else {
		fprintf(writer->stream, "<paradigm>%s</paradigm>\n<role>%s</role>\n",
			paradigms[frame->paradigm], role);
	}
	fputs("<url></url>\n<descr></descr>\n</region>\n", writer->stream);
}

static void put_regions(struct writer *writer)
{
	const struct tree *tree = writer->tree;
	scoped(free_pointer) const struct region **known =
		allocate(tree->frames.count, sizeof *known);
	uint32_t count = 0;

	vector_each(region, &writer->result->regions)
		known[region->frame] = region;
	for (node_id node = 1; node < tree->nodes.count; node++) {
		frame_id frame = tree->nodes.items[node].frame;
		if (writer->region_of[frame])
			continue;
		put_region(writer, frame, count, known[frame]);
		writer->region_of[frame] = ++count;
	}
}

static uint32_t cnode_parent(const struct writer *writer, uint32_t node)
{
	return node_parent(writer->tree, node);
}

static void open_cnode(struct writer *writer, uint32_t node, uint32_t position)
{
	writer->layout->cnode_of[node] = position;
	fputs("<cnode id=\"", writer->stream);
	put_integer(writer->stream, position);
	fputs("\" calleeId=\"", writer->stream);
	put_integer(writer->stream, writer->region_of[writer->tree->nodes.items[node].frame] - 1);
	fputs("\">\n", writer->stream);
}

static void put_location(struct writer *writer, location_id id)
{
	const struct location *location = &writer->result->locations.items[id];

	fprintf(writer->stream, "<location Id=\"%u\">\n<name>", id);
	if (location->label)
		put_text(writer, "", location->label, "");
	else
		fprintf(writer->stream, "Thread %u", location->thread);
	fprintf(writer->stream, "</name>\n<rank>%u</rank>\n<type>%s</type>\n</location>\n",
		location->thread, location->kind == LOCATION_DEVICE_STREAM ? "gpu" : "thread");
}

/* Readers expect locations in order of id, so a host whose ranks are not adjacent recurs. */
static void put_system(struct writer *writer)
{
	const struct location *locations = writer->result->locations.items;
	size_t count = writer->result->locations.count;
	uint32_t hosts = 0, processes = 0;

	fputs("<systemtreenode Id=\"0\">\n<name>machine</name>\n<class>machine</class>\n",
	      writer->stream);
	for (location_id id = 0; id < count;) {
		string_id host = locations[id].host;
		fprintf(writer->stream, "<systemtreenode Id=\"%u\">\n", ++hosts);
		put_text(writer, "<name>", host, "</name>\n<class>node</class>\n");
		while (id < count && locations[id].host == host) {
			uint32_t rank = locations[id].rank;
			fprintf(writer->stream,
				"<locationgroup Id=\"%u\">\n<name>Rank %u</name>\n<rank>%u</rank>\n"
				"<type>process</type>\n",
				processes++, rank, rank);
			while (id < count && locations[id].rank == rank)
				put_location(writer, id++);
			fputs("</locationgroup>\n", writer->stream);
		}
		fputs("</systemtreenode>\n", writer->stream);
	}
	fputs("</systemtreenode>\n", writer->stream);
}

static void put_grid(struct writer *writer, const struct map *main_threads,
		     const struct grid_point *point, const struct grid_point *end)
{
	size_t dimensions = 0;

	while (dimensions < GRID_DIMENSION_LIMIT && point->extents[dimensions])
		dimensions++;
	if (!dimensions)
		return;
	fprintf(writer->stream, "<cart name=\"Topology %u\" ndims=\"%zu\">\n", point->grid,
		dimensions);
	for (size_t i = 0; i < dimensions; i++)
		fprintf(writer->stream, "<dim size=\"%u\" periodic=\"false\"/>\n",
			point->extents[i]);
	for (; point < end; point++) {
		const uint64_t *location = map_find(main_threads, point->rank, 0);
		if (!location)
			continue;
		fprintf(writer->stream, "<coord locId=\"%u\">", (location_id)*location);
		for (size_t i = 0; i < dimensions; i++)
			fprintf(writer->stream, i ? " %u" : "%u", point->coordinates[i]);
		fputs("</coord>\n", writer->stream);
	}
	fputs("</cart>\n", writer->stream);
}

static int compare_points(const void *left, const void *right)
{
	const struct grid_point *a = left, *b = right;

	return COMPARE(map_pair(a->grid, a->rank), map_pair(b->grid, b->rank));
}

static void put_topologies(struct writer *writer)
{
	const struct result *result = writer->result;
	scoped(map_release) struct map main_threads = { 0 };
	scoped(vector_release) VECTOR(struct grid_point) points = { 0 };

	for (location_id id = result->locations.count; id--;)
		*map_slot(&main_threads, result->locations.items[id].rank, 0) = id;
	vector_each(point, &result->grid_points)
		vector_push(&points, *point);
	vector_sort(&points, compare_points);
	for (size_t first = 0, last = 0; first < points.count; first = last) {
		while (last < points.count && points.items[last].grid == points.items[first].grid)
			last++;
		put_grid(writer, &main_threads, points.items + first, points.items + last);
	}
}

static void put_properties(struct writer *writer)
{
	const struct result *result = writer->result;

	fputs("<attr key=\"Creator\" value=\"tarry\"/>\n<attr key=\"CUBE_CT_AGGR\" "
	      "value=\"SUM\"/>\n",
	      writer->stream);
	put_text(writer, "<attr key=\"Command\" value=\"", result->facts.command, "\"/>\n");
	for (size_t i = 0; i < result->warnings.count; i++) {
		fprintf(writer->stream, "<attr key=\"Warning %zu\"", i + 1);
		put_text(writer, " value=\"", result->warnings.items[i], "\"/>\n");
	}
}

void cube_write_anchor(FILE *stream, const struct result *result, struct cube_layout *layout)
{
	const struct tree *tree = &result->tree;
	scoped(free_pointer) uint32_t *region_of = allocate(tree->frames.count, sizeof *region_of);
	struct writer writer = { stream, result, tree, layout, region_of };

	*layout = (struct cube_layout){ allocate(tree->nodes.count, sizeof *layout->cnode_of),
					allocate(result->metrics.count, sizeof *layout->is_whole),
					allocate(result->metrics.count, sizeof *layout->id_of) };
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<cube version=\"4.4\">\n", stream);
	put_properties(&writer);
	fputs("<doc>\n<mirrors>\n</mirrors>\n</doc>\n<metrics>\n", stream);
	put_nested(&writer, &(struct walk){ result->metrics.count + 1, metric_parent, open_metric,
					    "</metric>\n" });
	fputs("</metrics>\n<program>\n", stream);
	put_regions(&writer);
	put_nested(&writer,
		   &(struct walk){ tree->nodes.count, cnode_parent, open_cnode, "</cnode>\n" });
	fputs("</program>\n<system>\n", stream);
	put_system(&writer);
	fputs("<topologies>\n", stream);
	put_topologies(&writer);
	fputs("</topologies>\n</system>\n</cube>\n", stream);
	vector_release(&writer.text);
}

void cube_layout_release(struct cube_layout *layout)
{
	free(layout->cnode_of);
	free(layout->is_whole);
	free(layout->id_of);
}
