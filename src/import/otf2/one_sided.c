/* MPI's one-sided events. Those of other models are passed over, but for copies of devices. */
#include <string.h>

#include "import/otf2/transcoder.h"
#include "import/signature.h"

/* The window's group and who is in it; NO_GROUP unless it is MPI's. */
static struct peers window_peers(struct transcoder *transcoder, OTF2_RmaWinRef reference)
{
	const struct window_definition *window =
		definition(&transcoder->shared->definitions->windows, reference);

	if (!window || window->group == NO_GROUP)
		return (struct peers){ .group = NO_GROUP };
	struct peers peers = *peers_in(transcoder, window->communicator);
	if (!window->is_self)
		peers.group = window->group;
	return peers;
}

static OTF2_CallbackCode on_collective_end(EVENT_PARAMETERS, OTF2_CollectiveOp operation,
					   OTF2_RmaSyncLevel level UNUSED, OTF2_RmaWinRef window,
					   uint32_t root UNUSED, uint64_t sent UNUSED,
					   uint64_t received UNUSED)
{
	struct transcoder *transcoder = transcoder_at(context, time);
	struct event event = { .kind = EVENT_COLLECTIVE_END,
			       .group = window_peers(transcoder, window).group };

	switch (operation) {
	case OTF2_COLLECTIVE_OP_CREATE_HANDLE:
	case OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE:
		event.role = COLLECTIVE_WINDOW_CREATE;
		break;
	case OTF2_COLLECTIVE_OP_DESTROY_HANDLE:
	case OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE:
		event.role = COLLECTIVE_WINDOW_FREE;
		break;
	case OTF2_COLLECTIVE_OP_BARRIER:
		event.role = COLLECTIVE_WINDOW_FENCE;
		break;
	default:
		event.role = COLLECTIVE_MANAGEMENT;
	}
	event.collective.root = NO_ROOT;
	if (event.group != NO_GROUP)
		write_in_call(transcoder, &event);
	return OTF2_CALLBACK_SUCCESS;
}

static const struct region_definition *open_region(const struct transcoder *transcoder)
{
	size_t depth = transcoder->stack.count;

	return depth ? definition(&transcoder->shared->definitions->regions,
				  transcoder->stack.items[depth - 1].reference)
		     : NULL;
}

static const char *open_call(const struct transcoder *transcoder)
{
	const struct region_definition *region = open_region(transcoder);
	return region ? definitions_text(transcoder->shared->definitions, region->name) : "";
}

static OTF2_CallbackCode on_collective_begin(EVENT_PARAMETERS)
{
	struct transcoder *transcoder = transcoder_at(context, time);
	const struct region_definition *region = open_region(transcoder);

	if (region && region->paradigm == OTF2_PARADIGM_MPI)
		write_in_call(transcoder, &(struct event){ .kind = EVENT_COLLECTIVE_BEGIN });
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode write_access(struct transcoder *transcoder, enum window_access access,
				      OTF2_RmaWinRef window, uint32_t target, uint64_t bytes)
{
	struct peers peers = window_peers(transcoder, window);
	struct event event = { .kind = EVENT_WINDOW_ACCESS, .role = access, .group = peers.group };

	if (devices_begin_copy(transcoder, access, bytes))
		return OTF2_CALLBACK_SUCCESS;
	event.message.peer = world_rank(&peers, target);
	event.message.bytes = bytes;
	if (event.message.peer != ANY_PEER)
		write_in_call(transcoder, &event);
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_put(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
				uint64_t bytes, uint64_t operation UNUSED)
{
	return write_access(transcoder_at(context, time), ACCESS_PUT, window, target, bytes);
}

static OTF2_CallbackCode on_get(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
				uint64_t bytes, uint64_t operation UNUSED)
{
	return write_access(transcoder_at(context, time), ACCESS_GET, window, target, bytes);
}

static OTF2_CallbackCode on_atomic(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
				   OTF2_RmaAtomicType type UNUSED, uint64_t sent, uint64_t received,
				   uint64_t operation UNUSED)
{
	struct transcoder *transcoder = transcoder_at(context, time);

	if (received)
		write_access(transcoder, ACCESS_GET, window, target, received);
	if (sent || !received)
		write_access(transcoder, ACCESS_PUT, window, target, sent);
	return OTF2_CALLBACK_SUCCESS;
}

/* Several records in one call may tell of one step, as a lock's request and its grant do. */
static OTF2_CallbackCode write_epoch(struct transcoder *transcoder, enum window_epoch step,
				     OTF2_RmaWinRef window, uint32_t target, group_id partners)
{
	struct peers peers = window_peers(transcoder, window);
	struct event event = { .kind = EVENT_WINDOW_EPOCH, .role = step, .group = peers.group };
	uint64_t identity = hash_mix(hash_mix(hash_mix(1, transcoder->location.calls), step),
				     map_pair(window, target));

	event.epoch.target = world_rank(&peers, target);
	event.epoch.partners = partners;
	if (peers.group != NO_GROUP && identity != transcoder->latest_epoch)
		write_in_call(transcoder, &event);
	transcoder->latest_epoch = identity;
	return OTF2_CALLBACK_SUCCESS;
}

/* The record is the same for all four steps of an epoch; only the call tells which it is. */
static OTF2_CallbackCode on_group_sync(EVENT_PARAMETERS, OTF2_RmaSyncLevel level,
				       OTF2_RmaWinRef window, OTF2_GroupRef reference)
{
	static const struct {
		const char *call;
		enum window_epoch step;
	} steps[] = {
		{ "MPI_Win_post", EPOCH_POST },		{ "MPI_Win_start", EPOCH_START },
		{ "MPI_Win_complete", EPOCH_COMPLETE }, { "MPI_Win_wait", EPOCH_WAIT },
		{ "MPI_Win_test", EPOCH_WAIT },
	};
	struct transcoder *transcoder = transcoder_at(context, time);
	const struct group_definition *partners =
		definition(&transcoder->shared->definitions->groups, reference);
	const char *call = open_call(transcoder);

	if (strcmp(call, "MPI_Win_test") == 0 && level == OTF2_RMA_SYNC_LEVEL_NONE)
		return OTF2_CALLBACK_SUCCESS; /* it found the epoch still open */
	for (size_t i = 0; i < COUNT_OF(steps); i++)
		if (strcmp(call, steps[i].call) == 0)
			write_epoch(transcoder, steps[i].step, window, ANY_PEER,
				    partners ? partners->as_partners : NO_GROUP);
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_lock(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
				 uint64_t lock UNUSED, OTF2_LockType type)
{
	return write_epoch(transcoder_at(context, time),
			   type == OTF2_LOCK_EXCLUSIVE ? EPOCH_LOCK_EXCLUSIVE : EPOCH_LOCK_SHARED,
			   window, target, NO_GROUP);
}

static OTF2_CallbackCode on_unlock(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
				   uint64_t lock UNUSED)
{
	return write_epoch(transcoder_at(context, time), EPOCH_UNLOCK, window, target, NO_GROUP);
}

static OTF2_CallbackCode on_remote_completion(EVENT_PARAMETERS, OTF2_RmaWinRef window,
					      uint64_t operation UNUSED)
{
	struct transcoder *transcoder = transcoder_at(context, time);

	if (!starts_with(open_call(transcoder), "MPI_Win_flush"))
		return OTF2_CALLBACK_SUCCESS;
	return write_epoch(transcoder, EPOCH_FLUSH, window, ANY_PEER, NO_GROUP);
}

static OTF2_CallbackCode on_completion(EVENT_PARAMETERS, OTF2_RmaWinRef window UNUSED,
				       uint64_t operation UNUSED)
{
	devices_end_copy(transcoder_at(context, time));
	return OTF2_CALLBACK_SUCCESS;
}

void handle_one_sided(OTF2_EvtReaderCallbacks *callbacks)
{
	HANDLE(RmaCollectiveBegin, on_collective_begin);
	HANDLE(RmaCollectiveEnd, on_collective_end);
	HANDLE(RmaPut, on_put);
	HANDLE(RmaGet, on_get);
	HANDLE(RmaAtomic, on_atomic);
	HANDLE(RmaGroupSync, on_group_sync);
	HANDLE(RmaRequestLock, on_lock);
	HANDLE(RmaAcquireLock, on_lock);
	HANDLE(RmaReleaseLock, on_unlock);
	HANDLE(RmaOpCompleteBlocking, on_completion);
	HANDLE(RmaOpCompleteNonBlocking, on_completion);
	HANDLE(RmaOpCompleteRemote, on_remote_completion);
}
