/* A TAU profile: per thread, a file with a line for each function and one for each call path. */
#include <ctype.h>
#include <math.h>
#include <stdio_ext.h>
#include <string.h>

#include "base/file.h"
#include "export/writer.h"

struct sums {
	double calls, callees, own, total;
};

struct timer {
	char *name; /* NULL until it is needed */
	struct sums sums;
	bool listed;
};

struct writer {
	const struct export *export;
	const struct tree *tree;
	node_id *outermost; /* by node, of those with its frame */
	/* Of the thread being written. */
	struct timer *timers;  /* by frame */
	struct sums *sums;     /* by node */
	bool *listed;	       /* by node */
	VECTOR(node_id) nodes; /* parents first */
	VECTOR(frame_id) frames;
	node_path path;
};

static void writer_release(struct writer *writer)
{
	for (frame_id frame = 0; frame < writer->tree->frames.count; frame++)
		free(writer->timers[frame].name);
	free(writer->outermost);
	free(writer->timers);
	free(writer->sums);
	free(writer->listed);
	vector_release(&writer->nodes);
	vector_release(&writer->frames);
	vector_release(&writer->path);
}

/* The format has no escapes, so what would end a name or part a path is replaced. */
static void add_harmless(text_buffer *name, const struct tree *tree, string_id id)
{
	scoped(vector_release) text_buffer printable = { 0 };

	for (const char *at = printable_text(&printable, tree, id); *at; at++)
		vector_push(name, *at == '"' ? '\'' : at[0] == '=' && at[1] == '>' ? '-' : *at);
}

static const char *timer_name(struct writer *writer, frame_id id)
{
	const struct frame *frame = &writer->tree->frames.items[id];
	scoped(vector_release) text_buffer name = { 0 };

	if (writer->timers[id].name)
		return writer->timers[id].name;
	add_harmless(&name, writer->tree, frame->name);
	if (frame->file) {
		buffer_add_text(&name, " [{");
		add_harmless(&name, writer->tree, frame->file);
		buffer_add_format(&name, "} {%u,0}]", frame->line);
	}
	return writer->timers[id].name = text_copy(buffer_text(&name));
}

static frame_id frame_at(const struct writer *writer, node_id node)
{
	return writer->tree->nodes.items[node].frame;
}

/* Lists the node after its ancestors. */
static struct sums *sums_at(struct writer *writer, node_id node)
{
	writer->path.count = 0;
	for (node_id above = node; above && !writer->listed[above];
	     above = node_parent(writer->tree, above))
		vector_push(&writer->path, above);
	while (writer->path.count) {
		node_id next = writer->path.items[--writer->path.count];
		writer->listed[next] = true;
		vector_push(&writer->nodes, next);
	}
	return &writer->sums[node];
}

static void add_to_timer(struct writer *writer, node_id node)
{
	struct timer *timer = &writer->timers[frame_at(writer, node)];
	const struct sums *sums = &writer->sums[node];

	if (!timer->listed)
		vector_push(&writer->frames, frame_at(writer, node));
	timer->listed = true;
	timer->sums.calls += sums->calls;
	timer->sums.callees += sums->callees;
	timer->sums.own += sums->own;
	timer->sums.total += writer->outermost[node] == node ? sums->total : 0;
}

static void gather(struct writer *writer, struct cell_span values, struct cell_span visits)
{
	double scale = unit_is_time(writer->export->quantity.unit) ? 1e6 : 1;

	vector_each(cell, &values)
		sums_at(writer, cell->node)->own = cell->value * scale;
	vector_each(cell, &visits)
		sums_at(writer, cell->node)->calls = round(cell->value);
	for (size_t i = writer->nodes.count; i--;) {
		node_id node = writer->nodes.items[i];
		struct sums *sums = &writer->sums[node];
		struct sums *caller = &writer->sums[node_parent(writer->tree, node)];
		/* TAU's tools hide a timer without calls, and sampled code has no count. */
		sums->calls = MAX(sums->calls, 1);
		sums->total += sums->own;
		caller->total += sums->total;
		caller->callees += sums->calls;
	}
	vector_each(node, &writer->nodes)
		add_to_timer(writer, *node);
}

static void put_sums(FILE *stream, const struct writer *writer, const struct sums *sums,
		     frame_id frame, bool is_path)
{
	const double numbers[] = { sums->calls, sums->callees, sums->own, sums->total };

	fputc('"', stream);
	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		fputc(' ', stream);
		put_real(stream, numbers[i]);
	}
	fputs(is_path ? " 0 GROUP=\"TAU_CALLPATH|" : " 0 GROUP=\"", stream);
	fputs(writer->tree->frames.items[frame].paradigm == PARADIGM_MPI ? "MPI\"\n"
									 : "TAU_DEFAULT\"\n",
	      stream);
}

static void put_attribute(FILE *stream, const char *name, const char *value)
{
	fprintf(stream, "<attribute><name>%s</name><value>", name);
	for (; *value; value++)
		if (strchr("<>&", *value))
			fputs(*value == '&' ? "&amp;" : *value == '<' ? "&lt;" : "&gt;", stream);
		else
			fputc(*value, stream);
	fputs("</value></attribute>", stream);
}

/* Readers take a metric for microseconds if TIME is in its name. The caller frees it. */
static char *tau_metric(const struct quantity *quantity)
{
	bool needs_suffix = unit_is_time(quantity->unit) && !strcasestr(quantity->id, "time");
	char *name = text_format("%s%s", quantity->id, needs_suffix ? "_time" : "");

	for (char *at = name; *at; at++)
		*at = !isalnum((unsigned char)*at)   ? '_'
		      : unit_is_time(quantity->unit) ? toupper((unsigned char)*at)
						     : *at;
	return name;
}

static void put_heading(FILE *stream, const struct writer *writer, const struct location *location)
{
	scoped(free_pointer) char *metric = tau_metric(&writer->export->quantity);
	scoped(vector_release) text_buffer text = { 0 };
	size_t lines = writer->frames.count;

	vector_each(node, &writer->nodes)
		lines += node_parent(writer->tree, *node) != ROOT_NODE;
	fprintf(stream, "%zu templated_functions_MULTI_%s\n", lines, metric);
	fputs("# Name Calls Subrs Excl Incl ProfileCalls # <metadata>", stream);
	put_attribute(stream, "Metric Name", metric);
	put_attribute(stream, "Hostname", printable_text(&text, writer->tree, location->host));
	put_attribute(stream, "Command Line",
		      printable_text(&text, writer->tree, writer->export->result->facts.command));
	put_attribute(stream, "TAU_CALLPATH_DEPTH", "2147483647"); /* no path is cut */
	fputs("</metadata>\n", stream);
}

/* Leaves the writer ready for the next thread. */
static void put_timers(FILE *stream, struct writer *writer)
{
	vector_each(frame, &writer->frames) {
		struct timer *timer = &writer->timers[*frame];
		fputc('"', stream);
		fputs(timer_name(writer, *frame), stream);
		put_sums(stream, writer, &timer->sums, *frame, false);
		*timer = (struct timer){ timer->name };
	}
	vector_each(node, &writer->nodes) {
		path_to(&writer->path, writer->tree, *node);
		for (size_t i = 0; writer->path.count > 1 && i < writer->path.count; i++) {
			fputs(i ? " => " : "\"", stream);
			fputs(timer_name(writer, frame_at(writer, writer->path.items[i])), stream);
		}
		if (writer->path.count > 1)
			put_sums(stream, writer, &writer->sums[*node], frame_at(writer, *node),
				 true);
		writer->sums[*node] = (struct sums){ 0 };
		writer->listed[*node] = false;
	}
	writer->frames.count = writer->nodes.count = 0;
	fputs("0 aggregates\n", stream);
}

static struct error *write_thread(struct writer *writer, const struct location *location)
{
	scoped(output_file_release) struct output_file file = { 0 };
	scoped(free_pointer) char *path = text_format("%s/profile.%u.0.%u", writer->export->path,
						      location->rank, location->thread);

	TRY(output_file_open(&file, path));
	__fsetlocking(file.stream, FSETLOCKING_BYCALLER);
	put_heading(file.stream, writer, location);
	put_timers(file.stream, writer);
	return output_file_commit(&file);
}

struct error *export_tau(const struct export *export)
{
	const struct result *result = export->result;
	const struct tree *tree = &result->tree;
	scoped(free_pointer) frame_id *frames = frames_by_node(tree);
	scoped(writer_release) struct writer writer = {
		export,
		tree,
		outermost_by_key(tree, frames, tree->frames.count),
		allocate(tree->frames.count, sizeof *writer.timers),
		allocate(tree->nodes.count, sizeof *writer.sums),
		allocate(tree->nodes.count, sizeof *writer.listed),
	};
	scoped(vector_release) cell_list all = merged_cells(result, &export->quantity);
	struct cell_span values = { all.items, all.count };
	struct cell_span visits = result_cells(result, METRIC_VISITS);

	for (location_id id = 0; id < result->locations.count; id++) {
		gather(&writer, take_location(&values, id), take_location(&visits, id));
		TRY(write_thread(&writer, &result->locations.items[id]));
	}
	return NULL;
}
