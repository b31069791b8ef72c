/* PerfSuite's XML: a report for each thread, of its counts or else of one metric by line. */
#include <math.h>

#include "export/writer.h"
#include "host/perfsuite_writer.h"
#include "model/counters.h"

#define UNKNOWN "??"

/* Its profiles have no call paths, so callers are summed away. */
struct place {
	string_id module, file, function;
	uint32_t line;
	double value;
};

typedef VECTOR(struct place) place_list;

static struct perfsuite_execution execution_of(const struct result *result, location_id id,
					       const double *cpu_seconds)
{
	const struct location *location = &result->locations.items[id];

	return (struct perfsuite_execution){ tree_text(&result->tree, location->host),
					     tree_text(&result->tree, result->facts.command),
					     .start_unix_ns = result->facts.start_unix_ns,
					     .pid = location->rank,
					     .thread = location->thread,
					     .wall_seconds = location->end - location->begin,
					     .user_seconds = cpu_seconds[id] };
}

static void write_counts(const struct export *export, const double *cpu_seconds)
{
	const struct result *result = export->result;
	const struct selection all = { 0 };
	scoped(vector_release) coverage_list counters = counters_covered(result, &all);
	scoped(free_pointer) struct perfsuite_count *counts =
		allocate(result->locations.count * counters.count, sizeof *counts);

	for (size_t i = 0; i < counters.count; i++) {
		struct quantity quantity = quantity_of_metric(result, counters.items[i].metric);
		scoped(free_pointer) double *sums = quantity_by_location(result, quantity, &all);
		vector_each(row, &result->coverage)
			if (row->metric == quantity.metric)
				counts[row->location * counters.count + i] =
					(struct perfsuite_count){ quantity.id, sums[row->location],
								  row->share };
	}
	for (location_id id = 0; id < result->locations.count; id++) {
		struct perfsuite_execution execution = execution_of(result, id, cpu_seconds);
		perfsuite_write_counts(export->stream, &execution, counts + id * counters.count,
				       counters.count);
	}
}

static int compare_places(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return COMPARE(a->module, b->module) ?: COMPARE(a->file, b->file) ?: COMPARE(a->function, b->function) ?: COMPARE(a->line, b->line);
}

static place_list places_of(const struct tree *tree, struct cell_span cells, double scale)
{
	place_list places = { 0 };
	size_t kept = 0;

	vector_each(cell, &cells) {
		const struct frame *leaf = node_frame(tree, cell->node);
		const struct frame *function = node_frame(tree, node_function(tree, cell->node));
		bool has_line = leaf->kind == FRAME_LINE;
		vector_push(&places,
			    (struct place){ function->module,
					    has_line ? leaf->file : function->file, function->name,
					    has_line ? leaf->line : 0, scale * cell->value });
	}
	vector_sort(&places, compare_places);
	vector_each(place, &places)
		if (kept && !compare_places(place, &places.items[kept - 1]))
			places.items[kept - 1].value += place->value;
		else
			places.items[kept++] = *place;
	places.count = kept;
	return places;
}

/* How many of module, file and function the two have in common. */
static size_t shared_levels(const struct place *a, const struct place *b)
{
	return a->module != b->module	    ? 0
	       : a->file != b->file	    ? 1
	       : a->function != b->function ? 2
					    : 3;
}

static void write_places(FILE *stream, const struct tree *tree, const place_list *places)
{
	static const char *const opening[] = { "    <module name=\"", "      <file name=\"",
					       "        <function name=\"" };
	static const char *const closing[] = { "    </module>\n", "      </file>\n",
					       "        </function>\n" };

	vector_each(place, places) {
		const string_id names[] = { place->module, place->file, place->function };
		bool is_last = place + 1 == places->items + places->count;
		for (size_t level = place == places->items ? 0 : shared_levels(place - 1, place);
		     level < COUNT_OF(names); level++)
			xml_put(stream, opening[level],
				names[level] ? tree_text(tree, names[level]) : UNKNOWN, "\">\n");
		fprintf(stream, "          <line lineno=\"%u\">%.0f</line>\n", place->line,
			place->value);
		for (size_t level = COUNT_OF(names);
		     level > (is_last ? 0 : shared_levels(place, place + 1));)
			fputs(closing[--level], stream);
	}
}

/* A sample stands for one event, or for a microsecond. */
static void write_profiles(const struct export *export, const double *cpu_seconds)
{
	const struct result *result = export->result;
	scoped(vector_release) cell_list cells = merged_cells(result, &export->quantity);
	struct cell_span rest = { cells.items, cells.count };
	bool is_time = unit_is_time(export->quantity.unit);
	FILE *stream = export->stream;

	for (location_id id = 0; id < result->locations.count; id++) {
		struct perfsuite_execution execution = execution_of(result, id, cpu_seconds);
		scoped(vector_release) place_list places =
			places_of(&result->tree, take_location(&rest, id), is_time ? 1e6 : 1);
		double total = 0;

		vector_each(place, &places)
			total += place->value = rint(place->value);
		fputs("<hwpcprofilereport version=\"0.1\" generator=\"tarry\">\n", stream);
		perfsuite_write_execution(stream, &execution);
		xml_put(stream, "  <hwpcprofile mapper=\"tarry\">\n    <hwpcevent name=\"",
			export->quantity.id,
			is_time ? "\" class=\"itimer\"/>\n" : "\" class=\"PAPI\"/>\n");
		fprintf(stream, "    <period>1</period>\n    <totalsamples>%.0f</totalsamples>\n",
			total);
		write_places(stream, &result->tree, &places);
		fputs("  </hwpcprofile>\n</hwpcprofilereport>\n", stream);
	}
}

struct error *export_perfsuite(const struct export *export)
{
	const struct result *result = export->result;
	bool counts = result_only_counts(result);
	const char *root = counts ? "multihwpcreport" : "multihwpcprofilereport";
	scoped(free_pointer) double *cpu_seconds = quantity_by_location(
		result, quantity_of_metric(result, METRIC_CPU_TIME), &(struct selection){ 0 });

	fprintf(export->stream, PERFSUITE_PROLOG "<%s version=\"0.4\" generator=\"tarry\">\n",
		root);
	(counts ? write_counts : write_profiles)(export, cpu_seconds);
	fprintf(export->stream, "</%s>\n", root);
	return NULL;
}
