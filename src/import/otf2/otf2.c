#include "import/otf2/otf2.h"

#include <string.h>

#include "base/progress.h"
#include "crew/crew.h"
#include "import/bounds.h"
#include "import/listing.h"
#include "import/otf2/metrics.h"
#include "import/otf2/transcoder.h"

/* What outlives the import. */
struct otf2_trace {
	struct tape tape;
	VECTOR(struct transcoded_location) locations; /* by rank and thread */
	VECTOR(struct transcoded_rank) ranks;	      /* those that have locations */
	VECTOR(const struct taped_stream *) streams;  /* by the result's locations */
	struct tape_place *exact; /* for all ranks, if tarry exported the trace */
};

struct work {
	struct transcoding transcoding;
	struct otf2_trace *otf2;
	struct transcoded_rank **ranks; /* by number; NULL if one has no locations */
};

static const char *const flaw_warnings[FLAW_COUNT] = {
	[FLAW_NO_DATA] = "The files of some threads are missing or damaged, so those are left out",
	[FLAW_TRUNCATED] = "The trace is truncated or damaged, and is analysed as far as it goes",
	[FLAW_BAD_TIME] =
		"Timestamps run backwards, so the trace may be damaged; time stands still there",
	[FLAW_LEFT_OPEN] = "Regions are still open as the trace ends, and are closed there",
	[FLAW_BAD_NESTING] =
		"Regions are not left in the order they were entered, which is repaired",
	[FLAW_UNKNOWN_EVENT] = "Events that tarry or its OTF2 library does not know are skipped",
	[FLAW_OLD_THREADS] =
		"OpenMP is recorded as before OTF2 1.2, so the waits of threads are not found",
	[FLAW_UNKNOWN_PARTNER] = "Messages with an undefined communicator or peer are skipped",
	[FLAW_PAUSED] = "Recording was off at times, which count for the region that was open",
	[FLAW_COUNTED_SAMPLES] =
		"A counter drove the sampling, so CPU time is the time between samples",
};

static bool has_flaw(const struct transcoded_location *location, enum flaw flaw)
{
	return location->flaws >> flaw & 1;
}

static bool is_device(const struct location_definition *location)
{
	return location->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;
}

static int compare_locations(const void *left, const void *right)
{
	const struct location_definition *a =
		((const struct transcoded_location *)left)->definition;
	const struct location_definition *b =
		((const struct transcoded_location *)right)->definition;

	if (a->rank != b->rank)
		return COMPARE(a->rank, b->rank);
	if (is_device(a) != is_device(b))
		return COMPARE(is_device(a), is_device(b));
	return COMPARE(a->reference, b->reference);
}

static void list_ranks(struct otf2_trace *otf2, const struct definitions *definitions)
{
	vector_each(location, &definitions->locations)
		if (location->rank != NO_RANK)
			vector_push(&otf2->locations, (struct transcoded_location){ location });
	vector_sort(&otf2->locations, compare_locations);
	vector_each(location, &otf2->locations) {
		if (location == otf2->locations.items ||
		    location[-1].definition->rank != location->definition->rank)
			vector_push(&otf2->ranks, (struct transcoded_rank){ location });
		otf2->ranks.items[otf2->ranks.count - 1].location_count++;
	}
}

/* A writer that needs no local definitions may leave the files out altogether. */
static bool has_local_definitions(const struct archive *archive, const struct definitions *all)
{
	vector_each(location, &all->locations) {
		scoped(free_pointer) char *path =
			archive_location_path(archive, location->reference, "def");
		if (archive_file_state(path) != FILE_MISSING)
			return true;
	}
	return false;
}

static void transcode(void *context, size_t index, unsigned worker UNUSED)
{
	struct work *work = context;

	if (work->ranks[index])
		transcode_rank(&work->transcoding, work->ranks[index]);
}

static void ship(void *context, size_t index, struct parcel *parcel)
{
	struct work *work = context;

	if (work->ranks[index])
		transcoded_rank_ship(&work->transcoding, work->ranks[index], parcel);
}

/* Only the process that reads a rank has its tape, so analysis must number the ranks as we do. */
static bool can_share(const struct otf2_trace *otf2, const struct result *result)
{
	vector_each(location, &otf2->locations) {
		const struct location_definition *read = location->definition;
		if (read->rank >= result->facts.rank_count ||
		    (read->reference < result->locations.count &&
		     result->locations.items[read->reference].rank != read->rank))
			return false;
	}
	return true;
}

static void transcode_all(struct work *work, const struct result *result,
			  const struct import_options *options)
{
	struct crew *crew = can_share(work->otf2, result) ? options->crew : NULL;
	size_t count = result->facts.rank_count;

	vector_each(rank, &work->otf2->ranks)
		count = MAX(count, (size_t)rank->locations->definition->rank + 1);
	work->ranks = allocate(count, sizeof(struct transcoded_rank *));
	vector_each(rank, &work->otf2->ranks)
		work->ranks[rank->locations->definition->rank] = rank;
	crew_for(crew, count, options->jobs, transcode, work);
	crew_ship(crew, TO_ALL, count, ship, work);
	free(take(&work->ranks));
}

static bool has_events(const struct otf2_trace *otf2)
{
	vector_each(location, &otf2->locations)
		if (location->stream.blocks.count)
			return true;
	return false;
}

static struct error *publish_places(struct otf2_trace *otf2, struct tree *tree)
{
	scoped(map_release) struct map frames = { 0 };

	vector_each(rank, &otf2->ranks) {
		if (rank->failure)
			return take(&rank->failure);
		if (!otf2->exact)
			rank->published = places_publish(&rank->places, tree, &frames);
		places_release(&rank->places);
		for (size_t i = 0; i < rank->location_count; i++)
			rank->locations[i].stream.places =
				otf2->exact ? otf2->exact : rank->published;
		if (tree->nodes.count > NODE_LIMIT)
			return too_many("call paths", NODE_LIMIT);
	}
	return NULL;
}

static double seconds(const struct trace *trace, uint64_t ticks)
{
	return (double)ticks / (double)trace->ticks_per_second;
}

static struct location describe(struct trace *trace, const struct definitions *all,
				const struct transcoded_location *transcoded)
{
	struct tree *tree = &trace->result->tree;
	const struct location_definition *source = transcoded->definition;
	const struct process_definition *process = definition(&all->processes, source->process);
	const struct system_node_definition *node =
		process ? definition(&all->system_nodes, process->system_node) : NULL;
	struct location location = { .rank = source->rank,
				     .cut_short = has_flaw(transcoded, FLAW_TRUNCATED) };

	if (node)
		location.host = tree_string(tree, definitions_text(all, node->host));
	if (is_device(source)) {
		location.kind = LOCATION_DEVICE_STREAM;
		location.label = tree_string(tree, definitions_text(all, source->name));
	}
	if (transcoded->events) {
		location.begin = seconds(trace, transcoded->first_ticks - trace->start_ticks);
		location.end = seconds(trace, transcoded->last_ticks - trace->start_ticks);
	}
	return location;
}

static struct error *add_locations(struct trace *trace, struct otf2_trace *otf2,
				   const struct definitions *all)
{
	trace->start_ticks = UINT64_MAX;
	vector_each(location, &otf2->locations)
		if (location->events)
			trace->start_ticks = MIN(trace->start_ticks, location->first_ticks);
	vector_each(rank, &otf2->ranks)
		for (size_t thread = 0; thread < rank->location_count; thread++) {
			if (has_flaw(&rank->locations[thread], FLAW_NO_DATA))
				continue;
			struct location location = describe(trace, all, &rank->locations[thread]);
			location.thread = thread;
			vector_push(&trace->result->locations, location);
			vector_push(&otf2->streams, &rank->locations[thread].stream);
			TRY(publish_metrics(trace->result, all, &rank->locations[thread]));
		}
	return NULL;
}

/* Of a trace that tarry exported. Its result knows the locations, but not of damage since. */
static void match_locations(struct trace *trace, struct otf2_trace *otf2)
{
	struct result *result = trace->result;

	vector_extend(&otf2->streams, result->locations.count);
	vector_each(read, &otf2->locations) {
		if (read->definition->reference >= result->locations.count)
			continue;
		struct location *location = &result->locations.items[read->definition->reference];
		otf2->streams.items[read->definition->reference] = &read->stream;
		if (!has_flaw(read, FLAW_NO_DATA) && !has_flaw(read, FLAW_TRUNCATED))
			continue;
		location->cut_short = result->facts.incomplete = true;
		location->end = MAX(location->begin,
				    seconds(trace, read->last_ticks - MIN(trace->start_ticks,
									  read->last_ticks)));
	}
}

static void add_facts(struct trace *trace, const struct otf2_trace *otf2)
{
	struct result *result = trace->result;
	struct run_facts *facts = &result->facts;

	trace->event_estimate = 0;
	vector_each(location, &otf2->locations) {
		trace->event_estimate += location->events;
		facts->calls += location->calls;
		facts->samples += location->samples;
		facts->overhead_seconds += seconds(trace, location->flush_ticks);
		facts->incomplete |=
			has_flaw(location, FLAW_NO_DATA) || has_flaw(location, FLAW_TRUNCATED);
		if (location->exit_status && !facts->exit_status) {
			facts->exit_status = location->exit_status;
			facts->failed_rank = location->definition->rank;
		}
	}
	vector_each(location, &result->locations)
		facts->wall_seconds = MAX(facts->wall_seconds, location->end);
	facts->command = tree_string(&result->tree, otf2->ranks.items->command);
}

static bool has_data(const struct transcoded_rank *rank)
{
	for (size_t i = 0; i < rank->location_count; i++)
		if (!has_flaw(&rank->locations[i], FLAW_NO_DATA))
			return true;
	return false;
}

static bool rank_has_flaw(const struct transcoded_rank *rank, enum flaw flaw)
{
	for (size_t i = 0; i < rank->location_count; i++)
		if (has_flaw(&rank->locations[i], flaw))
			return true;
	return false;
}

static void add_warnings(struct result *result, const struct otf2_trace *otf2)
{
	warn_of_absent_ranks(result);
	for (enum flaw flaw = 0; flaw < FLAW_COUNT; flaw++) {
		scoped(vector_release) rank_list ranks = { 0 };

		vector_each(rank, &otf2->ranks)
			if (rank_has_flaw(rank, flaw) && (has_data(rank) || otf2->exact))
				vector_push(&ranks, rank->locations->definition->rank);
		warn_of_ranks(result, &ranks, flaw_warnings[flaw]);
	}
}

static struct error *read_definitions(struct trace *trace, const struct archive *archive,
				      struct definitions *definitions)
{
	scoped(archive_close_reader) OTF2_Reader *reader = NULL;
	scoped(free_pointer) char *creator = NULL;
	struct result *result = trace->result;

	TRY(archive_open_reader(archive, &reader));
	TRY(definitions_read(definitions, archive, reader));
	OTF2_Reader_GetCreator(reader, &creator);
	result->facts.source = tree_string(&result->tree, creator && *creator ? creator : "OTF2");
	result->facts.start_unix_ns = definitions->start_unix_ns;
	trace->ticks_per_second = definitions->ticks_per_second;
	trace->sampled = definitions->sample_periods.count && definitions->contexts.count;
	vector_each(location, &definitions->locations)
		trace->event_estimate += location->event_count;
	return definitions_arrange(definitions, trace);
}

static struct event_stream *open_stream(struct trace *trace, location_id location)
{
	const struct otf2_trace *otf2 = trace->importer;
	return tape_open_stream(&otf2->tape, otf2->streams.items[location]);
}

static void otf2_release(void *importer)
{
	struct otf2_trace *otf2 = importer;

	vector_each(location, &otf2->locations) {
		vector_release(&location->stream.blocks);
		map_release(&location->readings);
		tally_release(&location->counts);
	}
	vector_each(rank, &otf2->ranks) {
		places_release(&rank->places);
		free(rank->published);
		free(rank->command);
		error_free(rank->failure);
	}
	vector_release(&otf2->locations);
	vector_release(&otf2->ranks);
	vector_release(&otf2->streams);
	free(otf2->exact);
	tape_release(&otf2->tape);
	free(otf2);
}

struct error *otf2_import(struct trace *trace, const char *path,
			  const struct import_options *options)
{
	scoped(archive_release) struct archive archive = { 0 };
	scoped(definitions_release) struct definitions definitions = { 0 };
	struct otf2_trace *otf2 = trace->importer = allocate(1, sizeof *otf2);

	trace->release_importer = otf2_release;
	trace->open = open_stream;
	trace->read = tape_read;
	trace->close = tape_close_stream;
	TRY(tape_open(&otf2->tape));
	TRY(archive_find(&archive, path));
	TRY(read_definitions(trace, &archive, &definitions));
	otf2->exact = exact_prepare(trace, &archive, &definitions);
	list_ranks(otf2, &definitions);

	struct work work = { { &archive, &definitions, trace, &otf2->tape,
			       has_local_definitions(&archive, &definitions), otf2->exact },
			     otf2 };
	progress_begin("reading the trace", trace->event_estimate);
	transcode_all(&work, trace->result, options);
	TRY(tape_check(&otf2->tape));
	TRY(publish_places(otf2, &trace->result->tree));
	if (!has_events(otf2) && !otf2->exact)
		return error_new("%s has no events that can be read: look for them in %s/",
				 archive.anchor, archive.stem);
	if (otf2->exact) {
		match_locations(trace, otf2);
	} else {
		TRY(add_locations(trace, otf2, &definitions));
		add_facts(trace, otf2);
	}
	add_warnings(trace->result, otf2);
	return NULL;
}
