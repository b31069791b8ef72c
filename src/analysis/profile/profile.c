#include "analysis/profile/profile.h"

#include "analysis/profile/worker_sleep.h"
#include "analysis/wait_kinds.h"
#include "model/device_model.h"

static void count_call(struct track *track, const struct usage *usage)
{
	track_count(track, METRIC_VISITS, usage->activity, usage->visits);
	track_count(track, METRIC_RECEIVES, usage->activity, usage->receives[0]);
	track_count(track, METRIC_EMPTY_RECEIVES, usage->activity, usage->receives[1]);
	track_count(track, METRIC_BYTES_RECEIVED, usage->activity, usage->received_bytes);
}

static void count_sends(struct track *track)
{
	vector_each(sum, &track->sends) {
		track_count(track, sum->size_bits ? METRIC_SENDS : METRIC_EMPTY_SENDS, sum->node,
			    sum->messages);
		track_count(track, METRIC_BYTES_SENT, sum->node, sum->bytes);
	}
}

void profile_count(const struct study *study, struct track *track,
		   const struct segment_shares *spread)
{
	vector_each(usage, &track->usages) {
		segment_shares_count(spread, track, METRIC_TIME, usage->activity, usage->ticks);
		if (!is_segment(study, usage->activity))
			count_call(track, usage);
	}
	vector_each(sum, &track->samples) {
		track_count(track, METRIC_CPU_TIME, sum->node,
			    study_ticks_of_ns(study, sum->cpu_ns));
		track_count(track, METRIC_BLOCKED_TIME, sum->node,
			    study_ticks_of_ns(study, sum->blocked_ns));
		track_count(track, METRIC_RUNNABLE_TIME, sum->node,
			    study_ticks_of_ns(study, sum->starved_ns));
		track_count(track, METRIC_SAMPLES, sum->node, sum->count);
	}
	worker_sleep_share_out(study, track);
	count_sends(track);
}

static int compare_traffic(const void *left, const void *right)
{
	const struct traffic *a = left, *b = right;

	return COMPARE(map_pair(a->sender, a->receiver), map_pair(b->sender, b->receiver));
}

static void publish_messages(const struct study *study)
{
	struct result *result = study->result;
	scoped(table_release) KEYED(struct traffic) pairs = { 0 };
	scoped(table_release) KEYED(struct message_sizes) sizes = { 0 };

	for (location_id id = 0; id < study->location_count; id++) {
		uint32_t rank = result->locations.items[id].rank;
		vector_each(sum, &study->tracks[id].sends) {
			if (!sum->messages || sum->receiver >= study->rank_count)
				continue;
			struct traffic *pair = table_row(&pairs, rank, sum->receiver,
							 (struct traffic){ rank, sum->receiver });
			pair->messages += sum->messages;
			pair->bytes += sum->bytes;
			struct message_sizes *size =
				table_row(&sizes, sum->node, sum->size_bits,
					  (struct message_sizes){ sum->node, sum->size_bits });
			size->messages += sum->messages;
			size->bytes += sum->bytes;
		}
	}
	vector_each(pair, &pairs)
		vector_push(&result->traffic, *pair);
	vector_sort(&result->traffic, compare_traffic);
	vector_each(size, &sizes)
		vector_push(&result->message_sizes, *size);
}

static metric_id part_of_time(const struct study *study, node_id node)
{
	switch (node_frame(&study->result->tree, node)->paradigm) {
	case PARADIGM_MPI:
		return METRIC_MPI_TIME;
	case PARADIGM_OPENMP:
		return METRIC_OPENMP_TIME;
	case PARADIGM_PTHREAD:
		return METRIC_PTHREAD_TIME;
	case PARADIGM_GPU_CALL:
		return device_metrics_of(&study->result->tree, node).whole;
	default:
		return METRIC_COMPUTATION;
	}
}

/* The metric that those of a device's model divide at such a frame. */
static metric_id device_parent_metric(const struct frame *frame)
{
	return frame->paradigm == PARADIGM_GPU_CALL   ? METRIC_TIME
	       : frame->paradigm == PARADIGM_GPU_WORK ? METRIC_GPU_TIME
						      : METRIC_NONE;
}

static void count_derived(const struct study *study, struct track *track, struct amount amount)
{
	node_id node = amount.node;

	if (amount.metric == METRIC_TIME)
		track_count(track, part_of_time(study, node), node, amount.value);
	if (amount.metric == device_parent_metric(node_frame(&study->result->tree, node))) {
		metric_id part = device_metrics_of(&study->result->tree, node).part;
		track_count(track, part, node, part == METRIC_NONE ? 0 : amount.value);
	}
	if (amount.metric == METRIC_TEAM_MANAGEMENT) {
		track_count(track, part_of_time(study, node), node, -amount.value);
		track_count(track, METRIC_OPENMP_TIME, node, amount.value);
	}
	for (size_t kind = 0; kind < WAIT_KIND_COUNT && !study->options->skip_causes; kind++) {
		const struct message_wait_metrics *parts = wait_kinds[kind].message;
		if (!parts || wait_kinds[kind].metric != amount.metric)
			continue;
		track_count(track, parts->direct, node,
			    MAX(amount.value - track_amount(track, parts->indirect, node), 0));
		track_count(track, parts->terminal, node,
			    MAX(amount.value - track_amount(track, parts->propagating, node), 0));
	}
}

static void publish_amounts(struct study *study, location_id location)
{
	struct track *track = &study->tracks[location];

	for (size_t i = 0, count = track->amounts.count; i < count; i++)
		count_derived(study, track, track->amounts.items[i]);
	vector_each(amount, &track->amounts) {
		enum metric_unit unit = study->result->metrics.items[amount->metric].unit;
		bool is_time = unit != UNIT_COUNT && unit != UNIT_BYTES;
		result_add(study->result, amount->metric, location, amount->node,
			   is_time ? study_seconds(study, amount->value) : amount->value);
	}
	table_release(&track->amounts);
}

/* Clocks may have been corrected, and a worker's time runs from a fork to a join. */
static void publish_lifetimes(const struct study *study)
{
	struct result *result = study->result;

	if (study->correction_count)
		result->facts.wall_seconds = 0;
	for (location_id id = 0; id < study->location_count; id++) {
		struct location *location = &result->locations.items[id];
		if (!study->correction_count && !study->tracks[id].teamwork.is_worker)
			continue;
		location->begin =
			study_seconds(study, study_since_start(study, study->tracks[id].begin));
		location->end =
			study_seconds(study, study_since_start(study, study->tracks[id].end));
		result->facts.wall_seconds = MAX(result->facts.wall_seconds, location->end);
	}
}

void profile_publish(struct study *study)
{
	for (location_id id = 0; id < study->location_count; id++)
		publish_amounts(study, id);
	publish_messages(study);
	publish_lifetimes(study);
}
