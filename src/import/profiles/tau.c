/*
 * One thread's TAU profile. Each timer has a line with its sums. If call paths were on, each path
 * has one too, `a => b => c`, which repeats a part of its last timer's.
 */
#include <math.h>

#include "base/text_buffer.h"
#include "import/bounds.h"
#include "import/profile.h"
#include "import/profiles/lines.h"
#include "import/profiles/profiles.h"
#include "model/tally.h"

#define MICROSECOND 1e-6

struct entry {
	size_t first, length; /* its path in `frames` */
	double calls, own;
	bool sampled;
};

/* By timer. */
struct sums {
	struct tally calls, own;
};

struct thread {
	struct result *result;
	struct tree *tree;
	location_id location;
	bool counts_calls;
	metric_id metric, sampled_metric;
	double scale;
	struct map known_frames; /* hash and size of a timer's text -> frame */
	VECTOR(frame_id) frames;
	VECTOR(struct entry) entries;
	size_t longest;
	double depth; /* at which TAU cut paths; NAN if the file does not say */
};

static void thread_release(struct thread *thread)
{
	map_release(&thread->known_frames);
	vector_release(&thread->frames);
	vector_release(&thread->entries);
}

static string_id keep(struct tree *tree, struct slice text)
{
	return string_pool_add_bytes(&tree->strings, text.at, slice_size(text));
}

static bool is_clock(const char *name)
{
	return strcasestr(name, "TIME") || strcasestr(name, "CLOCK");
}

static struct error *choose_metric(struct thread *thread, struct slice name)
{
	scoped(free_pointer) char *text =
		text_format("%.*s", (int)MIN(slice_size(name), 256), name.at);
	struct result *result = thread->result;
	enum builtin_metric clock = strcasestr(text, "CPU") || strcasestr(text, "VIRTUAL")
					    ? METRIC_CPU_TIME
					    : METRIC_TIME;

	if (is_clock(text) && !result->metrics.items[clock].own_name)
		profile_adopt_metric(result, clock, text, "Time by TAU's timers.");
	thread->scale = is_clock(text) ? MICROSECOND : 1;
	return profile_metric(result, text, is_clock(text) ? UNIT_SECONDS : UNIT_COUNT, NULL,
			      &thread->metric);
}

/* "23 templated_functions_MULTI_TIME" */
static struct error *read_heading(struct thread *thread, struct lines *lines, double *count)
{
	static const char plain[] = "TIME", counter[] = "counter";
	struct slice line;

	if (!lines_next(lines, &line) || !slice_number(slice_split(&line, " "), count) ||
	    !line.at || !slice_skip(&line, "templated_functions"))
		return error_new("it does not start like a TAU profile");
	if (slice_skip(&line, "_MULTI_"))
		return choose_metric(thread, line);
	const char *name = slice_size(line) ? counter : plain;
	return choose_metric(thread, (struct slice){ name, name + strlen(name) });
}

/* An ampersand that starts none of these stays as it is. */
static string_id keep_unescaped(struct tree *tree, struct slice value)
{
	/* Each is a character and its escape. */
	static const char *const escapes[] = { "&&amp;", "<&lt;", ">&gt;", "\"&quot;", "'&apos;" };
	scoped(vector_release) text_buffer text = { 0 };

	while (slice_size(value)) {
		size_t i = 0;
		while (i < COUNT_OF(escapes) && !slice_skip(&value, escapes[i] + 1))
			i++;
		buffer_add(&text, i < COUNT_OF(escapes) ? escapes[i] : value.at++, 1);
	}
	return tree_string(tree, buffer_text(&text));
}

/* The metadata looks like XML, but TAU's versions escape it in different ways or not at all. */
static string_id metadata(struct tree *tree, struct slice line, const char *name)
{
	scoped(free_pointer) char *key = text_format("<name>%s</name><value>", name);

	slice_split(&line, key);
	return line.at ? keep_unescaped(tree, slice_split(&line, "</value>")) : 0;
}

static void read_metadata(struct thread *thread, struct slice line)
{
	struct run_facts *facts = &thread->result->facts;
	string_id depth = metadata(thread->tree, line, "TAU_CALLPATH_DEPTH");

	thread->depth = depth ? strtod(tree_text(thread->tree, depth), NULL) : NAN;
	thread->result->locations.items[thread->location].host =
		metadata(thread->tree, line, "Hostname");
	if (!facts->command)
		facts->command = metadata(thread->tree, line, "Command Line");
	if (!facts->command)
		facts->command = metadata(thread->tree, line, "Executable");
}

/* "int foo(int) C [{foo.c} {3,1}-{7,1}]" or "MPI_Send()" */
static frame_id make_frame(struct tree *tree, struct slice text)
{
	struct slice name = slice_trim(slice_split(&text, " [{")), file = { 0 };
	double line = 0;

	if (text.at)
		file = slice_split(&text, "} {");
	if (text.at) {
		struct slice position = slice_split(&text, "}");
		if (!slice_number(slice_split(&position, ","), &line) || line < 0 ||
		    line > INT32_MAX)
			line = 0;
	}
	if (slice_drop(&name, ") C"))
		name.end++;
	if (slice_size(name) > strlen("MPI_") && memcmp(name.at, "MPI_", strlen("MPI_")) == 0)
		slice_drop(&name, "()");

	struct frame frame = profile_function(tree, name.at, slice_size(name));
	frame.file = keep(tree, file);
	frame.line = line;
	return tree_frame(tree, frame);
}

static void add_timer(struct thread *thread, struct entry *entry, struct slice text)
{
	/* These stand between a timer and its samples, and hold only what those hold. */
	if (slice_skip(&text, "[CONTEXT] ") || slice_skip(&text, "[SUMMARY] ")) {
		entry->sampled = true;
		return;
	}
	entry->sampled |= slice_skip(&text, "[SAMPLE] ") || slice_skip(&text, "[UNWIND] ");

	uint64_t *frame = map_slot(&thread->known_frames, slice_size(text),
				   hash_bytes(0, text.at, slice_size(text)));
	if (!*frame)
		*frame = make_frame(thread->tree, text);
	vector_push(&thread->frames, *frame);
	entry->length++;
}

/* "name" calls subroutines exclusive inclusive 0 GROUP="groups" */
static bool read_entry(struct thread *thread, struct slice line)
{
	struct entry entry = { thread->frames.count };
	struct slice groups = line;
	double numbers[4];

	line = slice_split(&groups, " GROUP=\"");
	const char *quote =
		slice_skip(&line, "\"") ? memrchr(line.at, '"', slice_size(line)) : NULL;
	if (!quote)
		return false;
	struct slice path = { line.at, quote }, rest = { quote + 1, line.end };
	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		if (!rest.at)
			return false;
		rest = slice_trim(rest);
		if (!slice_number(slice_split(&rest, " "), &numbers[i]))
			return false;
	}
	/* These count a timer a second time, by its parameters or by where it was called. */
	if ((groups.at && slice_find(groups, "TAU_PARAM")) || slice_find(path, "[CALLSITE] "))
		return true;

	bool is_path = slice_find(path, " => "), ends_in_timer = false;
	while (path.at) {
		size_t before = entry.length;
		add_timer(thread, &entry, slice_trim(slice_split(&path, " => ")));
		ends_in_timer = entry.length > before;
	}
	entry.calls = numbers[0];
	entry.own = numbers[2];
	if (!ends_in_timer || (entry.sampled && !is_path))
		return true;
	vector_push(&thread->entries, entry);
	thread->longest = MAX(thread->longest, entry.sampled ? 0 : entry.length);
	return true;
}

static struct error *read_entries(struct thread *thread, struct mapped_file file)
{
	struct lines lines = lines_of(file);
	struct slice line;
	double count = 0;

	TRY(read_heading(thread, &lines, &count));
	if (!lines_next(&lines, &line) || *line.at != '#')
		return error_new("line 2 does not name the columns");
	read_metadata(thread, line);
	for (size_t i = 0; i < count; i++) {
		if (!lines_next(&lines, &line))
			return error_new("it is cut short after %zu of %.0f timers", i, count);
		if (!read_entry(thread, line))
			return error_new("line %zu is not '\"name\" calls subrs excl incl'",
					 lines.number);
	}
	if (!lines_next(&lines, &line))
		return error_new("it is cut short after its timers");
	if (!slice_drop(&line, "aggregates"))
		return error_new("line %zu should end the %.0f timers", lines.number, count);
	return NULL;
}

static uint64_t hash_of_path(const struct thread *thread, size_t first, size_t length)
{
	return hash_bytes(0, thread->frames.items + first, length * sizeof(frame_id));
}

enum {
	TAIL_COUNT, /* of the longest paths that end so */
	TAIL_NODE,
};

/*
 * TAU keeps only the last few timers of a path, two by default. Such a piece continues the piece
 * that ends as it begins, if there is just one. Otherwise it starts at the root.
 */
static node_id place_path(struct thread *thread, struct map *tails, const struct entry *entry)
{
	const frame_id *frames = thread->frames.items + entry->first;
	bool may_be_cut = entry->length == thread->longest && entry->length > 1 &&
			  !entry->sampled &&
			  (isnan(thread->depth) || thread->depth == entry->length);
	node_id node = ROOT_NODE;

	if (may_be_cut) {
		uint64_t head = hash_of_path(thread, entry->first, entry->length - 1);
		const uint64_t *count = map_find(tails, TAIL_COUNT, head);
		const uint64_t *known = map_find(tails, TAIL_NODE, head);
		node = known && count && *count == 1 ? *known : ROOT_NODE;
	}
	for (size_t i = node ? entry->length - 1 : 0; i < entry->length; i++)
		node = tree_child(thread->tree, node, frames[i]);
	if (may_be_cut)
		*map_slot(tails, TAIL_NODE,
			  hash_of_path(thread, entry->first + 1, entry->length - 1)) = node;
	return node;
}

static void add_values(const struct thread *thread, node_id node, double calls, double own)
{
	result_add(thread->result, thread->metric, thread->location, node, own * thread->scale);
	if (thread->counts_calls)
		result_add(thread->result, METRIC_VISITS, thread->location, node, calls);
}

/* Samples fall inside the timers, whose time already includes them. */
static struct error *add_sampled(struct thread *thread, node_id node, double own)
{
	if (!thread->sampled_metric) {
		const struct metric *metric = &thread->result->metrics.items[thread->metric];
		scoped(free_pointer) char *name =
			text_format("%s_sampled", tree_text(thread->tree, metric_name(metric)));
		TRY(profile_metric(thread->result, name, metric->unit,
				   "What TAU's samples found inside its timers.",
				   &thread->sampled_metric));
		result_warn(thread->result,
			    "TAU's samples are in a metric of their own: --metric %s.", name);
	}
	result_add(thread->result, thread->sampled_metric, thread->location, node,
		   own * thread->scale);
	return NULL;
}

static void sums_release(struct sums *sums)
{
	tally_release(&sums->calls);
	tally_release(&sums->own);
}

static struct error *add_paths(struct thread *thread, struct sums *covered)
{
	scoped(map_release) struct map tails = { 0 };

	vector_each(entry, &thread->entries)
		if (entry->length == thread->longest && !entry->sampled)
			++*map_slot(&tails, TAIL_COUNT,
				    hash_of_path(thread, entry->first + 1, entry->length - 1));
	vector_each(entry, &thread->entries) {
		frame_id last = thread->frames.items[entry->first + entry->length - 1];
		if (entry->sampled) {
			TRY(add_sampled(thread, place_path(thread, &tails, entry), entry->own));
		} else if (entry->length > 1) {
			add_values(thread, place_path(thread, &tails, entry), entry->calls,
				   entry->own);
			tally_add(&covered->calls, last, entry->calls);
			tally_add(&covered->own, last, entry->own);
		}
	}
	return NULL;
}

/* What no path accounts for was called from outside any timer, or there are no paths. */
static void add_timers(const struct thread *thread, const struct sums *covered)
{
	scoped(sums_release) struct sums all = { 0 };

	vector_each(entry, &thread->entries)
		if (entry->length == 1 && !entry->sampled) {
			tally_add(&all.calls, thread->frames.items[entry->first], entry->calls);
			tally_add(&all.own, thread->frames.items[entry->first], entry->own);
		}
	vector_each(timer, &all.own.entries) {
		double calls =
			tally_of(&all.calls, timer->key) - tally_of(&covered->calls, timer->key);
		double own = timer->sum - tally_of(&covered->own, timer->key);
		if (calls > 0 || own > 1e-9 * fabs(timer->sum))
			add_values(thread, tree_child(thread->tree, ROOT_NODE, timer->key),
				   MAX(calls, 0), own);
	}
}

struct error *tau_decode(struct result *result, struct mapped_file file, location_id location,
			 bool first)
{
	scoped(thread_release) struct thread thread = { result, &result->tree, location, first };
	scoped(sums_release) struct sums covered = { 0 };

	result->facts.source = tree_string(&result->tree, "TAU");
	TRY(read_entries(&thread, file));
	TRY(add_paths(&thread, &covered));
	add_timers(&thread, &covered);
	if (thread.longest == 1 && thread.entries.count > 1 && !location)
		result_warn(result, "The profile has no call paths (TAU_CALLPATH), so totals leave "
				    "out callees.");
	return result->tree.nodes.count > NODE_LIMIT ? too_many("call paths", NODE_LIMIT) : NULL;
}
