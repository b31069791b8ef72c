/* Point-to-point messages. */
#include "runtime/mpi/objects.h"
#include "runtime/mpi/requests.h"
#include "runtime/mpi/shapes.h"
#include "runtime/mpi/status.h"

/* The receives that a probe has begun, by MPI_Message. */
static struct table matched_messages;

/* Returns false if nothing will be sent: to MPI_PROC_NULL, or because MPI will refuse. */
static ALWAYS_INLINE bool describe_send(struct call *call, const struct communicator *communicator,
					struct record_fields *fields)
{
	int peer = INTEGER(call, peer), tag = INTEGER(call, tag);
	int64_t count = COUNT(call, count);
	mpi_word type = HANDLE(call, type);

	if (unlikely(!communicator || (uint32_t)peer >= communicator->peer_count || tag < 0 ||
		     count < 0 || (count && handle_is_null(type, PREDEFINED_NULL_TYPE))))
		return false;
	if (unlikely(HAS(call, partitions)))
		count *= INTEGER(call, partitions);
	*fields = FIELDS(communicator->number, peer + 1u, tag + 1u, type_bytes(type, count),
			 call->function->variant);
	notice_message(call,
		       call->function->variant == SEND_SYNCHRONOUS ? OPERATION_SYNCHRONOUS_SEND
								   : OPERATION_SEND,
		       fields);
	return true;
}

static ALWAYS_INLINE bool describe_posting(struct call *call,
					   const struct communicator *communicator,
					   struct record_fields *fields)
{
	int source = INTEGER(call, source), tag = INTEGER(call, receive_tag);

	if (unlikely(!communicator || source == mpi.abi.no_process))
		return false;
	*fields =
		FIELDS(communicator->number, source < 0 ? 0 : source + 1u, tag < 0 ? 0 : tag + 1u);
	notice_message(call,
		       call->function->shape == shape_probe ? OPERATION_PROBE : OPERATION_RECEIVE,
		       fields);
	return true;
}

static ALWAYS_INLINE struct record_fields describe_arrival(uint32_t group, const int *status)
{
	struct envelope arrived = status_envelope(status);

	return FIELDS(group, arrived.peer, arrived.tag, arrived.bytes);
}

int shape_send(struct call *call)
{
	struct record_fields fields;

	if (unlikely(!describe_send(call, call_communicator(call), &fields)))
		return operation_run_unnumbered(call, REQUEST_SILENT);
	return operation_run(call, RECORD_SEND, RECORD_SEND_START, fields);
}

int shape_post_receive(struct call *call)
{
	struct record_fields fields;

	if (unlikely(!describe_posting(call, call_communicator(call), &fields)))
		return operation_run_unnumbered(call, REQUEST_SILENT);
	return operation_start(call, RECORD_RECEIVE_START, fields);
}

static ALWAYS_INLINE int receive(struct call *call, const struct communicator *communicator)
{
	struct record_fields posting;
	struct status_space space = { 0 };

	if (unlikely(!describe_posting(call, communicator, &posting)))
		return call_run(call);

	const int *status = status_demand(call, &space);
	int result = call_run(call);
	if (result_has_status(result)) {
		struct record_fields fields = describe_arrival(posting.value[0], status);
		fields.value[4] = (posting.value[1] ? 0 : WILDCARD_PEER) |
				  (posting.value[2] ? 0 : WILDCARD_TAG);
		record(call->thread, RECORD_RECEIVE, fields);
	}
	return result;
}

int shape_receive(struct call *call)
{
	return receive(call, call_communicator(call));
}

int shape_exchange(struct call *call)
{
	const struct communicator *communicator = call_communicator(call);
	struct record_fields fields;

	if (describe_send(call, communicator, &fields))
		record(call->thread, RECORD_SEND, fields);
	return receive(call, communicator);
}

/* The receiving half of an MPI_Isendrecv, as it was posted. */
struct exchange {
	struct entry entry;
	struct envelope posted;
	bool sends; /* then the request before it is the send */
};

static struct table exchanges;

static mpi_word exchange_key(struct request_state state)
{
	return (mpi_word)state.owner << 48 ^ state.number;
}

static uint64_t receive_capacity(const struct call *call)
{
	return HAS(call, receive_type)
		       ? type_bytes(HANDLE(call, receive_type), COUNT(call, receive_count))
		       : type_bytes(HANDLE(call, type), COUNT(call, count));
}

int shape_start_exchange(struct call *call)
{
	const struct communicator *communicator = call_communicator(call);
	struct record_fields send, posting;
	bool sends = describe_send(call, communicator, &send);
	bool receives = describe_posting(call, communicator, &posting);
	struct request_state state = { 0 };
	int result = call_run(call);

	if (result)
		return result;
	if (sends)
		state = request_start(call->thread, RECORD_SEND_START, send);
	if (receives) {
		state = request_start(call->thread, RECORD_RECEIVE_START, posting);
		state.kind = REQUEST_EXCHANGE;

		struct exchange *exchange =
			table_intern(&exchanges, exchange_key(state), sizeof *exchange);
		if (exchange) {
			exchange->posted = (struct envelope){ posting.value[1], posting.value[2],
							      receive_capacity(call) };
			exchange->sends = sends;
		}
	}
	request_track(call, &requests, POINTER(call, request), state);
	return result;
}

void exchange_record_end(struct call *call, struct request_state state, enum request_end how,
			 const int *status)
{
	struct exchange *exchange = table_take(&exchanges, exchange_key(state));

	if (!exchange) {
		call_lacks_memory(call);
		return;
	}
	if (exchange->sends)
		request_record_done(call->thread,
				    (struct request_state){ state.number - 1, state.owner }, how);
	if (how != REQUEST_COMPLETED)
		request_record_done(call->thread, state, how);
	else if (mpi.abi.exchange_has_status)
		request_record_received(call->thread, state, status_envelope(status));
	else if (exchange->posted.peer && exchange->posted.tag)
		request_record_received(call->thread, state, exchange->posted);
	else
		request_record_done(call->thread, state, REQUEST_FREED);
	free(exchange);
}

/* Kept apart, so that a probe which finds nothing does next to nothing. */
static __attribute__((noinline)) void record_probed(struct call *call, const int *status)
{
	const struct communicator *communicator = call_communicator(call);

	if (!communicator || INTEGER(call, source) == mpi.abi.no_process)
		return;
	call_show(call);

	struct record_fields fields = describe_arrival(communicator->number, status);
	record(call->thread, RECORD_PROBE, fields);
	if (HAS(call, message)) {
		fields.value[3] = 0;
		notice_message(call, OPERATION_RECEIVE, &fields);
		request_track(call, &matched_messages, POINTER(call, message),
			      request_start(call->thread, RECORD_RECEIVE_START, fields));
	}
}

int shape_probe(struct call *call)
{
	struct status_space space = { 0 };
	const int *status = status_demand(call, &space), *flag = POINTER(call, flag);

	if (!flag || unlikely(board.counts_channels))
		describe_posting(call, call_communicator(call), &(struct record_fields){ 0 });

	int result = call_run(call);
	if (!result && (!flag || *flag))
		record_probed(call, status);
	return result;
}

int shape_receive_matched(struct call *call)
{
	const void *message = POINTER(call, message);
	struct status_space space = { 0 };
	const int *status = HAS(call, status) ? status_demand(call, &space) : NULL;
	mpi_word handle = message ? handle_at(message, 0) : 0;
	int result = call_run(call);

	if (!result_has_status(result))
		return result;

	struct request_state state =
		request_end(call, &matched_messages, handle, message, FATE_COMPLETED);
	if (status)
		request_record_end(call, state, status);
	else
		request_track(call, &requests, POINTER(call, request), state);
	return result;
}
