#include "runtime/regions/timing.h"

#include "runtime/signal/counters.h"

/* What the thread lost off the CPU must not go to the region that the next sample finds. */
static void charge_time_off_cpu(struct thread *thread, const struct lap *lap, uint64_t ticks)
{
	uint64_t since = MAX(thread->stopwatch.since, thread->writer.history.ticks);

	if (ticks <= since + LONG_CALL_TICKS)
		return;
	if (lap->path)
		off_cpu_after_call(thread, lap->path, since, ticks);
	else
		off_cpu_before_call(thread, ticks);
}

bool lap_end_slowly(struct thread *thread, const struct lap *lap, uint64_t ticks)
{
	static const struct path_name outside = { "<outside regions>", PATH_UNSEEN };

	if (thread->counters.count)
		counters_settle(thread, lap->path ?: path_of_name(thread, &outside));
	charge_time_off_cpu(thread, lap, ticks);
	if (is_quiet_since_change(thread))
		return true;

	/*
	 * Calls have taken some of the time, and the samples since then are this region's. A trace
	 * says so only if that is not the region which its previous step led to.
	 */
	bool is_implied = thread->regions->traces && lap->path == thread->stopwatch.running_path;
	writer_room(thread);
	if (!thread->writer.summed_blocks && !is_implied)
		record(thread, RECORD_REGION_TIME, FIELDS(ticks, lap->path, LAP_REST));
	if (!thread->regions->traces) {
		thread->stopwatch.is_unwritten = true;
		thread->writer.limit = NULL;
	}
	return false;
}

void exit_path_define(struct thread *thread, struct context *left, const struct context *to)
{
	left->exit_leads_to = to->lap.path;
	left->exit_path = path_define(thread, to->lap.path, PATH_REGION_EXIT, left->lap.path, 0);
}

void timing_pause(struct thread *thread, bool pauses)
{
	struct regions *regions = thread->regions;
	struct context *from = pauses ? time_owner(thread) : &regions->pause;

	if (!pauses && !regions->is_pausing)
		return;
	regions->is_pausing = pauses;
	if (!may_time(thread))
		return;
	if (pauses) {
		regions->pause.lap.path = path_of_name(thread, &paused_name);
		timing_enter(thread, from, &regions->pause, ticks_now());
	} else {
		timing_leave(thread, from, &regions->pause, ticks_now());
	}
}
