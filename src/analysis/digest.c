#include "analysis/digest.h"

#include "base/parallel.h"
#include "base/progress.h"

enum {
	BATCH_EVENTS = 512,
	USUAL_SAMPLE_PERIOD_NS = 4000000,
};

struct open_region {
	uint32_t usage;
};

/* One location's stream, while it is being read. */
struct reader {
	struct study *study;
	struct track *track;
	uint64_t now; /* the timeline reaches this far */
	VECTOR(struct open_region) stack;
	uint32_t latest_usage;	    /* the one entered last */
	node_id latest_call;	    /* the outermost one that was left last */
	sample_table fresh_samples; /* since then */
	KEYED(uint32_t) segment_usages;
};

static uint32_t usage_of(struct track *track, activity_id activity)
{
	return table_index(&track->usages, activity, 0, (struct usage){ activity });
}

static ALWAYS_INLINE void spend_until(struct reader *reader, uint32_t index, uint64_t ticks)
{
	struct usage *usage = &reader->track->usages.items[index];
	uint64_t spent = ticks > reader->now ? ticks - reader->now : 0;

	usage->ticks += spent;
	reader->now += spent;
	timeline_add_slice(&reader->track->timeline, usage->activity, spent);
}

static uint32_t segment_usage(struct reader *reader, node_id to)
{
	node_id from = reader->latest_call;

	return *table_row(&reader->segment_usages, from, to,
			  usage_of(reader->track, study_segment(reader->study, from, to)));
}

static void file_fresh_samples(struct reader *reader, activity_id segment)
{
	vector_each(sum, &reader->fresh_samples) {
		sum->segment = segment;
		samples_add(&reader->track->samples, *sum);
		timeline_add_sample(&reader->track->timeline, sum->node, sum->cpu_ns);
		map_remove(&reader->fresh_samples.rows, ROOT_NODE, sum->node);
	}
	reader->fresh_samples.count = 0;
}

static ALWAYS_INLINE void close_segment(struct reader *reader, uint32_t index, uint64_t ticks)
{
	struct usage *usage = &reader->track->usages.items[index];

	spend_until(reader, index, ticks);
	usage->visits++;
	if (unlikely(reader->fresh_samples.count))
		file_fresh_samples(reader, usage->activity);
}

/* Charges the time until `node` begins, and returns its usage. */
static ALWAYS_INLINE uint32_t arrive(struct reader *reader, node_id node, uint64_t ticks)
{
	struct track *track = reader->track;
	bool between_calls = reader->stack.count == 1 && reader->study->trace->sampled;
	struct usage *latest = &track->usages.items[reader->latest_usage];

	if (unlikely(latest->next_node != node || (between_calls && !latest->next_segment_usage))) {
		uint32_t next = usage_of(track, node);
		uint32_t segment = between_calls ? segment_usage(reader, node) : 0;
		latest = &track->usages.items[reader->latest_usage];
		latest->next_node = node;
		latest->next_usage = next;
		latest->next_segment_usage = segment;
	}
	if (between_calls)
		close_segment(reader, latest->next_segment_usage, ticks);
	else
		spend_until(reader, reader->stack.items[reader->stack.count - 1].usage, ticks);
	return reader->latest_usage = latest->next_usage;
}

static ALWAYS_INLINE void depart(struct reader *reader, uint32_t usage, uint64_t ticks)
{
	spend_until(reader, usage, ticks);
	if (reader->stack.count == 1) {
		reader->latest_usage = usage;
		reader->latest_call = reader->track->usages.items[usage].activity;
	}
}

static ALWAYS_INLINE void enter(struct reader *reader, const struct event *event)
{
	uint32_t usage = arrive(reader, event->node, event->ticks);

	reader->track->usages.items[usage].visits++;
	vector_push(&reader->stack, (struct open_region){ usage });
}

static ALWAYS_INLINE void leave(struct reader *reader, uint64_t ticks)
{
	if (likely(reader->stack.count > 1))
		depart(reader, reader->stack.items[--reader->stack.count].usage, ticks);
}

/* The polls go first, and the gaps between them join the time that follows. */
static void take_polls(struct reader *reader, const struct event *event)
{
	uint32_t usage = arrive(reader, event->node, MIN(event->polls.first_ticks, event->ticks));
	uint64_t room = event->ticks - MIN(reader->now, event->ticks);

	reader->track->usages.items[usage].visits += event->polls.count;
	depart(reader, usage, reader->now + MIN(event->polls.inside_ticks, room));
}

static void take_sample(struct reader *reader, const struct event *event)
{
	const struct study *study = reader->study;
	bool between_calls =
		study->trace->sampled && reader->stack.count == 1 &&
		node_frame(&study->result->tree, event->node)->paradigm == PARADIGM_USER;

	samples_add(between_calls ? &reader->fresh_samples : &reader->track->samples,
		    (struct sample_sum){ ROOT_NODE, event->node, event->role == SAMPLE_TAKEN,
					 event->sample.cpu_ns });
}

static ALWAYS_INLINE void take_event(struct reader *reader, const struct event *event)
{
	if (event->kind == EVENT_ENTER)
		enter(reader, event);
	else if (event->kind == EVENT_LEAVE)
		leave(reader, event->ticks);
	else if (event->kind == EVENT_SAMPLE)
		take_sample(reader, event);
	else if (event->kind == EVENT_POLLS)
		take_polls(reader, event);
}

static uint64_t mean_sample_period_ns(const struct track *track)
{
	uint64_t count = 0, cpu_ns = 0;

	vector_each(sum, &track->samples)
		if (sum->count) {
			count += sum->count;
			cpu_ns += sum->cpu_ns;
		}
	return count ? cpu_ns / count : USUAL_SAMPLE_PERIOD_NS;
}

static void reader_finish(struct reader *reader)
{
	struct track *track = reader->track;

	while (reader->stack.count > 1)
		leave(reader, track->end);
	if (reader->study->trace->sampled)
		close_segment(reader, segment_usage(reader, ROOT_NODE), track->end);
	track->end = reader->now;
	track->sample_period_ns = mean_sample_period_ns(track);
	vector_release(&reader->stack);
	table_release(&reader->fresh_samples);
	table_release(&reader->segment_usages);
}

static void digest_location(void *context, size_t location, unsigned worker)
{
	struct study *study = context;
	struct track *track = &study->tracks[location];
	struct reader reader = { study, track, track->begin };
	struct event events[BATCH_EVENTS];
	struct event_stream *stream = study->trace->open(study->trace, location);

	(void)worker;
	spool_init(&track->timeline, &study->spill, sizeof(struct timeline_entry));
	vector_push(&reader.stack, (struct open_region){ usage_of(track, ROOT_NODE) });
	for (size_t count; (count = study->trace->read(stream, events, BATCH_EVENTS));) {
		for (size_t i = 0; i < count; i++)
			take_event(&reader, &events[i]);
		progress_advance(count);
	}
	study->trace->close(stream);
	reader_finish(&reader);
}

void digest_trace(struct study *study)
{
	progress_begin("reading events", study->trace->event_estimate);
	parallel_for(study->location_count, study->options->jobs, digest_location, study);
}
