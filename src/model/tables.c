#include "model/tables.h"

#include <string.h>

#define ROW_OF(member) __typeof__(*((struct result *)0)->member.items)
#define TABLE(name, member) name, offsetof(struct result, member), sizeof(ROW_OF(member))
#define FIELD(kind, type, member)                           \
	{                                                   \
		FIELD_##kind, offsetof(struct type, member) \
	}

/*
 * Rows are stored as they lie in memory, so they have no padding, and new fields go last.
 * docs/result-format.md lists each table; a test compares the sizes.
 */
const struct result_table result_tables[] = {
	{ TABLE("strings", tree.strings.bytes) },
	{ TABLE("frames", tree.frames),
	  { FIELD(STRING, frame, name), FIELD(STRING, frame, file),
	    FIELD(STRING, frame, module) } },
	{ TABLE("nodes", tree.nodes), { FIELD(NODE, node, parent), FIELD(FRAME, node, frame) } },
	{ "facts",
	  offsetof(struct result, facts),
	  sizeof(struct run_facts),
	  { FIELD(STRING, run_facts, command), FIELD(STRING, run_facts, job),
	    FIELD(STRING, run_facts, source), FIELD(REAL, run_facts, wall_seconds),
	    FIELD(REAL, run_facts, overhead_seconds), FIELD(REAL, run_facts, ideal_seconds) },
	  .single_row = true },
	{ TABLE("metrics", metrics),
	  { FIELD(STRING, metric, id), FIELD(STRING, metric, words), FIELD(STRING, metric, meaning),
	    FIELD(METRIC_OR_NONE, metric, included_in), FIELD(STRING, metric, own_name) } },
	{ TABLE("locations", locations),
	  { FIELD(STRING, location, label), FIELD(STRING, location, host),
	    FIELD(REAL, location, begin), FIELD(REAL, location, end) } },
	{ TABLE("cells", cells),
	  { FIELD(METRIC, cell, metric), FIELD(LOCATION, cell, location), FIELD(NODE, cell, node),
	    FIELD(REAL, cell, value) } },
	{ TABLE("wait_links", wait_links),
	  { FIELD(METRIC, wait_link, metric), FIELD(LOCATION, wait_link, waiter),
	    FIELD(LOCATION, wait_link, awaited), FIELD(NODE, wait_link, node),
	    FIELD(REAL, wait_link, seconds) } },
	{ TABLE("blames", blames),
	  { FIELD(METRIC, blame, metric), FIELD(NODE, blame, waiting_node),
	    FIELD(LOCATION, blame, cause), FIELD(NODE, blame, cause_node),
	    FIELD(REAL, blame, seconds) } },
	{ TABLE("traffic", traffic) },
	{ TABLE("worst_waits", worst_waits),
	  { FIELD(METRIC, wait_instance, metric), FIELD(LOCATION, wait_instance, waiter),
	    FIELD(LOCATION, wait_instance, awaited), FIELD(NODE, wait_instance, node),
	    FIELD(REAL, wait_instance, begin), FIELD(REAL, wait_instance, seconds) } },
	{ TABLE("wait_statistics", wait_statistics),
	  { FIELD(METRIC, wait_statistics, metric), FIELD(REAL, wait_statistics, sum),
	    FIELD(REAL, wait_statistics, least), FIELD(REAL, wait_statistics, lower_quartile),
	    FIELD(REAL, wait_statistics, median), FIELD(REAL, wait_statistics, upper_quartile),
	    FIELD(REAL, wait_statistics, most) } },
	{ TABLE("message_sizes", message_sizes), { FIELD(NODE, message_sizes, node) } },
	{ TABLE("grid_points", grid_points) },
	{ TABLE("source_lines", source_lines),
	  { FIELD(STRING, source_line, file), FIELD(STRING, source_line, text) } },
	{ TABLE("instructions", instructions),
	  { FIELD(FRAME, instruction, function), FIELD(FRAME, instruction, loop),
	    FIELD(FRAME, instruction, line), FIELD(STRING, instruction, text),
	    FIELD(REAL, instruction, cpu_seconds) } },
	{ TABLE("spans", spans),
	  { FIELD(LOCATION, span, location), FIELD(NODE, span, node),
	    FIELD(LOCATION, span, partner), FIELD(METRIC, span, metric), FIELD(REAL, span, begin),
	    FIELD(REAL, span, end) } },
	{ TABLE("regions", regions),
	  { FIELD(FRAME, region, frame), FIELD(STRING, region, mangled_name),
	    FIELD(STRING, region, paradigm), FIELD(STRING, region, role) } },
	{ TABLE("coverage", coverage),
	  { FIELD(METRIC, coverage, metric), FIELD(LOCATION, coverage, location),
	    FIELD(REAL, coverage, share), FIELD(REAL, coverage, seconds),
	    FIELD(REAL, coverage, readings) } },
	{ TABLE("formulas", formulas),
	  { FIELD(STRING, stored_formula, id), FIELD(STRING, stored_formula, text),
	    FIELD(STRING, stored_formula, meaning) } },
	{ TABLE("resources", resources),
	  { FIELD(REAL, resource_use, seconds), FIELD(REAL, resource_use, amount) } },
	{ TABLE("last_places", last_places),
	  { FIELD(LOCATION, last_place, location), FIELD(NODE, last_place, node),
	    FIELD(STRING, last_place, hang) } },
	{ TABLE("warnings", warnings), { { FIELD_STRING, 0 } } },
	{ "" }
};

typedef VECTOR(uint8_t) any_vector;

struct table_rows table_rows(const struct result *result, const struct result_table *table)
{
	uint8_t *member = (uint8_t *)result + table->offset;
	any_vector vector;

	if (table->single_row)
		return (struct table_rows){ member, 1 };
	memcpy(&vector, member, sizeof vector);
	return (struct table_rows){ vector.items, vector.count };
}

struct table_rows table_reset(struct result *result, const struct result_table *table, size_t count)
{
	uint8_t *member = (uint8_t *)result + table->offset;

	if (!table->single_row) {
		any_vector vector = { count ? allocate(count, table->row_size) : NULL, count,
				      count };
		vector_release(member);
		memcpy(member, &vector, sizeof vector);
	}
	return table_rows(result, table);
}
