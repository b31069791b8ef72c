/*
 * Recording OpenMP's constructs, for libgomp's hooks and OMPT's callbacks alike. Each function
 * takes a claimed thread and leaves it claimed.
 */
#pragma once

#include "runtime/core/waits.h"

static ALWAYS_INLINE void release_if_claimed(struct thread **thread)
{
	if (*thread)
		thread_release(*thread);
}

/* Declares a thread, or NULL, that is released as its scope ends. */
#define CLAIMED scoped(release_if_claimed) struct thread *

enum omp_frame {
	OMP_BARRIER,
	OMP_IMPLICIT_BARRIER,
	OMP_TASKWAIT,
	OMP_TASKGROUP,
	OMP_TASK_CREATION,
	OMP_IDLE,
	/* Each of these is followed by its release. */
	OMP_CRITICAL,
	OMP_END_CRITICAL,
	OMP_ATOMIC,
	OMP_END_ATOMIC,
	OMP_ORDERED,
	OMP_END_ORDERED,
	OMP_COPYPRIVATE,
	OMP_END_COPYPRIVATE,
	OMP_LOCK,
	OMP_END_LOCK,
	OMP_NEST_LOCK,
	OMP_END_NEST_LOCK,
	OMP_FRAME_COUNT
};

#pragma GCC visibility push(hidden)
extern const struct path_name omp_frames[OMP_FRAME_COUNT];
#pragma GCC visibility pop

/* A parallel, teams or task directive. */
struct construct {
	uintptr_t code;	   /* its outlined body or, failing that, the call that runs it */
	const char *place; /* as PATH_PARALLEL has it; NULL if unknown */
};

/* What the members of a team need to know. */
struct team {
	const struct path_root *root;
	uint64_t id;
};

/* What a task takes along to whichever thread runs it. It fits in 64 bits, as OMPT demands. */
struct task_origin {
	uint64_t root : 48;
	uint64_t parent : 15;
	uint64_t has_begun : 1;
};

/* Returns false, having recorded nothing, if there is no memory. */
bool team_fork(struct thread *thread, struct construct construct, struct team *team);
/* Forks once more at the same place. */
void team_fork_again(struct thread *thread, struct team *team);
void team_join(struct thread *thread);

/* The thread starts on the body. The caller sets where the stack ends in the span returned. */
struct span *team_begin(struct thread *thread, const struct team *team);
void team_end(struct thread *thread);

/* A worker that was idle starts on a body of which nothing is recorded. */
void team_begin_unrecorded(struct thread *thread);

/* Its root is 0 if there is no memory. */
struct task_origin task_create(struct thread *thread, struct construct construct);

/* Returns the span, as team_begin() does. */
struct span *task_begin(struct thread *thread, struct task_origin origin);
void task_end(struct thread *thread);

static inline bool is_task(const struct span *span)
{
	return span->kind == SPAN_TASK || span->kind == SPAN_RESUMED_TASK;
}

/* A barrier or a wait for tasks. Outside teams and tasks it returns false. */
bool team_wait_begin(struct thread *thread, enum omp_frame frame);
void team_wait_end(struct thread *thread);

/* `lock` is any number that tells it from others, or 0 for the team's turn. */
void lock_wait_begin(struct thread *thread, enum omp_frame frame, uint64_t lock);
void lock_wait_end(struct thread *thread);

/* `is_done` if the lock is free already, and may have been taken. */
void lock_release(struct thread *thread, enum omp_frame frame, uint64_t lock, bool is_done);

/* The same three for hooks, which have claimed nothing. The first returns whether it recorded. */
static ALWAYS_INLINE bool before_acquiring(enum omp_frame frame, uint64_t lock)
{
	CLAIMED thread = claim_outside_waits();

	if (thread)
		lock_wait_begin(thread, frame, lock);
	return thread;
}

static ALWAYS_INLINE void after_acquiring(void)
{
	CLAIMED thread = thread_claim();

	if (thread)
		lock_wait_end(thread);
}

static ALWAYS_INLINE void before_releasing(enum omp_frame frame, uint64_t lock)
{
	CLAIMED thread = claim_outside_waits();

	if (thread)
		lock_release(thread, frame, lock, false);
}
