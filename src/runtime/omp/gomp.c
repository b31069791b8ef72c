/*
 * Hooks on the entry points that GCC calls, for regions, waits and locks. With libgomp they record;
 * with any other runtime they only announce.
 */
#include "runtime/core/hook.h"
#include "runtime/omp/ompt.h"

#define WORDS long a, long b, long c, long d, long e, long f

typedef void body_function(void *data);
typedef long fork_function(body_function *body, void *data, WORDS);
typedef long wait_function(long a, long b);

/* What the team gets in place of the body's data. */
struct region {
	void *reductions; /* libgomp reads them from the data's first word */
	body_function *body;
	void *data;
	struct omp_runtime *runtime;
	struct team team;
};

static void run_body(void *argument)
{
	const struct region *region = argument;
	struct thread *thread = thread_claim();

	latest_runtime = region->runtime;
	if (thread) {
		team_begin(thread, &region->team)->stack_end = (uintptr_t)&thread;
		thread_release(thread);
	}
	region->body(region->data);
	if ((thread = thread_claim())) {
		team_end(thread);
		thread_release(thread);
	}
}

static long fork_team(enum omp_function function, body_function *body, void *data, WORDS)
{
	struct omp_runtime *runtime = omp_runtime_at(INTERFACE_GNU, body, true);
	fork_function *real = runtime->real[function];
	struct construct construct = { (uintptr_t)body };
	struct region region = { function == REAL_GOMP_parallel_reductions ? *(void **)data : NULL,
				 body, data, runtime };
	struct thread *thread = runtime->is_libgomp ? claim_outside_waits() : NULL;
	bool is_recorded = thread && team_fork(thread, construct, &region.team);

	if (thread)
		thread_release(thread);
	if (!runtime->is_libgomp)
		announce_region(runtime, (struct announcement){ construct });
	latest_runtime = runtime;

	long result = is_recorded ? real(run_body, &region, a, b, c, d, e, f)
				  : real(body, data, a, b, c, d, e, f);
	if (is_recorded && (thread = thread_claim())) {
		team_join(thread);
		thread_release(thread);
	}
	return result;
}

static ALWAYS_INLINE struct omp_runtime *callers_runtime(void)
{
	return omp_runtime_at(INTERFACE_GNU, __builtin_return_address(0), false);
}

static ALWAYS_INLINE long wait_in_team(enum omp_function function, enum omp_frame frame, long a)
{
	const struct omp_runtime *runtime = callers_runtime();
	struct thread *thread = runtime->is_libgomp ? claim_outside_waits() : NULL;
	bool is_recorded = thread && team_wait_begin(thread, frame);

	if (thread)
		thread_release(thread);
	long result = ((wait_function *)runtime->real[function])(a, 0);
	if (is_recorded && (thread = thread_claim())) {
		team_wait_end(thread);
		thread_release(thread);
	}
	return result;
}

/* What the rows of functions.def call their locks. */
#define GIVEN_LOCK ((uint64_t)a)
#define UNNAMED_LOCK 4
#define ATOMIC_LOCK 8
#define TEAM_LOCK 0

static ALWAYS_INLINE long acquire(enum omp_function function, enum omp_frame frame, uint64_t lock,
				  long a)
{
	const struct omp_runtime *runtime = callers_runtime();
	struct thread *thread = runtime->is_libgomp ? claim_outside_waits() : NULL;

	if (thread) {
		lock_wait_begin(thread, frame, lock);
		thread_release(thread);
	}
	long result = ((wait_function *)runtime->real[function])(a, 0);
	if (thread && (thread = thread_claim())) {
		lock_wait_end(thread);
		thread_release(thread);
	}
	return result;
}

static ALWAYS_INLINE long release(enum omp_function function, enum omp_frame frame, uint64_t lock,
				  long a, long b)
{
	const struct omp_runtime *runtime = callers_runtime();
	struct thread *thread = runtime->is_libgomp ? claim_outside_waits() : NULL;

	if (thread) {
		lock_release(thread, frame, lock, false);
		thread_release(thread);
	}
	return ((wait_function *)runtime->real[function])(a, b);
}

#define OWN(name)
#define FORK(name)                                                           \
	EXPORTED long name(body_function *body, void *data, WORDS)           \
	{                                                                    \
		return fork_team(REAL_##name, body, data, a, b, c, d, e, f); \
	}
#define WAIT(name, frame)                                         \
	EXPORTED long name(long a)                                \
	{                                                         \
		return wait_in_team(REAL_##name, OMP_##frame, a); \
	}
#define ACQUIRE(name, frame, lock)                                 \
	EXPORTED long name(long a)                                 \
	{                                                          \
		return acquire(REAL_##name, OMP_##frame, lock, a); \
	}
#define RELEASE(name, frame, lock)                                    \
	EXPORTED long name(long a, long b)                            \
	{                                                             \
		return release(REAL_##name, OMP_##frame, lock, a, b); \
	}

/*
 * Only callers of libgomp's current version get these: its first had smaller locks. Nor does dlsym
 * find them, by which programs learn whether OpenMP is there.
 */
#ifdef __x86_64__
#define VERSIONED(name)                                       \
	__asm__(".symver hook_" #name ", " #name "@OMP_3.0"); \
	EXPORTED long hook_##name(long a)
#else
#define VERSIONED(name) EXPORTED long name(long a)
#endif
#define LOCK_ROUTINES(set, unset, frame)                                         \
	VERSIONED(set)                                                           \
	{                                                                        \
		return acquire(REAL_##set, OMP_##frame, GIVEN_LOCK, a);          \
	}                                                                        \
	VERSIONED(unset)                                                         \
	{                                                                        \
		return release(REAL_##unset, OMP_END_##frame, GIVEN_LOCK, a, 0); \
	}
#include "runtime/omp/functions.def"
