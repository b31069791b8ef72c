/* What the replay knows of messages and collective operations while they are under way. */
#pragma once

#include "analysis/tracks/steps.h"

/* A place in a location's order of events: a timeline position, then a step within that call. */
typedef uint64_t mark;

enum {
	MARK_STEP_BITS = 16
};

static inline mark mark_at(uint64_t position, uint32_t step)
{
	return position << MARK_STEP_BITS | MIN(step, (1 << MARK_STEP_BITS) - 1);
}

static inline uint64_t mark_position(mark place)
{
	return place >> MARK_STEP_BITS;
}

enum side_state {
	SIDE_ABSENT,
	SIDE_READ,    /* its times are known */
	SIDE_REACHED, /* and all that its location had to wait for before it is settled */
};

/* The start of one location's part in a dependency. */
struct side {
	uint8_t state;
	uint8_t flags; /* enum step_flag */
	node_id node;
	location_id location;
	uint64_t enter, leave; /* of the call */
	uint64_t ticks;	       /* of the record: a message sent or received, a collective begun */
	mark mark;
	uint64_t stamp, note; /* the observer's: a logical time, and anything */
};

struct message {
	struct side send, post;
	struct message *next;
	group_id group;
	uint32_t sender, receiver; /* ranks */
	uint8_t role;		   /* enum message_role */
	uint32_t holders;
};

#define NO_MEMBER UINT32_MAX

struct member {
	struct side start;
	uint64_t end, end_stamp; /* the stamp is the observer's */
	uint32_t root;		 /* as in its step */

	/* Set by collective_judge(). */
	uint32_t cause;	 /* the member that it had to wait for, if that came later, or NO_MEMBER */
	bool takes_part; /* in a synchronisation */
	bool is_held_up; /* it needs no data from its cause, but was still there when that came */

	uint64_t latest_stamp; /* among the sources up to this one, once they are all reached */
};

/* Who depends on whom. */
enum pattern {
	PATTERN_NONE,
	PATTERN_EVERYONE,	  /* each on all */
	PATTERN_EVERYONE_IF_HELD, /* the same, unless someone left before the last one came */
	PATTERN_FROM_ROOT,
	PATTERN_TO_ROOT,
	PATTERN_PREFIX,	    /* each on those below it */
	PATTERN_PRESENT,    /* not known, so each on those that came before it left */
	PATTERN_NEIGHBOURS, /* each on its own sources */
};

/* One collective operation. */
struct collective {
	group_id group;
	uint32_t sequence, size;
	uint32_t sync; /* its number among all synchronisations */
	uint8_t kind;  /* enum collective_kind */
	bool confused; /* its members disagree on what it is */
	uint32_t holders;
	uint32_t arrivals, judged_arrivals;
	uint32_t accounted; /* members below this are here or will never come */
	uint32_t reached;   /* members below this are reached or will never come */

	/* Set by collective_judge(). */
	uint8_t pattern;
	bool causal;	    /* the pattern must hold, whatever the clocks say */
	bool held;	    /* everyone was kept until the last one came */
	uint32_t root;	    /* a member */
	uint32_t last;	    /* the member that began last */
	uint32_t takers;    /* of part */
	uint64_t first_end; /* among those */

	struct wait_instance instance; /* the observer's */
	double longest_wait;
	struct member members[];
};

/* A call may have been busy with data while a partner came from whom it needed none. */
static inline bool outweighs_sure_wait(uint64_t likely_ticks, uint64_t sure_ticks)
{
	return likely_ticks / 2 > sure_ticks;
}

static inline bool member_is_here(const struct member *member)
{
	return member->start.state != SIDE_ABSENT;
}

/* Whether others can depend on the member. */
static inline bool member_gives(const struct collective *collective, const struct member *member)
{
	return member_is_here(member) &&
	       (member->start.flags & STEP_SENDS || collective->kind == COLLECTIVE_BARRIER ||
		collective->kind >= COLLECTIVE_INIT);
}

/* Whether the member can depend on others. */
static inline bool member_takes(const struct collective *collective, const struct member *member)
{
	return member_is_here(member) &&
	       (member->start.flags & STEP_RECEIVES || collective->kind == COLLECTIVE_BARRIER ||
		collective->kind >= COLLECTIVE_INIT);
}
