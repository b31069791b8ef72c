/*
 * Hooks on the entry points that GCC calls, for regions, waits and locks. With libgomp they record;
 * with any other runtime they only announce.
 */
#include <stdarg.h>
#include <stdlib.h>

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

/* One that the program joins in a call of its own. */
struct open_region {
	struct region region;
	bool is_recorded;
	struct open_region *outer;
};

static __thread struct open_region *open_regions __attribute__((tls_model("initial-exec")));

static ALWAYS_INLINE struct omp_runtime *callers_runtime(void)
{
	return omp_runtime_at(INTERFACE_GNU, __builtin_return_address(0), false);
}

static ALWAYS_INLINE void begin_body(const struct region *region, uintptr_t stack_end)
{
	CLAIMED thread = thread_claim();

	latest_runtime = region->runtime;
	if (thread)
		team_begin(thread, &region->team)->stack_end = stack_end;
}

static ALWAYS_INLINE void record_step(void (*step)(struct thread *thread))
{
	CLAIMED thread = thread_claim();

	if (thread)
		step(thread);
}

static void run_body(void *argument)
{
	const struct region *region = argument;

	begin_body(region, (uintptr_t)&region);
	region->body(region->data);
	record_step(team_end);
}

/* Returns whether the region is recorded, and so must run through run_body(). */
static ALWAYS_INLINE bool prepare_region(struct region *region, const char *place,
					 uintptr_t stack_end)
{
	struct construct construct = { (uintptr_t)region->body, place };

	latest_runtime = region->runtime = omp_runtime_at(INTERFACE_GNU, region->body, true);
	if (!region->runtime->is_libgomp) {
		announce_region(region->runtime, (struct announcement){ construct, stack_end });
		return false;
	}

	CLAIMED thread = claim_outside_waits();
	return thread && team_fork(thread, construct, &region->team);
}

static long fork_and_join(enum omp_function function, body_function *body, void *data, WORDS)
{
	struct region region = { function == REAL_GOMP_parallel_reductions ? *(void **)data : NULL,
				 body, data };
	bool is_recorded = prepare_region(&region, NULL, 0);
	long result = ((fork_function *)region.runtime->real[function])(
		is_recorded ? run_body : body, is_recorded ? &region : data, a, b, c, d, e, f);

	if (is_recorded)
		record_step(team_join);
	return result;
}

static ALWAYS_INLINE void fork_only(enum omp_function function, body_function *body, void *data,
				    WORDS)
{
	uintptr_t below_caller = (uintptr_t)__builtin_dwarf_cfa() - 1;
	struct open_region *open = malloc(sizeof *open);

	if (!open)
		abort(); /* as libgomp would, which needs more */
	*open = (struct open_region){ { NULL, body, data }, .outer = open_regions };
	open_regions = open;
	open->is_recorded = prepare_region(&open->region, NULL, below_caller);
	((fork_function *)open->region.runtime->real[function])(
		open->is_recorded ? run_body : body, open->is_recorded ? &open->region : data, a, b,
		c, d, e, f);
	if (open->is_recorded)
		begin_body(&open->region, below_caller);
}

EXPORTED void GOMP_parallel_end(void)
{
	struct open_region *open = open_regions;

	/* Another runtime may end its own regions this way. */
	if (!open) {
		((wait_function *)callers_runtime()->real[REAL_GOMP_parallel_end])(0, 0);
		return;
	}
	if (open->is_recorded || !open->region.runtime->is_libgomp)
		record_step(team_end);
	((wait_function *)open->region.runtime->real[REAL_GOMP_parallel_end])(0, 0);
	if (open->is_recorded)
		record_step(team_join);
	open_regions = open->outer;
	free(open);
}

/* libgomp runs the teams one after the other on the calling thread, so each is a team of one. */
struct league {
	struct region region;
	bool is_forked;
};

static void run_team_of_league(void *argument)
{
	struct league *league = argument;
	struct thread *thread = league->is_forked ? NULL : thread_claim();

	if (thread) {
		team_fork_again(thread, &league->region.team);
		thread_release(thread);
	}
	run_body(&league->region);
	record_step(team_join);
	league->is_forked = false;
}

EXPORTED void GOMP_teams_reg(body_function *body, void *data, long count, long limit, long flags)
{
	struct league league = { { NULL, body, data }, true };
	bool is_recorded = prepare_region(&league.region, LEAGUE_PLACE, 0);

	((__typeof__(&GOMP_teams_reg))league.region.runtime->real[REAL_GOMP_teams_reg])(
		is_recorded ? run_team_of_league : body, is_recorded ? &league : data, count, limit,
		flags);
}

/* As functions.def calls it. The argument is 2 for the directive, and less for an implicit one. */
#define OMP_BARRIER_OF_KIND ((int)a == 2 ? OMP_BARRIER : OMP_IMPLICIT_BARRIER)

static ALWAYS_INLINE long wait_in_team(enum omp_function function, enum omp_frame frame, long a)
{
	const struct omp_runtime *runtime = callers_runtime();
	struct thread *thread = runtime->is_libgomp ? claim_outside_waits() : NULL;
	bool is_recorded = thread && team_wait_begin(thread, frame);

	if (thread)
		thread_release(thread);
	long result = ((wait_function *)runtime->real[function])(a, 0);
	if (is_recorded)
		record_step(team_wait_end);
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
	bool is_recorded = runtime->is_libgomp && before_acquiring(frame, lock);
	long result = ((wait_function *)runtime->real[function])(a, 0);

	if (is_recorded)
		after_acquiring();
	return result;
}

static ALWAYS_INLINE long release(enum omp_function function, enum omp_frame frame, uint64_t lock,
				  long a, long b)
{
	const struct omp_runtime *runtime = callers_runtime();

	if (runtime->is_libgomp)
		before_releasing(frame, lock);
	return ((wait_function *)runtime->real[function])(a, b);
}

/* There is an argument for each loop of the nest. Surplus ones do no harm. */
static void await_iteration(enum omp_function function, const struct omp_runtime *runtime,
			    long first, va_list rest)
{
	bool is_recorded = runtime->is_libgomp && before_acquiring(OMP_ORDERED, TEAM_LOCK);
	long more[15];

	for (size_t i = 0; i < COUNT_OF(more); i++)
		more[i] = va_arg(rest, long);
	((void (*)(long, ...))runtime->real[function])(
		first, more[0], more[1], more[2], more[3], more[4], more[5], more[6], more[7],
		more[8], more[9], more[10], more[11], more[12], more[13], more[14]);
	if (is_recorded)
		after_acquiring();
}

#define AWAIT_ITERATION(name)                                                 \
	EXPORTED void name(long first, ...)                                   \
	{                                                                     \
		va_list rest;                                                 \
		va_start(rest, first);                                        \
		await_iteration(REAL_##name, callers_runtime(), first, rest); \
		va_end(rest);                                                 \
	}

AWAIT_ITERATION(GOMP_doacross_wait)
AWAIT_ITERATION(GOMP_doacross_ull_wait)

#define OWN(name)
#define FORK(name)                                                               \
	EXPORTED long name(body_function *body, void *data, WORDS)               \
	{                                                                        \
		return fork_and_join(REAL_##name, body, data, a, b, c, d, e, f); \
	}
#define FORK_ONLY(name)                                               \
	EXPORTED void name(body_function *body, void *data, WORDS)    \
	{                                                             \
		fork_only(REAL_##name, body, data, a, b, c, d, e, f); \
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
