/* Waiting for requests and testing them. */
#include "runtime/mpi/batch.h"
#include "runtime/mpi/requests.h"
#include "runtime/mpi/shapes.h"

static ALWAYS_INLINE void record_end(struct call *call, struct request_state state,
				     const int *status)
{
	if (state.kind == REQUEST_SILENT)
		return;
	call_show(call);

	enum request_end how = !status			     ? REQUEST_FREED
			       : status_is_cancelled(status) ? REQUEST_CANCELLED
							     : REQUEST_COMPLETED;
	if (state.kind == REQUEST_RECEIVE && likely(how == REQUEST_COMPLETED))
		request_record_received(call->thread, state, status_envelope(status));
	else if (likely(state.kind == REQUEST_PLAIN || state.kind == REQUEST_RECEIVE))
		request_record_done(call->thread, state, how);
	else if (state.kind == REQUEST_EXCHANGE)
		exchange_record_end(call, state, how, status);
	else if (how == REQUEST_COMPLETED)
		file_record_access(call, state.kind, status);
}

void request_record_end(struct call *call, struct request_state state, const int *status)
{
	record_end(call, state, status);
}

/* The request at `index` is complete, and has the status at `position`. */
static ALWAYS_INLINE void complete(struct call *call, const struct batch *batch, int index,
				   int position)
{
	if (unlikely((unsigned)index >= (unsigned)batch->count) ||
	    batch->handles[index] == predefined(PREDEFINED_NULL_REQUEST))
		return;

	size_t handle_size =
		mpi.abi.handle_mask == UINT32_MAX ? sizeof(uint32_t) : sizeof(mpi_word);
	const void *variable = (const void *)(ARGUMENT(call, request) + index * handle_size);
	const int *statuses = POINTER(call, status);
	record_end(call,
		   request_end(call, &requests, batch->handles[index], variable,
			       call->function->variant),
		   statuses + (size_t)position * mpi.abi.status_ints);
}

/* How many requests the call says are complete. */
static ALWAYS_INLINE int complete_count(const struct call *call, const struct batch *batch)
{
	const int *flag = POINTER(call, flag), *done_count = POINTER(call, done_count);

	if (done_count)
		return *done_count;
	if (flag && !*flag)
		return 0;
	return HAS(call, index) ? 1 : batch->count;
}

/* After an error, only a handle that has become null shows that its request is over. */
static void complete_despite_error(struct call *call, const struct batch *batch)
{
	const int *indices = POINTER(call, index), *done_count = POINTER(call, done_count);
	int position = 0;

	for (int i = 0; HAS(call, request) && i < batch->count; i++) {
		if (handle_at(POINTER(call, request), i) == batch->handles[i])
			continue;
		if (!indices)
			position = i;
		else if (done_count)
			for (position = 0; position < *done_count - 1 && indices[position] != i;)
				position++;
		complete(call, batch, i, position);
	}
}

int shape_complete(struct call *call)
{
	scoped(batch_release) struct batch batch;

	if (!batch_open(&batch, call,
			HAS(call, handle) ? &ARGUMENT(call, handle) : POINTER(call, request)))
		return call_run(call);
	status_demand(call, batch.statuses);
	call->notice.handles = batch.handles;
	call->notice.handle_count = batch.count;
	call->notice.needs_only_one = HAS(call, index);

	int result = call_run(call);
	if (unlikely(result)) {
		complete_despite_error(call, &batch);
		return result;
	}
	const int *indices = POINTER(call, index);
	for (int i = 0, count = complete_count(call, &batch); i < count; i++)
		complete(call, &batch, indices ? indices[i] : i, i);
	return result;
}
