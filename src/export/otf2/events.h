/* Between the files that turn events into records. */
#pragma once

#include "export/otf2/archive.h"

struct open_team {
	OTF2_CommRef communicator;
	uint32_t task; /* the one that the thread runs; 0 is its implicit one */
};

struct recorder {
	struct archive *archive;
	const struct tree *tree;
	OTF2_AttributeList *attributes;
	uint8_t *usual_roles; /* by frame: what the importer makes of its name */
	struct map positions; /* (group, rank) -> its place in the group */
	struct map window_ids, team_ids, lock_ids; /* each + 1 */
	uint32_t task_count;

	/* Of the location in hand. */
	OTF2_EvtWriter *file;
	location_id location;
	uint32_t rank;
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
