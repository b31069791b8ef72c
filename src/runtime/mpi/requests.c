/* Starting, cancelling and freeing requests. completion.c waits for them. */
#include "runtime/mpi/requests.h"

#include "runtime/mpi/batch.h"
#include "runtime/mpi/shapes.h"

enum {
	CANDIDATE_LIMIT = 8
};

struct table requests;

/*
 * One handle can have several entries, for two reasons.
 *
 * Once MPI has released it, another thread may get it before we have removed ours. Such an entry
 * was born during this call.
 *
 * And all sends that finish at once may share one handle. The variable tells them apart unless the
 * program has copied it; then any will do, as they are all complete.
 */
struct entry **request_choose(const struct call *call, struct entry **newest, const void *variable)
{
	struct entry **link = newest, **chosen = NULL;
	mpi_word handle = (*newest)->key;

	for (int seen = 0; link && seen < CANDIDATE_LIMIT;
	     link = chain_find(&(*link)->next, handle)) {
		const struct request *request = (const struct request *)*link;

		if (request->born_ticks > call->notice.enter_ticks)
			continue;
		if (request->variable == variable)
			return link;
		if (!seen++)
			chosen = link;
	}
	return chosen ?: newest;
}

int operation_run_unnumbered(struct call *call, enum request_kind kind)
{
	int result = call_run(call);

	if (result || !HAS(call, request) || call_is(call, PERSISTENT))
		return result;

	struct request *request = request_track(call, &requests, POINTER(call, request),
						(struct request_state){ .kind = kind });
	/* A message to or from MPI_PROC_NULL is complete at once. */
	if (request && HAS(call, comm))
		request->notice.is_active = false;
	return result;
}

static void start_persistent(struct call *call, mpi_word handle)
{
	struct request *request = table_find(&requests, handle);

	if (!request || !request->start_kind)
		return;
	/* An earlier start that ended out of our sight. */
	if (unlikely(request->state.kind != REQUEST_SILENT))
		request_record_end(call, request->state, NULL);
	request->state = request_start(call->thread, request->start_kind, request->start_fields);
	request->notice.is_active = true;
	if (request->start_kind != RECORD_COLLECTIVE_START)
		notice_begin_message(&request->notice.operation, request->start_fields.value[3]);
}

/* MPI_Start may replace the handle, if the library still needs the old request. */
static void follow_handle(struct call *call, mpi_word old, mpi_word new)
{
	struct request *request = table_take(&requests, old);

	if (!request)
		return;
	request->entry.key = new;
	if (!table_insert(&requests, &request->entry)) {
		free(request);
		call_lacks_memory(call);
	}
}

int shape_start(struct call *call)
{
	scoped(batch_release) struct batch batch;

	if (!batch_open(&batch, call, POINTER(call, request)))
		return call_run(call);

	int result = call_run(call);
	for (int i = 0; !result && i < batch.count; i++) {
		mpi_word handle = handle_at(POINTER(call, request), i);

		if (unlikely(handle != batch.handles[i]))
			follow_handle(call, batch.handles[i], handle);
		start_persistent(call, handle);
	}
	return result;
}

/* Under the lock, since another thread may be waiting for the request. */
static void mark_for_cancelling(mpi_word handle)
{
	struct shard *shard = table_lock(&requests, handle);
	struct entry **link = shard_find(shard, handle);

	if (link)
		((struct request *)*link)->state.was_asked_to_cancel = true;
	shard_unlock(shard);
}

int shape_cancel(struct call *call)
{
	const void *variable = POINTER(call, request);

	board.counts_channels = false;
	if (variable)
		mark_for_cancelling(handle_at(variable, 0));
	return call_run(call);
}

int shape_request_free(struct call *call)
{
	const void *variable = POINTER(call, request);

	if (variable)
		request_record_end(
			call,
			request_end(call, &requests, handle_at(variable, 0), variable, FATE_FREED),
			NULL);
	return call_run(call);
}
