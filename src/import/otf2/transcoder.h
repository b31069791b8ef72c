/*
 * Reads the locations of one rank, one after another, onto the tape. The library holds megabytes
 * and a descriptor for each open location, so analysis cannot read from it directly.
 */
#pragma once

#include "crew/parcel.h"
#include "import/otf2/launches.h"
#include "import/otf2/places.h"
#include "model/tally.h"

/* What went wrong in a location. */
enum flaw {
	FLAW_NO_DATA,
	FLAW_TRUNCATED,
	FLAW_BAD_TIME,
	FLAW_LEFT_OPEN,
	FLAW_BAD_NESTING,
	FLAW_UNKNOWN_EVENT,
	FLAW_OLD_THREADS,
	FLAW_UNKNOWN_PARTNER,
	FLAW_PAUSED,
	FLAW_COUNTED_SAMPLES,
	FLAW_COUNT
};

struct transcoded_location {
	const struct location_definition *definition;
	struct taped_stream stream;
	uint64_t first_ticks, last_ticks; /* if it has events */
	uint64_t events, calls, samples, flush_ticks;
	int64_t exit_status;
	struct map readings; /* (metric member, 0) -> its latest value */
	struct tally counts; /* by metric member and place */
	unsigned flaws;	     /* a bit for each enum flaw */
};

struct transcoded_rank {
	struct transcoded_location *locations; /* in the order of their thread numbers */
	size_t location_count;
	struct places places;
	struct tape_place *published;
	char *command;
	struct error *failure;
};

/* What all ranks share. */
struct transcoding {
	const struct archive *archive;
	const struct definitions *definitions;
	const struct trace *trace;
	struct tape *tape;
	bool has_local_definitions;
	const struct tape_place *exact; /* by node, if tarry exported the trace; see exact.h */
};

/* If tarry exported the trace, gives it the tree, locations and facts, and returns the places. */
struct tape_place *exact_prepare(struct trace *trace, const struct archive *archive,
				 struct definitions *all);

void transcode_rank(const struct transcoding *transcoding, struct transcoded_rank *rank);

/* Carries all that is known of a rank but its events, which stay on the sender's tape. */
void transcoded_rank_ship(const struct transcoding *transcoding, struct transcoded_rank *rank,
			  struct parcel *parcel);

/* The rest is between the files that handle events. */

struct open_region {
	place_id place;
	uint32_t reference; /* that its leave will have */
	bool entered;	    /* analysis sees it as open */
	bool is_team;	    /* a parallel region */
};

/* Generation 0 is a thread's implicit task. */
struct task_id {
	uint32_t team, creator, generation;
};

struct open_task {
	struct task_id id;
	size_t depth; /* of regions outside it */
};

/* A team or task has begun, and the next region will give it its name. */
struct opening {
	uint64_t team;
	struct task_id task;
	bool forked;
	uint64_t ticks; /* of the fork or the switch */
};

/* Where the master stood in successive instances of a team. */
struct team {
	VECTOR(struct team_run {
		place_id place;
		uint64_t until;
	}) runs;
	size_t worker_run; /* how far the location in hand has followed */
	uint64_t worker_instances;
	uint32_t depth; /* how often that location is in it */
};

/* A communicator as one rank sees it. */
struct peers {
	OTF2_CommRef communicator;
	group_id group; /* or NO_GROUP */
	uint32_t count;
	const uint32_t *ranks; /* NULL if events have ranks in the world */
};

struct transcoder {
	const struct transcoding *shared;
	struct transcoded_rank *rank;
	struct places places;
	VECTOR(struct team) teams;
	struct map team_indices; /* (communicator, 0) -> index, plus 1 */
	struct map sides;	 /* (intercommunicator, 0) -> the rank's half, plus 1 */
	struct map device_calls; /* (0, name) -> enum device_call, plus 1 */
	bool has_devices;
	struct launches launches;
	struct map file_operations; /* those under way: (handle, id) -> mode */

	/* Of the location in hand. */
	struct transcoded_location location;
	uint64_t now, previous_sample;
	struct opening opening;
	struct {
		uint64_t begin, end;	 /* of the latest in a queue */
		uint64_t entered;	 /* the latest region */
		uint64_t waited;	 /* the end of the latest call that did */
		place_id copy;		 /* that is under way */
		enum device_model model; /* of the rank's latest call */
	} work;
	struct {
		VECTOR(struct gain {
			OTF2_MetricMemberRef member;
			double amount;
		}) list;
		uint64_t ticks;
		place_id place;
	} gains; /* of the counters at their latest reading, not charged yet */
	VECTOR(struct open_task) tasks;
	place_id base; /* the parent of its outermost regions */
	VECTOR(struct open_region) stack;
	uint32_t entered_count;
	struct peers peers;		      /* the latest that were looked up */
	uint64_t latest_epoch;		      /* a hash of the latest step of one, and its call */
	const OTF2_AttributeList *attributes; /* of the event in hand, after transcoder_with() */
	struct tape_writer writer;
};

/* The parameters that every event's handler starts with. */
#define EVENT_PARAMETERS                                                                 \
	OTF2_LocationRef location UNUSED, OTF2_TimeStamp time, uint64_t position UNUSED, \
		void *context, OTF2_AttributeList *attributes UNUSED
#define EVENT_ARGUMENTS location, time, position, context, attributes

#define HANDLE(record, handler) OTF2_EvtReaderCallbacks_Set##record##Callback(callbacks, handler)
void handle_regions(OTF2_EvtReaderCallbacks *callbacks);
void handle_threads(OTF2_EvtReaderCallbacks *callbacks);
void handle_communication(OTF2_EvtReaderCallbacks *callbacks);
void handle_one_sided(OTF2_EvtReaderCallbacks *callbacks);
void handle_exactly(OTF2_EvtReaderCallbacks *callbacks);

/* Writes an event of a trace that tarry exported, as its attributes amend it. */
void exact_write(struct transcoder *transcoder, struct event *event);

/* Leaves all that is open but the outermost `kept`. */
void close_regions(struct transcoder *transcoder, size_t kept);

/* The innermost region has got its lock, and the user's code runs in the rest of it. */
void begin_guarded_code(struct transcoder *transcoder);

/* As a region is about to be entered. Returns whether it is a team's, to be closed once left. */
bool open_team_or_task(struct transcoder *transcoder, place_id place, OTF2_RegionRef region);
void close_team(struct transcoder *transcoder, place_id region);

/* For each region of a rank that has devices. */
void devices_choose_base(struct transcoder *transcoder, OTF2_RegionRef region);
void devices_before_enter(struct transcoder *transcoder, place_id place, OTF2_RegionRef region);
void devices_after_enter(struct transcoder *transcoder);
void devices_before_leave(struct transcoder *transcoder);
void devices_after_leave(struct transcoder *transcoder, const struct open_region *region);

/* Returns false if the location is no queue, so that the access is no copy. */
bool devices_begin_copy(struct transcoder *transcoder, enum window_access access, uint64_t bytes);
void devices_end_copy(struct transcoder *transcoder);

static ALWAYS_INLINE place_id current_place(const struct transcoder *transcoder)
{
	size_t depth = transcoder->stack.count;
	return likely(depth) ? transcoder->stack.items[depth - 1].place : transcoder->base;
}

/* Writes an event that belongs in a call, and gives it one if none is open. */
void write_in_call(struct transcoder *transcoder, struct event *event);

static inline void note_flaw(struct transcoder *transcoder, enum flaw flaw)
{
	transcoder->location.flaws |= 1u << flaw;
}

/* Moves the clock to an event, and returns the transcoder that a handler's `context` is. */
static ALWAYS_INLINE struct transcoder *transcoder_at(void *context, OTF2_TimeStamp time)
{
	struct transcoder *transcoder = context;

	if (likely(time >= transcoder->now && time <= TAPE_TICKS_LIMIT))
		transcoder->now = time;
	else
		note_flaw(transcoder, FLAW_BAD_TIME);
	if (unlikely(!transcoder->location.events++))
		transcoder->location.first_ticks = transcoder->now;
	return transcoder;
}

/* The same, for records whose attributes may matter. */
static ALWAYS_INLINE struct transcoder *transcoder_with(void *context, OTF2_TimeStamp time,
							const OTF2_AttributeList *attributes)
{
	((struct transcoder *)context)->attributes = attributes;
	return transcoder_at(context, time);
}

struct peers look_up_peers(struct transcoder *transcoder, OTF2_CommRef reference);

static ALWAYS_INLINE const struct peers *peers_in(struct transcoder *transcoder,
						  OTF2_CommRef communicator)
{
	if (unlikely(transcoder->peers.communicator != communicator))
		transcoder->peers = look_up_peers(transcoder, communicator);
	return &transcoder->peers;
}

static ALWAYS_INLINE uint32_t world_rank(const struct peers *peers, uint32_t peer)
{
	if (unlikely(peer >= peers->count))
		return ANY_PEER;
	return peers->ranks ? peers->ranks[peer] : peer;
}
