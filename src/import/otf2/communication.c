/* Messages, collectives and file access. */
#include "import/otf2/exact.h"
#include "import/otf2/transcoder.h"

static uint32_t own_rank(const struct transcoder *transcoder)
{
	return transcoder->location.definition->rank;
}

static bool is_in_first_half(struct transcoder *transcoder, OTF2_CommRef communicator,
			     const struct group *group)
{
	uint64_t *half = map_slot(&transcoder->sides, communicator, 0);

	for (uint32_t i = 0; !*half; i++)
		if (i == group->first_half || group->ranks.items[i] == own_rank(transcoder))
			*half = i < group->first_half ? 1 : 2;
	return *half == 1;
}

struct peers look_up_peers(struct transcoder *transcoder, OTF2_CommRef reference)
{
	const struct trace *trace = transcoder->shared->trace;
	const struct communicator_definition *communicator =
		definition(&transcoder->shared->definitions->communicators, reference);

	if (!communicator || communicator->group == NO_GROUP)
		return (struct peers){ reference, NO_GROUP };

	group_id id = communicator->group + (communicator->is_self ? own_rank(transcoder) : 0);
	const struct group *group = &trace->groups.items[id];
	uint32_t half = group->first_half;
	if (communicator->world_peers)
		return (struct peers){ reference, id, trace->result->facts.rank_count };
	if (half && !is_in_first_half(transcoder, reference, group))
		return (struct peers){ reference, id, half, group->ranks.items };
	return (struct peers){ reference, id, group->ranks.count - half,
			       group->ranks.items + half };
}

/* In OTF2 a request may be 0; in events that means none. */
static ALWAYS_INLINE uint64_t request_id(uint64_t request)
{
	return request == UINT64_MAX ? request : request + 1;
}

static OTF2_CallbackCode write_message(struct transcoder *transcoder, enum event_kind kind,
				       uint32_t peer, OTF2_CommRef communicator, uint32_t tag,
				       uint64_t bytes, uint64_t request)
{
	const struct peers *peers = peers_in(transcoder, communicator);
	struct event event = { .kind = kind, .group = peers->group };

	event.message.peer = world_rank(peers, peer);
	event.message.tag = tag;
	event.message.bytes = bytes;
	event.message.request = request;
	if (unlikely(event.message.peer == ANY_PEER)) {
		note_flaw(transcoder, FLAW_UNKNOWN_PARTNER);
		if (kind != EVENT_RECEIVE || !request)
			return OTF2_CALLBACK_SUCCESS;
		event = (struct event){ .kind = EVENT_REQUEST_DROP, .role = REQUEST_FREED };
		event.message.request = request;
	}
	write_in_call(transcoder, &event);
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_send(EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef communicator,
				 uint32_t tag, uint64_t bytes)
{
	return write_message(transcoder_with(context, time, attributes), EVENT_SEND, peer,
			     communicator, tag, bytes, 0);
}

static OTF2_CallbackCode on_send_start(EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef communicator,
				       uint32_t tag, uint64_t bytes, uint64_t request)
{
	return write_message(transcoder_with(context, time, attributes), EVENT_SEND, peer,
			     communicator, tag, bytes, request_id(request));
}

static OTF2_CallbackCode on_receive(EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef communicator,
				    uint32_t tag, uint64_t bytes)
{
	return write_message(transcoder_with(context, time, attributes), EVENT_RECEIVE, peer,
			     communicator, tag, bytes, 0);
}

static OTF2_CallbackCode on_receive_done(EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef communicator,
					 uint32_t tag, uint64_t bytes, uint64_t request)
{
	return write_message(transcoder_with(context, time, attributes), EVENT_RECEIVE, peer,
			     communicator, tag, bytes, request_id(request));
}

static OTF2_CallbackCode write_request(struct transcoder *transcoder, enum event_kind kind,
				       uint8_t role, uint64_t request)
{
	struct event event = { .kind = kind, .role = role };

	event.message.peer = ANY_PEER;
	event.message.tag = ANY_TAG;
	event.message.request = request_id(request);
	write_in_call(transcoder, &event);
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_send_done(EVENT_PARAMETERS, uint64_t request)
{
	return write_request(transcoder_with(context, time, attributes), EVENT_SEND_DONE, 0,
			     request);
}

static OTF2_CallbackCode on_receive_post(EVENT_PARAMETERS, uint64_t request)
{
	return write_request(transcoder_with(context, time, attributes), EVENT_RECEIVE_POST, 0,
			     request);
}

static OTF2_CallbackCode on_cancel(EVENT_PARAMETERS, uint64_t request)
{
	return write_request(transcoder_with(context, time, attributes), EVENT_REQUEST_DROP,
			     REQUEST_CANCELLED, request);
}

enum collective_kind collective_kind_of(OTF2_CollectiveOp operation)
{
	switch (operation) {
	case OTF2_COLLECTIVE_OP_BARRIER:
		return COLLECTIVE_BARRIER;
	case OTF2_COLLECTIVE_OP_ALLGATHER:
	case OTF2_COLLECTIVE_OP_ALLGATHERV:
	case OTF2_COLLECTIVE_OP_ALLREDUCE:
	case OTF2_COLLECTIVE_OP_ALLTOALL:
	case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
	case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
		return COLLECTIVE_ALL_TO_ALL;
	case OTF2_COLLECTIVE_OP_ALLTOALLV:
	case OTF2_COLLECTIVE_OP_ALLTOALLW:
		return COLLECTIVE_ALL_TO_ALL_VARYING;
	case OTF2_COLLECTIVE_OP_BCAST:
	case OTF2_COLLECTIVE_OP_SCATTER:
	case OTF2_COLLECTIVE_OP_SCATTERV:
		return COLLECTIVE_ONE_TO_ALL;
	case OTF2_COLLECTIVE_OP_GATHER:
	case OTF2_COLLECTIVE_OP_GATHERV:
	case OTF2_COLLECTIVE_OP_REDUCE:
		return COLLECTIVE_ALL_TO_ONE;
	case OTF2_COLLECTIVE_OP_SCAN:
	case OTF2_COLLECTIVE_OP_EXSCAN:
		return COLLECTIVE_SCAN;
	default:
		return COLLECTIVE_MANAGEMENT;
	}
}

static OTF2_CallbackCode write_collective_begin(struct transcoder *transcoder, uint64_t request)
{
	struct event event = { .kind = EVENT_COLLECTIVE_BEGIN };

	event.collective.request = request;
	write_in_call(transcoder, &event);
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode write_collective_end(struct transcoder *transcoder,
					      OTF2_CollectiveOp operation,
					      OTF2_CommRef communicator, uint32_t root,
					      uint64_t sent, uint64_t received, uint64_t request)
{
	const struct peers *peers = peers_in(transcoder, communicator);
	struct event event = { .kind = EVENT_COLLECTIVE_END,
			       .role = collective_kind_of(operation),
			       .group = peers->group };

	event.collective.root =
		root == OTF2_COLLECTIVE_ROOT_SELF ? own_rank(transcoder) : world_rank(peers, root);
	event.collective.sent = sent;
	event.collective.received = received;
	event.collective.request = request;
	if (peers->group == NO_GROUP)
		note_flaw(transcoder, FLAW_UNKNOWN_PARTNER);
	else
		write_in_call(transcoder, &event);
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_collective_begin(EVENT_PARAMETERS)
{
	return write_collective_begin(transcoder_with(context, time, attributes), 0);
}

static OTF2_CallbackCode on_collective_start(EVENT_PARAMETERS, uint64_t request)
{
	return write_collective_begin(transcoder_with(context, time, attributes),
				      request_id(request));
}

static OTF2_CallbackCode on_collective_end(EVENT_PARAMETERS, OTF2_CollectiveOp operation,
					   OTF2_CommRef communicator, uint32_t root, uint64_t sent,
					   uint64_t received)
{
	return write_collective_end(transcoder_with(context, time, attributes), operation,
				    communicator, root, sent, received, 0);
}

static OTF2_CallbackCode on_collective_done(EVENT_PARAMETERS, OTF2_CollectiveOp operation,
					    OTF2_CommRef communicator, uint32_t root, uint64_t sent,
					    uint64_t received, uint64_t request)
{
	return write_collective_end(transcoder_with(context, time, attributes), operation,
				    communicator, root, sent, received, request_id(request));
}

static OTF2_CallbackCode on_file_begin(EVENT_PARAMETERS, OTF2_IoHandleRef handle,
				       OTF2_IoOperationMode mode, OTF2_IoOperationFlag flags UNUSED,
				       uint64_t wanted UNUSED, uint64_t operation)
{
	*map_slot(&transcoder_with(context, time, attributes)->file_operations, handle, operation) =
		mode;
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_file_done(EVENT_PARAMETERS, OTF2_IoHandleRef handle, uint64_t bytes,
				      uint64_t operation)
{
	struct transcoder *transcoder = transcoder_with(context, time, attributes);
	const uint64_t *mode = map_find(&transcoder->file_operations, handle, operation);
	struct event event = { .kind = EVENT_FILE_ACCESS };

	if (!mode)
		return OTF2_CALLBACK_SUCCESS;
	event.file.read = *mode == OTF2_IO_OPERATION_MODE_READ ? bytes : 0;
	event.file.written = *mode == OTF2_IO_OPERATION_MODE_WRITE ? bytes : 0;
	map_remove(&transcoder->file_operations, handle, operation);
	if (bytes <= INT64_MAX) /* else it failed */
		write_in_call(transcoder, &event);
	return OTF2_CALLBACK_SUCCESS;
}

void handle_communication(OTF2_EvtReaderCallbacks *callbacks)
{
	HANDLE(MpiSend, on_send);
	HANDLE(MpiIsend, on_send_start);
	HANDLE(MpiIsendComplete, on_send_done);
	HANDLE(MpiRecv, on_receive);
	HANDLE(MpiIrecvRequest, on_receive_post);
	HANDLE(MpiIrecv, on_receive_done);
	HANDLE(MpiRequestCancelled, on_cancel);
	HANDLE(MpiCollectiveBegin, on_collective_begin);
	HANDLE(MpiCollectiveEnd, on_collective_end);
	HANDLE(NonBlockingCollectiveRequest, on_collective_start);
	HANDLE(NonBlockingCollectiveComplete, on_collective_done);
	HANDLE(IoOperationBegin, on_file_begin);
	HANDLE(IoOperationComplete, on_file_done);
}
