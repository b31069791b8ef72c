/* What one location did, in order: slices of time, each followed by the samples that fell in it. */
#pragma once

#include "analysis/storage/spool.h"
#include "model/tree.h"

/*
 * What a slice of time is charged to. Below the tree's node count it is a node. Above, it is a
 * segment: the time between two calls of a sampled trace.
 */
typedef uint32_t activity_id;

struct timeline_entry {
	uint32_t what; /* an activity, or with ENTRY_SAMPLE a node */
	uint32_t amount;
};

enum {
	ENTRY_SAMPLE = 1 << 30,			   /* the amount is microseconds */
	ENTRY_LONG = 1 << 29,			   /* the amount is the upper half of the ticks */
	ENTRY_STARVED = ENTRY_SAMPLE | ENTRY_LONG, /* a sample of time without a core */
};

static ALWAYS_INLINE void timeline_add_slice(struct spool *timeline, activity_id activity,
					     uint64_t ticks)
{
	if (unlikely(ticks >> 32))
		*(struct timeline_entry *)spool_append(timeline) =
			(struct timeline_entry){ activity | ENTRY_LONG, ticks >> 32 };
	*(struct timeline_entry *)spool_append(timeline) =
		(struct timeline_entry){ activity, (uint32_t)ticks };
}

static inline void timeline_add_sample(struct spool *timeline, uint32_t kind, node_id node,
				       uint64_t ns)
{
	for (uint64_t left = ns / 1000; left; left -= MIN(left, UINT32_MAX))
		*(struct timeline_entry *)spool_append(timeline) =
			(struct timeline_entry){ node | kind, MIN(left, UINT32_MAX) };
}

/* Moves `position` back over one entry, and returns its ticks: 0 if it is a sample. */
static inline uint64_t timeline_slice_before(struct spool *timeline, uint64_t *position,
					     activity_id *activity)
{
	struct timeline_entry entry =
		*(const struct timeline_entry *)spool_read(timeline, --*position);

	*activity = entry.what;
	if (entry.what >= ENTRY_LONG)
		return 0;
	const struct timeline_entry *upper = *position ? spool_read(timeline, *position - 1) : NULL;
	if (!upper || upper->what != (entry.what | ENTRY_LONG))
		return entry.amount;
	--*position;
	return (uint64_t)upper->amount << 32 | entry.amount;
}

struct timeline_sample {
	activity_id segment;
	node_id node;
	uint64_t ns;
	bool starved;
};

/* Tells `sink` of the entries from position `from` up to `to`. `sample` may be NULL. */
static ALWAYS_INLINE void
timeline_walk(struct spool *timeline, uint64_t from, uint64_t to, void *sink,
	      void (*slice)(void *sink, activity_id activity, uint64_t ticks),
	      void (*sample)(void *sink, struct timeline_sample sample))
{
	activity_id latest = ROOT_NODE;

	while (from < to) {
		const struct timeline_entry *entry = spool_read(timeline, from);
		for (uint64_t end = spool_run_end(timeline, from, to); from < end; from++, entry++)
			if (likely(entry->what < ENTRY_LONG))
				slice(sink, latest = entry->what, entry->amount);
			else if (entry->what < ENTRY_SAMPLE)
				slice(sink, entry->what - ENTRY_LONG,
				      (uint64_t)entry->amount << 32);
			else if (sample)
				sample(sink, (struct timeline_sample){
						     latest, entry->what & ~ENTRY_STARVED,
						     entry->amount * UINT64_C(1000),
						     entry->what >= ENTRY_STARVED });
	}
}
