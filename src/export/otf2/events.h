/* Between the files that turn events into records. */
#pragma once

#include "export/otf2/rendezvous.h"

struct open_team {
	OTF2_CommRef communicator;
	uint32_t task;		    /* the one that the thread runs; 0 is its implicit one */
	size_t depth;		    /* of the regions outside it */
	bool is_master, is_closing; /* the latter in its closing barrier */
	uint64_t join_ticks;
};

struct recorder {
	struct archive *archive;
	const struct tree *tree;
	OTF2_AttributeList *attributes;
	uint8_t *usual_roles; /* by frame: what the importer makes of its name */
	struct map positions; /* (group, rank) -> its place in the group */
	struct map window_ids, created_ids, lock_ids; /* each + 1 */
	uint32_t task_count;
	struct rendezvous_list rendezvous;

	/* Of the location in hand. */
	OTF2_EvtWriter *file;
	location_id location;
	uint32_t rank;
	uint64_t now; /* of the latest event */
	node_path entered;
	node_id context; /* the latest that a record named */
	VECTOR(struct open_team) teams;
	struct map operations; /* by request: the name of the collective call that started it */
};

/* Writes a record at the time of `event`, with the attributes that were noted. */
#define RECORD(name, ...) \
	OTF2_EvtWriter_##name(recorder->file, recorder->attributes, event->ticks, ##__VA_ARGS__)

/* Notes what the next record needs so that the importer makes `event` of it, and not `implied`. */
void note_differences(struct recorder *recorder, const struct event *event, struct event implied);

/* For an event that no record stands for. */
void record_as_parameter(struct recorder *recorder, const struct event *event);

/* These write a region's records, which stand for any kind of `event`. */
void record_enter(struct recorder *recorder, const struct event *event);
void record_leave(struct recorder *recorder, const struct event *event);

/* The same for other tools alone. The region is `event->node`, and the innermost is left. */
void echo_enter(struct recorder *recorder, const struct event *event);
void echo_leave(struct recorder *recorder, const struct event *event);

/* Says of a region that it is an OpenMP construct. */
static inline void note_construct(struct recorder *recorder, node_id node, OTF2_RegionRole role)
{
	recorder->archive->region_roles[recorder->tree->nodes.items[node].frame] = role;
}

/* Before any event. A worker has none as its team is joined, so its records are added here. */
void end_joined_team(struct recorder *recorder, uint64_t ticks);
void end_all_teams(struct recorder *recorder, uint64_t ticks);

void record_communication(struct recorder *recorder, const struct event *event);
void record_threading(struct recorder *recorder, const struct event *event);

/* The things of one kind are numbered from 0 as they come. */
static inline uint32_t number_of(struct map *ids, uint64_t first, uint64_t second)
{
	uint64_t *id = map_slot(ids, first, second);

	if (!*id)
		*id = ids->count;
	return *id - 1;
}
