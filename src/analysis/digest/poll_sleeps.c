#include "analysis/digest/poll_sleeps.h"

#include <string.h>

/* A call that only lets time pass. To sleep for a file or a pipe is work. */
static bool is_pause(const struct tree *tree, node_id node)
{
	static const char *const words[] = { "sleep", "select", "poll", "wait" };

	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strstr(node_name(tree, node_function(tree, node)), words[i]))
			return true;
	return false;
}

uint64_t poll_sleeps_take(const struct study *study, struct track *track, sample_table *samples,
			  uint64_t room)
{
	uint64_t taken = 0;

	vector_each(sum, samples) {
		if (!sum->blocked_ns || !is_pause(&study->result->tree, sum->node))
			continue;
		struct sample_sum sleep = { ROOT_NODE, sum->node, .blocked_ns = sum->blocked_ns,
					    .starved_ns = sum->starved_ns };
		uint64_t ticks = study_ticks_of_ns(study, sleep.blocked_ns + sleep.starved_ns);
		struct usage *usage = table_row(&track->usages, sleep.node, 0,
						(struct usage){ sleep.node, .guess = sleep.node });

		ticks = MIN(ticks, room - taken);
		usage->is_poll_sleep = true;
		usage->ticks += ticks;
		taken += ticks;
		timeline_add_slice(&track->timeline, sleep.node, ticks);
		samples_add(&track->samples, sleep);
		sum->blocked_ns = sum->starved_ns = 0;
	}
	track->poll_sleeps_end = taken ? track->timeline.count : track->poll_sleeps_end;
	return taken;
}

void poll_sleeps_join(const struct study *study, struct track *track, struct usage *call)
{
	for (uint64_t at = call->polls_position; at < track->poll_sleeps_end; at++) {
		struct timeline_entry entry =
			*(const struct timeline_entry *)spool_read(&track->timeline, at);
		activity_id activity = entry.what & ~ENTRY_LONG;
		if (entry.what & ENTRY_SAMPLE || is_segment(study, activity))
			continue;
		struct usage *usage = table_find(&track->usages, activity, 0);
		if (!usage || !usage->is_poll_sleep)
			continue;
		uint64_t ticks = (uint64_t)entry.amount << (entry.what & ENTRY_LONG ? 32 : 0);

		usage->ticks -= ticks;
		call->ticks += ticks;
		call->polls_ticks += ticks;
		((struct timeline_entry *)spool_edit(&track->timeline, at))->what =
			call->activity | (entry.what & ENTRY_LONG);
	}
}
