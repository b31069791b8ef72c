/*
 * Processes of one launch that do one job together, through files in a directory that all can see.
 * All run the same code and make the same calls here. Member 0 is the leader.
 *
 * Any failure ends them all with status 1, and is said once. So does a member that stops or never
 * comes, which a thread in each process looks out for. No call here returns an error.
 */
#pragma once

#include <pthread.h>
#include <signal.h>

#include "base/error.h"

struct parcel;

enum {
	CREW_LIMIT = 64
};

/* Set the first three fields and zero the rest. */
struct crew {
	uint64_t launch;
	uint32_t member, size;

	char *parent, *directory;
	uint32_t exchanges;
	/*
	 * By member: a file for what is large and is read in place. Each writes its own, and the
	 * others may read what it had written when it sent them a parcel. Until then they have -1.
	 */
	int annexes[CREW_LIMIT];
	unsigned patience_s;
	sigset_t signals; /* that the lookout takes */
	pthread_t lookout;
	pthread_mutex_t leaving;
};

/*
 * Makes the crew's directory in `parent`, which goes too after a failure if anyone `made_parent`.
 * Call it while the process has one thread. After an error, the others may not know of it.
 */
struct error *crew_join(struct crew *crew, const char *parent, bool made_parent);

/* Returns once the leader has called it too. Removes the directory. */
void crew_finish(struct crew *crew);

_Noreturn void crew_fail(struct crew *crew, struct error *err);

/* Opens a member's annex anew, which is how NFS comes to write it out, or to see it grown. */
void crew_reopen_annex(struct crew *crew, uint32_t member);

/* Opens a file for reading as soon as it is there. */
int crew_await_file(struct crew *crew, const char *path);

/* In this and all that follows, `crew` is NULL for a process that works alone. */
static inline bool crew_leads(const struct crew *crew)
{
	return !crew || !crew->member;
}

/*
 * As parallel_for(), but only for this member's share of the indices. The same count always gives
 * the same shares, and index 0 is the leader's.
 */
void crew_for(const struct crew *crew, size_t count, unsigned jobs,
	      void (*work)(void *context, size_t index, unsigned worker), void *context);

enum audience {
	TO_LEADER,
	TO_ALL
};

/* Each member calls `ship` to send its own share, and the audience to receive the others'. */
void crew_ship(struct crew *crew, enum audience audience, size_t count,
	       void (*ship)(void *context, size_t index, struct parcel *parcel), void *context);

/* The leader's call of `ship` sends, and those of all others receive. */
static inline void crew_broadcast(struct crew *crew,
				  void (*ship)(void *context, size_t index, struct parcel *parcel),
				  void *context)
{
	crew_ship(crew, TO_ALL, 1, ship, context);
}

/*
 * The leader calls `use` for every index in order, each just after it has arrived. So it need not
 * hold more than one of the others' at a time.
 */
void crew_gather(struct crew *crew, size_t count,
		 void (*ship)(void *context, size_t index, struct parcel *parcel),
		 void (*use)(void *context, size_t index), void *context);

/* Gives all members the leader's value. */
void crew_announce(struct crew *crew, uint64_t *value);

/* Fails, saying that the processes differ in `what`, unless all have the same value. */
void crew_agree(struct crew *crew, uint64_t value, const char *what);
