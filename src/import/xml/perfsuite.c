/* Reports: each is one thread's counts, or its samples by line or address. */
#include "import/xml/perfsuite.h"

#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/binary.h"
#include "format/counting.h"
#include "import/bounds.h"
#include "import/perfsuite_inputs.h"
#include "import/profile.h"
#include "import/text_file.h"
#include "import/xml/xml.h"
#include "model/counters.h"

#define UNKNOWN "??"

/* What the report in hand has said so far. */
struct report {
	bool is_open, multiplexed, wall_in_seconds, times_itself;
	double pid, thread, wall, clock_mhz, user_seconds, system_seconds, period;
	string_id host, event, module, file;
	double coverage;
	uint64_t module_offset, address;
	node_id function;
	uint32_t line;
	VECTOR(struct cell) samples; /* their event and period may be named after them */
};

struct reader {
	struct result *result;
	struct report report;
	struct binary *binary; /* the module's, for samples that have only addresses */
	struct map ranks;      /* (host, pid) -> rank, plus 1 */
};

static void reader_release(struct reader *reader)
{
	vector_release(&reader->report.samples);
	binary_close(&reader->binary);
	map_release(&reader->ranks);
}

static bool is_report(const struct xml_element *element)
{
	return xml_is(element, "hwpcreport") || xml_is(element, "hwpcprofilereport") ||
	       (xml_is(element, "resourcereport") && !*element->parent);
}

static string_id keep_text(struct reader *reader, const char *text)
{
	scoped(free_pointer) char *copy = text_copy(text);
	return tree_string(&reader->result->tree, trim_spaces(copy));
}

static string_id keep_attribute(struct reader *reader, const struct xml_element *element,
				const char *name)
{
	scoped(free_pointer) char *text = xml_attribute(element, name);
	return keep_text(reader, text);
}

static const char *text_of(const struct reader *reader, string_id text)
{
	return tree_text(&reader->result->tree, text);
}

static bool attribute_is(const struct xml_element *element, const char *name, const char *value)
{
	scoped(free_pointer) char *text = xml_attribute(element, name);
	return strcmp(text, value) == 0;
}

static uint64_t attribute_number(const struct xml_element *element, const char *name, int base)
{
	scoped(free_pointer) char *text = xml_attribute(element, name);
	return strtoull(text, NULL, base);
}

static struct error *read_number(const struct xml_element *element, double *number)
{
	char *end;

	*number = strtod(element->text, &end);
	return end == element->text || end[strspn(end, " \t\r\n")] || !(fabs(*number) < 1e30)
		       ? error_new("<%s> holds no number", element->name)
		       : NULL;
}

static node_id add_function(struct reader *reader, const char *name, string_id file)
{
	struct tree *tree = &reader->result->tree;
	scoped(free_pointer) char *shown =
		strcmp(name, UNKNOWN) != 0 && *name
			? text_copy(name)
			: text_format("<%s>", basename(text_of(reader, reader->report.module)));
	struct frame frame = profile_function(tree, shown, strlen(shown));

	frame.module = reader->report.module;
	frame.file = file;
	return profile_child(tree, ROOT_NODE, frame);
}

static node_id add_line(struct reader *reader, node_id function, string_id file, uint32_t line)
{
	struct tree *tree = &reader->result->tree;
	scoped(free_pointer) char *path = text_copy(text_of(reader, file));

	return line && file
		       ? profile_child(tree, function, profile_place(tree, FRAME_LINE, path, line))
		       : function;
}

static node_id node_at_address(struct reader *reader)
{
	const struct report *report = &reader->report;

	if (!reader->binary)
		return add_function(reader, UNKNOWN, 0);

	struct scope_chain chain = binary_resolve(
		reader->binary,
		report->address -
			(report->address >= report->module_offset ? report->module_offset : 0));
	const struct scope *line = &chain.scopes[chain.count - 1];
	node_id function =
		add_function(reader, chain.scopes->name, keep_text(reader, chain.scopes->file));
	return add_line(reader, function, keep_text(reader, line->file), line->line);
}

static void open_module(struct reader *reader, const struct xml_element *element)
{
	struct report *report = &reader->report;
	string_id file = keep_attribute(reader, element, "file");

	report->module = file ? file : keep_attribute(reader, element, "name");
	report->module_offset = attribute_number(element, "offset", 16);
	binary_close(&reader->binary);
	struct error *err =
		file ? binary_open(text_of(reader, file), NULL, NULL, &reader->binary) : NULL;
	if (err)
		result_warn(reader->result, "Some samples have no function: %s.",
			    error_message(err));
	error_free(err);
}

static void open_event(struct reader *reader, const struct xml_element *element)
{
	struct report *report = &reader->report;
	scoped(free_pointer) char *coverage = xml_attribute(element, "coverage");
	double share = *coverage ? strtod(coverage, NULL) : 1;

	report->event = keep_attribute(reader, element, "name");
	report->coverage = share > 0 && share < 1 ? share : 1;
	report->times_itself = attribute_is(element, "class", "itimer") ||
			       attribute_is(element, "class", "profil");
}

static struct error *on_open(void *context, const struct xml_element *element)
{
	struct reader *reader = context;
	struct report *report = &reader->report;

	if (is_report(element)) {
		if (report->is_open)
			return error_new("one report stands inside another");
		vector_release(&report->samples);
		*report = (struct report){ .is_open = true, .period = 1 };
	} else if (!report->is_open) {
		return NULL;
	} else if (xml_is(element, "wallclock")) {
		report->wall_in_seconds = attribute_is(element, "units", "seconds");
	} else if (xml_is(element, "hwpceventdata")) {
		report->multiplexed = attribute_is(element, "multiplexed", "yes");
	} else if (xml_is(element, "hwpcevent") || xml_is(element, "profileevent")) {
		open_event(reader, element);
	} else if (xml_is(element, "module")) {
		open_module(reader, element);
	} else if (xml_is(element, "file")) {
		report->file = attribute_is(element, "name", UNKNOWN)
				       ? 0
				       : keep_attribute(reader, element, "name");
	} else if (xml_is(element, "function")) {
		scoped(free_pointer) char *name = xml_attribute(element, "name");
		report->function = add_function(reader, name, report->file);
	} else if (xml_is(element, "line")) {
		report->line = attribute_number(element, "lineno", 10);
	} else if (xml_is(element, "sample")) {
		report->address = attribute_number(element, "pc", 16);
	}
	return NULL;
}

static node_id whole_thread(struct result *result)
{
	struct tree *tree = &result->tree;
	struct frame marker = { tree_string(tree, WHOLE_THREAD), .kind = FRAME_MARKER };

	return tree_child(tree, ROOT_NODE, tree_frame(tree, marker));
}

static struct error *event_metric(struct reader *reader, metric_id *metric)
{
	scoped(free_pointer) char *name = text_copy(text_of(reader, reader->report.event));

	if (reader->report.times_itself) {
		*metric = METRIC_CPU_TIME;
		return NULL;
	}
	TRY(profile_metric(reader->result, name, UNIT_COUNT, "Events counted.", metric));
	vector_push(&reader->result->coverage,
		    (struct coverage){ *metric, reader->result->locations.count,
				       reader->report.coverage, 1 });
	return NULL;
}

/* Locations are numbered in the order of reading, until all are there. */
static struct error *add_count(struct reader *reader, const struct xml_element *element)
{
	struct result *result = reader->result;
	metric_id metric;
	double count;

	TRY(read_number(element, &count));
	TRY(event_metric(reader, &metric));
	result_add(result, metric, result->locations.count, whole_thread(result), count);
	if (reader->report.multiplexed && reader->report.coverage == 1)
		result_warn(result, "Counters took turns, so the counts are estimates.");
	return NULL;
}

static struct error *add_samples(struct reader *reader, const struct xml_element *element)
{
	struct report *report = &reader->report;
	struct cell cell = { .node = xml_is(element, "line") ? add_line(reader, report->function,
									report->file, report->line)
							     : node_at_address(reader) };

	TRY(read_number(element, &cell.value));
	vector_push(&report->samples, cell);
	return NULL;
}

static struct error *publish_samples(struct reader *reader)
{
	struct result *result = reader->result;
	const struct report *report = &reader->report;
	metric_id metric;

	TRY(event_metric(reader, &metric));
	vector_each(cell, &report->samples) {
		result_add(result, metric, result->locations.count, cell->node,
			   cell->value * report->period * (report->times_itself ? 1e-6 : 1));
		/* With a period of 1 they are amounts, as in an export. */
		if (report->period == 1 || cell->value < 0)
			continue;
		result_add(result, METRIC_SAMPLES, result->locations.count, cell->node,
			   cell->value);
		result->facts.samples += (uint64_t)MIN(cell->value, UINT32_MAX);
	}
	return NULL;
}

static struct error *close_report(struct reader *reader)
{
	struct result *result = reader->result;
	struct report *report = &reader->report;
	location_id location = result->locations.count;
	double wall = report->wall_in_seconds  ? report->wall
		      : report->clock_mhz >= 1 ? report->wall / report->clock_mhz / 1e6
					       : 0;
	uint64_t *rank = map_slot(&reader->ranks, report->host,
				  (uint64_t)MIN(fabs(report->pid), UINT32_MAX));

	if (reader->ranks.count > RANK_LIMIT)
		return too_many("processes", RANK_LIMIT);
	if (report->samples.count) {
		TRY(publish_samples(reader));
	} else {
		result_add(result, METRIC_TIME, location, whole_thread(result), wall);
		result_add(result, METRIC_CPU_TIME, location, whole_thread(result),
			   report->user_seconds + report->system_seconds);
	}
	*rank = *rank ? *rank : reader->ranks.count;
	vector_push(&result->locations,
		    (struct location){ *rank - 1, (uint32_t)MIN(fabs(report->thread), INT32_MAX),
				       .host = report->host,
				       .end = report->samples.count && !report->times_itself
						      ? MAX(wall, 0)
						      : 0 });
	report->is_open = false;
	return NULL;
}

static struct error *on_close(void *context, const struct xml_element *element)
{
	struct reader *reader = context;
	struct report *report = &reader->report;
	const struct {
		const char *name;
		double *value;
	} numbers[] = { { "pid", &report->pid },
			{ "thread", &report->thread },
			{ "wallclock", &report->wall },
			{ "clockspeed", &report->clock_mhz },
			{ "usertime", &report->user_seconds },
			{ "systemtime", &report->system_seconds },
			{ "period", &report->period },
			{ "threshold", &report->period } };

	if (!report->is_open)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (xml_is(element, numbers[i].name))
			return read_number(element, numbers[i].value);
	if (xml_is(element, "hostname"))
		report->host = keep_text(reader, element->text);
	else if (xml_is(element, "command") && !reader->result->facts.command)
		reader->result->facts.command = keep_text(reader, element->text);
	else if (xml_is(element, "profileevent") && !report->event)
		report->event = keep_text(reader, element->text);
	else if (xml_is(element, "hwpcevent") && strcmp(element->parent, "hwpceventdata") == 0)
		return add_count(reader, element);
	else if (xml_is(element, "line") || xml_is(element, "sample"))
		return add_samples(reader, element);
	return is_report(element) ? close_report(reader) : NULL;
}

static struct error *read_file(struct reader *reader, const char *path, bool may_be_list)
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };

	TRY(text_file_open(&file, path));
	if (!may_be_list || file.size <= sizeof PERFSUITE_LIST_SIGNATURE ||
	    memcmp(file.bytes, PERFSUITE_LIST_SIGNATURE, sizeof PERFSUITE_LIST_SIGNATURE) != 0)
		return xml_parse(file.bytes, file.size, &(struct xml_handler){ on_open, on_close },
				 reader);
	for (size_t at = sizeof PERFSUITE_LIST_SIGNATURE; at < file.size;) {
		const char *start = (const char *)file.bytes + at;
		scoped(free_pointer) char *listed =
			text_format("%.*s", (int)strnlen(start, file.size - at), start);
		struct error *err = read_file(reader, listed, false);
		if (err)
			return error_wrap(err, "%s", listed);
		at += strlen(listed) + 1;
	}
	return NULL;
}

struct error *perfsuite_import(struct result *result, const char *path,
			       const struct import_options *options UNUSED)
{
	scoped(reader_release) struct reader reader = { result };
	scoped(free_pointer) location_id *ids = NULL;

	result->facts.source = tree_string(&result->tree, "PerfSuite");
	TRY(read_file(&reader, path, true));
	TRY(profile_order_locations(result, &ids));
	vector_each(cell, &result->cells)
		cell->location = ids[cell->location];
	vector_each(row, &result->coverage)
		row->location = ids[row->location];
	coverage_combine(result);
	result_warn_of_coverage(result);
	return NULL;
}
