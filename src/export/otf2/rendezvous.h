/*
 * What a thread's records must say of other threads: who is in a team and when it is joined, and in
 * which order a lock was taken. It is found by reading a rank's events ahead.
 */
#pragma once

#include "export/otf2/archive.h"

#define NEVER_JOINED UINT64_MAX
#define NO_MASTER UINT32_MAX

struct rendezvous {
	uint64_t object, ticks;
	location_id location;
	uint8_t kind; /* of the event */
	union {
		struct {
			OTF2_CommRef communicator;
			uint32_t size;
			location_id master;
			uint64_t join_ticks;
		} team;
		uint32_t order; /* of the lock's acquisition that this is, or ends */
	};
};

struct rendezvous_list {
	VECTOR(struct rendezvous) all; /* of one rank, by location and time */
	size_t next;
	location_id end;     /* of that rank's locations */
	struct map team_ids; /* (hash of the members, their number) -> index in the archive, + 1 */
};

static inline bool is_lock(enum handover_kind role)
{
	return role == HANDOVER_MUTEX || role == HANDOVER_CRITICAL ||
	       role == HANDOVER_OPENMP_LOCK || role == HANDOVER_ORDERED;
}

/*
 * To be called for each event of threads, in the order of writing. Returns NULL unless it is a
 * fork, the beginning of a team, or the use of a lock. Adds the rank's teams to the archive.
 */
const struct rendezvous *rendezvous_next(struct rendezvous_list *list, struct archive *archive,
					 location_id location, const struct event *event);

void rendezvous_release(struct rendezvous_list *list);
