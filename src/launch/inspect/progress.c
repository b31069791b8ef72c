#include "launch/inspect/progress.h"

#include "launch/inspect/family.h"

/* Being looked at costs a process less than this. */
enum {
	NOTABLE_CPU_NS = 1000 * 1000
};

static uint64_t cpu_ns_of(pid_t pid)
{
	clockid_t clock;
	return clock_getcpuclockid(pid, &clock) ? 0 : clock_ns(clock);
}

static bool has_moved(struct progress *progress, const struct pool *pool, const pid_list *family)
{
	uint64_t before = progress->call_ticks, cpu_ns = 0;

	vector_each(block, &pool->blocks) {
		uint64_t ticks = block->slot->progress_ticks;
		progress->call_ticks = MAX(progress->call_ticks, ticks);
	}
	if (progress->call_ticks)
		return progress->call_ticks != before;

	vector_each(pid, family)
		cpu_ns += cpu_ns_of(*pid);
	if (cpu_ns - progress->cpu_ns < NOTABLE_CPU_NS)
		return false;
	progress->cpu_ns = cpu_ns;
	return true;
}

/* The start of the latest wait that began before `long_before_ns`, or 0. */
static uint64_t follow_lock_waits(struct progress *progress, const pid_list *family, uint64_t now,
				  uint64_t long_before_ns)
{
	scoped(map_release) struct map earlier = progress->lock_waits;
	uint64_t latest = 0;

	progress->lock_waits = (struct map){ 0 };
	vector_each(pid, family) {
		scoped(vector_release) pid_list threads = { 0 };
		family_list_threads(*pid, &threads);
		vector_each(tid, &threads) {
			struct futex_wait wait = family_futex_wait(*pid, *tid);
			uint64_t key = map_pair(*tid, wait.holder);
			if (!wait.address || !wait.holder)
				continue;
			uint64_t since = *map_slot(&earlier, key, wait.address) ?: now;
			*map_slot(&progress->lock_waits, key, wait.address) = since;
			if (since <= long_before_ns)
				latest = MAX(latest, since);
		}
	}
	return latest;
}

void progress_look(struct progress *progress, const struct pool *pool, pid_t program,
		   uint64_t limit_ns)
{
	scoped(vector_release) pid_list family = { 0 };
	uint64_t now = clock_ns(CLOCK_MONOTONIC), long_before_ns = now - MIN(limit_ns, now);

	family_list(program, &family);
	if (has_moved(progress, pool, &family) || !progress->still_since_ns)
		progress->still_since_ns = now;

	uint64_t lock_ns = follow_lock_waits(progress, &family, now, long_before_ns);
	uint64_t still_ns =
		progress->still_since_ns <= long_before_ns ? progress->still_since_ns : 0;
	progress->stuck_since_ns = MAX(lock_ns, still_ns);
}
