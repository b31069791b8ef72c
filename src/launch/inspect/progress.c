#include "launch/inspect/progress.h"

#include "launch/inspect/sleeper.h"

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

/* One look at what waits. A wait lasts as long as its key comes up in each. */
struct look {
	struct progress *progress;
	struct map earlier;
	uint64_t now, long_before_ns;
};

static void note_start(const struct look *look, uint64_t since_ns)
{
	if (since_ns <= look->long_before_ns)
		look->progress->stuck_since_ns = MAX(look->progress->stuck_since_ns, since_ns);
}

static void note_wait(struct look *look, uint64_t who, uint64_t what)
{
	uint64_t since_ns = *map_slot(&look->earlier, who, what) ?: look->now;

	note_start(look, *map_slot(&look->progress->waits, who, what) = since_ns);
}

static void note_lock_waits(struct look *look, pid_t pid)
{
	scoped(vector_release) pid_list threads = { 0 };

	family_list_threads(pid, &threads);
	vector_each(tid, &threads) {
		struct futex_wait wait = sleeper_futex_wait(pid, *tid);
		if (wait.address && wait.holder)
			note_wait(look, map_pair(*tid, wait.holder), wait.address);
	}
}

/* Below a launcher, some ranks may be stuck while others get on. */
static void note_call_waits(struct look *look, const struct pool *pool, const pid_list *family)
{
	scoped(map_release) struct map latest = { 0 }; /* (pid, 0) -> ticks */

	vector_each(block, &pool->blocks) {
		uint64_t ticks = block->slot->state == BLOCK_OPEN ? block->slot->progress_ticks : 0;
		uint64_t *known = map_slot(&latest, (uint32_t)block->slot->pid, 0);
		*known = MAX(*known, ticks);
	}
	vector_each(pid, family)
		if (*map_slot(&latest, *pid, 0))
			note_wait(look, *pid, *map_slot(&latest, *pid, 0));
}

void progress_look(struct progress *progress, const struct pool *pool, pid_t program,
		   uint64_t limit_ns)
{
	scoped(vector_release) pid_list family = { 0 };
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct look look = { progress, progress->waits, now, now - MIN(limit_ns, now) };

	family_list(program, &family);
	if (has_moved(progress, pool, &family) || !progress->still_since_ns)
		progress->still_since_ns = now;
	progress->waits = (struct map){ 0 };
	progress->stuck_since_ns = 0;
	note_start(&look, progress->still_since_ns);
	note_call_waits(&look, pool, &family);
	vector_each(pid, &family)
		note_lock_waits(&look, *pid);
	map_release(&look.earlier);
}
