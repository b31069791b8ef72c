/* Messages, collectives and windows. OTF2 names a peer by its place in the communicator. */
#include <string.h>

#include "export/otf2/events.h"
#include "import/signature.h"

#define NO_PLACE OTF2_UNDEFINED_UINT32

/* An operation comes after those whose names start with its own. */
static const struct {
	const char *name;
	OTF2_CollectiveOp operation;
} operations[] = {
	{ "barrier", OTF2_COLLECTIVE_OP_BARRIER },
	{ "bcast", OTF2_COLLECTIVE_OP_BCAST },
	{ "allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE },
	{ "allgatherv", OTF2_COLLECTIVE_OP_ALLGATHERV },
	{ "allgather", OTF2_COLLECTIVE_OP_ALLGATHER },
	{ "alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV },
	{ "alltoallw", OTF2_COLLECTIVE_OP_ALLTOALLW },
	{ "alltoall", OTF2_COLLECTIVE_OP_ALLTOALL },
	{ "reduce_scatter_block", OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK },
	{ "reduce_scatter", OTF2_COLLECTIVE_OP_REDUCE_SCATTER },
	{ "reduce", OTF2_COLLECTIVE_OP_REDUCE },
	{ "gatherv", OTF2_COLLECTIVE_OP_GATHERV },
	{ "gather", OTF2_COLLECTIVE_OP_GATHER },
	{ "scatterv", OTF2_COLLECTIVE_OP_SCATTERV },
	{ "scatter", OTF2_COLLECTIVE_OP_SCATTER },
	{ "scan", OTF2_COLLECTIVE_OP_SCAN },
	{ "exscan", OTF2_COLLECTIVE_OP_EXSCAN },
	{ "comm_free", OTF2_COLLECTIVE_OP_DESTROY_HANDLE },
	{ "", OTF2_COLLECTIVE_OP_CREATE_HANDLE },
};

/* Of the innermost call, without "MPI_". */
static const char *open_call(const struct recorder *recorder)
{
	const node_path *entered = &recorder->entered;
	const char *name =
		entered->count ? node_name(recorder->tree, entered->items[entered->count - 1]) : "";

	return starts_with(name, "MPI_") ? name + strlen("MPI_") : name;
}

/* The first that the name starts with or, if that is of another kind, the first of the kind. */
static OTF2_CollectiveOp operation_of(const char *call, enum collective_kind kind)
{
	size_t row = 0;

	call += *call == 'I';
	while (strncasecmp(call, operations[row].name, strlen(operations[row].name)) != 0)
		row++;
	if (collective_kind_of(operations[row].operation) != kind)
		for (row = 0; *operations[row].name &&
			      collective_kind_of(operations[row].operation) != kind;)
			row++;
	return operations[row].operation;
}

static const struct group *group_of(const struct recorder *recorder, group_id id)
{
	const struct trace *trace = recorder->archive->trace;

	return id < trace->groups.count && trace->groups.items[id].ranks.count
		       ? &trace->groups.items[id]
		       : NULL;
}

static uint32_t position_in(struct recorder *recorder, group_id id, uint32_t rank)
{
	const struct group *group = group_of(recorder, id);

	if (!group)
		return NO_PLACE;
	if (rank < group->ranks.count && group->ranks.items[rank] == rank)
		return rank;
	if (!map_find(&recorder->positions, id, group->ranks.items[0]))
		vector_each(member, &group->ranks)
			*map_slot(&recorder->positions, id, *member) = member - group->ranks.items;

	const uint64_t *position = map_find(&recorder->positions, id, rank);
	return position ? *position : NO_PLACE;
}

/* In an intercommunicator, a peer is in the other half. */
static uint32_t place_of(struct recorder *recorder, group_id id, uint32_t rank)
{
	uint32_t position = position_in(recorder, id, rank);
	uint32_t half = position == NO_PLACE ? 0 : group_of(recorder, id)->first_half;

	if (!half)
		return position;
	if ((position < half) == (position_in(recorder, id, recorder->rank) < half))
		return NO_PLACE;
	return position < half ? position : position - half;
}

/* Requests are written less 1, because OTF2 allows one that is 0. */
static bool record_message(struct recorder *recorder, const struct event *event)
{
	uint32_t peer = place_of(recorder, event->group, event->message.peer),
		 tag = event->message.tag;
	uint64_t bytes = event->message.bytes, request = event->message.request;
	bool sends = event->kind == EVENT_SEND;

	if (peer == NO_PLACE)
		return false;
	if (sends && event->role) {
		struct event implied = *event;
		implied.role = SEND_STANDARD;
		note_differences(recorder, event, implied);
	}
	if (sends && request)
		RECORD(MpiIsend, peer, event->group, tag, bytes, request - 1);
	else if (sends)
		RECORD(MpiSend, peer, event->group, tag, bytes);
	else if (request)
		RECORD(MpiIrecv, peer, event->group, tag, bytes, request - 1);
	else
		RECORD(MpiRecv, peer, event->group, tag, bytes);
	return true;
}

static bool record_request(struct recorder *recorder, const struct event *event)
{
	uint64_t request = event->message.request;

	if (!request || (event->kind == EVENT_REQUEST_DROP && event->role != REQUEST_CANCELLED))
		return false;
	if (event->kind == EVENT_SEND_DONE) {
		RECORD(MpiIsendComplete, request - 1);
	} else if (event->kind == EVENT_REQUEST_DROP) {
		RECORD(MpiRequestCancelled, request - 1);
	} else {
		/* A receive that never completes still takes a message, if it says which. */
		if (event->message.peer != ANY_PEER && event->message.tag != ANY_TAG)
			note_differences(
				recorder, event,
				(struct event){ 0, EVENT_RECEIVE_POST, event->role,
						.message = { ANY_PEER, ANY_TAG,
							     event->message.bytes, request } });
		RECORD(MpiIrecvRequest, request - 1);
	}
	return true;
}

/* OTF2 has no operations among neighbours. */
static bool record_collective_begin(struct recorder *recorder, const struct event *event)
{
	const char *call = open_call(recorder);
	uint64_t request = event->collective.request;

	if (strstr(call, "eighbor_"))
		return false;
	if (starts_with(call, "Win_")) {
		RECORD(RmaCollectiveBegin);
		return false;
	}
	if (!request) {
		RECORD(MpiCollectiveBegin);
		return true;
	}
	*map_slot(&recorder->operations, 0, request) = (uintptr_t)call;
	RECORD(NonBlockingCollectiveRequest, request - 1);
	return true;
}

static OTF2_RmaWinRef window_of(struct recorder *recorder, group_id group)
{
	OTF2_RmaWinRef window = number_of(&recorder->window_ids, group, 0);

	if (window == recorder->archive->windows.count)
		vector_push(&recorder->archive->windows, group);
	return window;
}

static bool echo_window_collective(struct recorder *recorder, const struct event *event)
{
	bool fence = event->role == COLLECTIVE_WINDOW_FENCE;
	OTF2_CollectiveOp operation =
		fence					  ? OTF2_COLLECTIVE_OP_BARRIER
		: event->role == COLLECTIVE_WINDOW_CREATE ? OTF2_COLLECTIVE_OP_CREATE_HANDLE
		: event->role == COLLECTIVE_WINDOW_FREE	  ? OTF2_COLLECTIVE_OP_DESTROY_HANDLE
							  : OTF2_COLLECTIVE_OP_ALLOCATE;

	RECORD(RmaCollectiveEnd, operation,
	       OTF2_RMA_SYNC_LEVEL_PROCESS | (fence ? OTF2_RMA_SYNC_LEVEL_MEMORY : 0),
	       window_of(recorder, event->group), OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
	return false;
}

static bool record_collective_end(struct recorder *recorder, const struct event *event)
{
	uint64_t request = event->collective.request;
	const uint64_t *started = request ? map_find(&recorder->operations, 0, request) : NULL;
	const char *call = started ? (const char *)(uintptr_t)*started : open_call(recorder);
	const struct group *group = group_of(recorder, event->group);
	struct event implied = *event;

	if (started)
		map_remove(&recorder->operations, 0, request);
	if (!group || event->role == COLLECTIVE_NEIGHBOURS)
		return false;
	if (starts_with(call, "Win_"))
		return echo_window_collective(recorder, event);

	OTF2_CollectiveOp operation = operation_of(call, event->role);
	uint32_t root = place_of(recorder, event->group, event->collective.root);
	if (root == NO_PLACE && group->first_half && event->collective.root != NO_ROOT)
		root = event->collective.root == recorder->rank ? OTF2_COLLECTIVE_ROOT_SELF
								: OTF2_COLLECTIVE_ROOT_THIS_GROUP;
	if (root == NO_PLACE || root == OTF2_COLLECTIVE_ROOT_THIS_GROUP)
		implied.collective.root = NO_ROOT;
	implied.role = collective_kind_of(operation);
	note_differences(recorder, event, implied);
	if (request)
		RECORD(NonBlockingCollectiveComplete, operation, event->group, root,
		       event->collective.sent, event->collective.received, request - 1);
	else
		RECORD(MpiCollectiveEnd, operation, event->group, root, event->collective.sent,
		       event->collective.received);
	return true;
}

static void echo_access(struct recorder *recorder, const struct event *event)
{
	uint32_t target = place_of(recorder, event->group, event->message.peer);

	if (target == NO_PLACE)
		return;
	OTF2_RmaWinRef window = window_of(recorder, event->group);
	if (event->role == ACCESS_PUT)
		RECORD(RmaPut, window, target, event->message.bytes, 0);
	else
		RECORD(RmaGet, window, target, event->message.bytes, 0);
	RECORD(RmaOpCompleteBlocking, window, 0);
}

static void echo_epoch(struct recorder *recorder, const struct event *event)
{
	if (!group_of(recorder, event->group))
		return;
	OTF2_RmaWinRef window = window_of(recorder, event->group);
	uint32_t target = place_of(recorder, event->group, event->epoch.target);

	if (event->role == EPOCH_FLUSH)
		RECORD(RmaOpCompleteRemote, window, 0);
	else if (event->role == EPOCH_UNLOCK)
		RECORD(RmaReleaseLock, window, target, 0);
	else if (event->role == EPOCH_LOCK_SHARED || event->role == EPOCH_LOCK_EXCLUSIVE)
		RECORD(RmaRequestLock, window, target, 0,
		       event->role == EPOCH_LOCK_SHARED ? OTF2_LOCK_SHARED : OTF2_LOCK_EXCLUSIVE);
	else
		RECORD(RmaGroupSync,
		       event->role == EPOCH_POST || event->role == EPOCH_START
			       ? OTF2_RMA_SYNC_LEVEL_NONE
			       : OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY,
		       window,
		       group_of(recorder, event->epoch.partners)
			       ? group_reference(event->epoch.partners)
			       : OTF2_UNDEFINED_GROUP);
}

/* Returns false if no record stands for the event. */
static bool record_in_own_form(struct recorder *recorder, const struct event *event)
{
	switch (event->kind) {
	case EVENT_SEND:
	case EVENT_RECEIVE:
		return record_message(recorder, event);
	case EVENT_SEND_DONE:
	case EVENT_RECEIVE_POST:
	case EVENT_REQUEST_DROP:
		return record_request(recorder, event);
	case EVENT_COLLECTIVE_BEGIN:
		return record_collective_begin(recorder, event);
	case EVENT_COLLECTIVE_END:
		return record_collective_end(recorder, event);
	case EVENT_WINDOW_ACCESS:
		echo_access(recorder, event);
		return false;
	case EVENT_WINDOW_EPOCH:
		echo_epoch(recorder, event);
		return false;
	default:
		return false;
	}
}

void record_communication(struct recorder *recorder, const struct event *event)
{
	if (!record_in_own_form(recorder, event))
		record_as_parameter(recorder, event);
}
