/*
 * Who waits for whom in a job, and who can therefore never go on. Whatever is in doubt can go on,
 * so a thread that is stuck here is in a deadlock.
 */
#pragma once

#include "debug/waits/outlook.h"

enum party_kind {
	PARTY_THREAD,
	PARTY_OPERATION,
	PARTY_RANK /* it goes on if it may yet call MPI */
};

enum wait_kind {
	WAIT_NONE,
	WAIT_IN_MPI,
	WAIT_FOR_MUTEX,
	WAIT_FOR_END,	  /* of a thread */
	WAIT_FOR_WAKE_UP, /* by any thread of its process */
};

struct party {
	enum party_kind kind;
	enum wait_kind wait; /* of a thread */
	bool needs_all;	     /* of `awaited`, and not just one */
	bool is_stuck;
	VECTOR(uint32_t) awaited; /* indices of parties */

	uint32_t rank;		/* of a rank */
	bool has_ended;		/* likewise */
	struct outlook outlook; /* of an operation */
};

struct waits {
	const struct job *job;
	VECTOR(struct party) parties; /* the job's threads come first, in order */
	struct map indices;
	bool has_deadlock;
};

/*
 * `earlier` is the same job `gap_ns` before: only a thread that has not moved since can be stuck.
 * If it is NULL, the answer is only a suspicion.
 */
struct waits waits_find(const struct job *job, const struct job *earlier, uint64_t gap_ns);
void waits_release(struct waits *waits);

static inline const struct party *party_of(const struct waits *waits,
					   const struct job_thread *thread)
{
	return &waits->parties.items[thread - waits->job->threads.items];
}

/* That of an operation which a thread's open call waits for. */
const struct outlook *waits_outlook(const struct waits *waits,
				    const struct portrait_operation *row);

/* The thread that a WAIT_FOR_MUTEX or WAIT_FOR_END is for, or NULL if it has ended. */
const struct job_thread *waits_awaited_thread(const struct waits *waits,
					      const struct job_thread *thread);
