#include "analysis/profile.h"

static void count_sends(struct track *track)
{
	vector_each(sum, &track->sends) {
		track_count(track, sum->size_bits ? METRIC_SENDS : METRIC_EMPTY_SENDS, sum->node,
			    sum->messages);
		track_count(track, METRIC_BYTES_SENT, sum->node, sum->bytes);
	}
}

void profile_count(const struct study *study, struct track *track, const struct spread *spread)
{
	double ticks_per_ns = (double)study->trace->ticks_per_second / NS_PER_SECOND;

	vector_each(usage, &track->usages) {
		spread_count(spread, track, METRIC_TIME, usage->activity, usage->ticks);
		if (!is_segment(study, usage->activity))
			track_count(track, METRIC_VISITS, usage->activity, usage->visits);
	}
	vector_each(sum, &track->samples) {
		track_count(track, METRIC_CPU_TIME, sum->node, sum->cpu_ns * ticks_per_ns);
		track_count(track, METRIC_SAMPLES, sum->node, sum->count);
	}
	count_sends(track);
}

static int compare_traffic(const void *left, const void *right)
{
	const struct traffic *a = left, *b = right;

	return COMPARE(map_pair(a->sender, a->receiver), map_pair(b->sender, b->receiver));
}

void profile_publish_messages(const struct study *study)
{
	struct result *result = study->result;
	scoped(table_release) KEYED(struct traffic) pairs = { 0 };
	scoped(table_release) KEYED(struct message_sizes) sizes = { 0 };

	for (location_id id = 0; id < study->location_count; id++) {
		uint32_t rank = result->locations.items[id].rank;
		vector_each(sum, &study->tracks[id].sends) {
			if (!sum->messages)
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
