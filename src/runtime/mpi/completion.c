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

	enum request_end how = status ? REQUEST_COMPLETED : REQUEST_FREED;
	if (unlikely(state.was_asked_to_cancel) && status && status_is_cancelled(status))
		how = REQUEST_CANCELLED;
	if (state.kind == REQUEST_RECEIVE && likely(how == REQUEST_COMPLETED))
		request_record_received(call->thread, state, status_envelope(status));
	else if (likely(state.kind == REQUEST_PLAIN || state.kind == REQUEST_RECEIVE))
		request_record_done(call->thread, state, how);
	else if (state.kind == REQUEST_EXCHANGE)
		exchange_record_end(call, state, how, status);
	else
		file_record_end(call, state, how, status);
}

void request_record_end(struct call *call, struct request_state state, const int *status)
{
	record_end(call, state, status);
}

/* Ends the request at `index`. `status` is NULL if it has failed. */
static ALWAYS_INLINE void complete(struct call *call, const struct batch *batch, int index,
				   const int *status, enum request_fate fate)
{
	if (unlikely((unsigned)index >= (unsigned)batch->count) ||
	    batch->handles[index] == predefined(PREDEFINED_NULL_REQUEST))
		return;

	const void *variable = (const void *)(ARGUMENT(call, request) + index * handle_size());
	record_end(call, request_end(call, &requests, batch->handles[index], variable, fate),
		   status);
}

static ALWAYS_INLINE const int *status_at(const struct call *call, int position)
{
	return (const int *)POINTER(call, status) + (size_t)position * mpi.abi.status_ints;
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

/* Where the call has put the status of the request at `index`, or -1. */
static int position_of(const struct call *call, int index)
{
	const int *indices = POINTER(call, index), *done_count = POINTER(call, done_count);

	if (!indices)
		return index;
	for (int position = 0; position < (done_count ? *done_count : 1); position++)
		if (indices[position] == index)
			return position;
	return -1;
}

/* The status of the request at `index` if that got through although the call failed, or NULL. */
static const int *status_despite_error(const struct call *call, int result, int index)
{
	bool has_own_errors = error_class(result) == mpi.abi.error_in_status;
	int position = has_own_errors || result_has_status(result) ? position_of(call, index) : -1;

	if (position < 0)
		return NULL;
	const int *status = status_at(call, position);
	return !has_own_errors || result_has_status(status_error(status)) ? status : NULL;
}

/* A request whose handle has changed is gone, even a persistent one. The rest may be pending. */
static void complete_despite_error(struct call *call, const struct batch *batch, int result)
{
	for (int i = 0; HAS(call, request) && i < batch->count; i++) {
		const int *status = status_despite_error(call, result, i);
		bool is_gone = handle_at(POINTER(call, request), i) != batch->handles[i];
		if (status || is_gone)
			complete(call, batch, i, status,
				 is_gone ? FATE_FREED : call->function->variant);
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
		complete_despite_error(call, &batch, result);
		return result;
	}
	const int *indices = POINTER(call, index);
	for (int i = 0, count = complete_count(call, &batch); i < count; i++)
		complete(call, &batch, indices ? indices[i] : i, status_at(call, i),
			 call->function->variant);
	return result;
}
