/* The requests that are in flight, and the messages that a probe has matched. */
#pragma once

#include <stdlib.h>

#include "runtime/mpi/notices.h"
#include "runtime/mpi/status.h"
#include "runtime/mpi/table.h"

/* What the end of a request says. */
enum request_kind {
	REQUEST_SILENT, /* nothing: it is inactive, or had no partner */
	REQUEST_PLAIN,
	REQUEST_RECEIVE,
	REQUEST_EXCHANGE, /* of MPI_Isendrecv */
	REQUEST_READ,
	REQUEST_WRITE,
};

struct request_state {
	uint64_t number; /* in the stream of... */
	uint32_t owner;	 /* ...this thread */
	uint8_t kind;	 /* enum request_kind */
	/* Only then is its status asked: that of another request may hold a stale answer. */
	bool was_asked_to_cancel;
};

struct request {
	struct entry entry;
	struct request_state state;
	uint64_t born_ticks;
	const void *variable; /* where the program received the handle */
	struct request_notice notice;

	/* What each start of a persistent request records; 0 in any other. */
	enum record_kind start_kind;
	struct record_fields start_fields;
};

extern struct table requests __attribute__((visibility("hidden")));

/* Writes a record that starts a request, and returns the state that its end needs. */
static ALWAYS_INLINE struct request_state
request_start(struct thread *thread, enum record_kind kind, struct record_fields fields)
{
	record(thread, kind, fields);
	return (struct request_state){ request_started(thread), thread->number,
				       kind == RECORD_RECEIVE_START ? REQUEST_RECEIVE
								    : REQUEST_PLAIN };
}

/*
 * Remembers the handle that the call has stored in `variable`. The entry is the caller's to fill
 * in further until the call returns. NULL if there is no memory.
 */
static ALWAYS_INLINE struct request *request_track(struct call *call, struct table *table,
						   const void *variable, struct request_state state)
{
	mpi_word handle = handle_at(variable, 0);
	struct shard *shard = table_lock(table, handle);
	struct request *request = (struct request *)shard->spare;

	if (likely(request))
		shard->spare = request->entry.next;
	else
		request = malloc(sizeof *request);
	if (likely(request)) {
		request->entry.key = handle;
		request->state = state;
		request->born_ticks = call->leave_ticks;
		request->variable = variable;
		request->start_kind = 0;
		request->notice.operation.kind = OPERATION_OPAQUE;
		request->notice.is_active = !call_is(call, PERSISTENT);
		if (unlikely(!shard_insert(shard, &request->entry)))
			free(take(&request));
	}
	shard_unlock(shard);
	if (unlikely(!request))
		call_lacks_memory(call);
	return request;
}

/* Runs a call whose request, if it has one, ends as `kind` and needs no record to start it. */
int operation_run_unnumbered(struct call *call, enum request_kind kind);

/* Runs a call that starts what `fields` describe or, if it is persistent, prepares to. */
static ALWAYS_INLINE int operation_start(struct call *call, enum record_kind start_kind,
					 struct record_fields fields)
{
	int result = call_run(call);
	if (unlikely(result))
		return result;

	struct request_state state = { 0 };
	if (likely(!call_is(call, PERSISTENT)))
		state = request_start(call->thread, start_kind, fields);
	struct request *request = request_track(call, &requests, POINTER(call, request), state);
	const struct operation *operation =
		&call->notice.operations[start_kind == RECORD_RECEIVE_START];
	if (likely(request && operation->kind))
		request->notice.operation = *operation;
	if (unlikely(call_is(call, PERSISTENT)) && request) {
		request->start_kind = start_kind;
		request->start_fields = fields;
	}
	return result;
}

/* Runs any form of an operation. A blocking one is recorded first, in case it never returns. */
static ALWAYS_INLINE int operation_run(struct call *call, enum record_kind blocking_kind,
				       enum record_kind start_kind, struct record_fields fields)
{
	if (HAS(call, request))
		return operation_start(call, start_kind, fields);
	record(call->thread, blocking_kind, fields);
	return call_run(call);
}

enum request_fate {
	FATE_COMPLETED, /* the handle is gone, unless it is persistent */
	FATE_OBSERVED,	/* it is known to be complete, but the handle stays */
	FATE_FREED
};

struct entry **request_choose(const struct call *call, struct entry **newest, const void *variable);

/* Ends the request that `variable` held when the call began. It is silent if there is none. */
static ALWAYS_INLINE struct request_state request_end(const struct call *call, struct table *table,
						      mpi_word handle, const void *variable,
						      enum request_fate fate)
{
	struct shard *shard = table_lock(table, handle);
	struct entry **link = shard_find(shard, handle);
	struct request_state state = { 0 };

	if (likely(link)) {
		struct request *request = (struct request *)*link;

		if (unlikely(request->variable != variable ||
			     request->born_ticks > call->notice.enter_ticks))
			request = (struct request *)*(link = request_choose(call, link, variable));
		state = request->state;
		request->state.kind = REQUEST_SILENT;
		request->notice.is_active = false;
		if (fate == FATE_FREED || (fate == FATE_COMPLETED && !request->start_kind)) {
			shard_remove(shard, link)->next = shard->spare;
			shard->spare = &request->entry;
		}
	}
	shard_unlock(shard);
	return state;
}

/* The fields `age` and `owner` of a record that ends a request. */
static ALWAYS_INLINE struct record_fields request_reference(const struct thread *thread,
							    struct request_state state)
{
	if (likely(state.owner == thread->number))
		return FIELDS(thread->latest_request - state.number);
	return FIELDS(state.number, state.owner + UINT64_C(1));
}

static ALWAYS_INLINE void request_record_done(struct thread *thread, struct request_state state,
					      enum request_end how)
{
	struct record_fields fields = request_reference(thread, state);

	fields.value[2] = how;
	record(thread, RECORD_REQUEST_DONE, fields);
}

static ALWAYS_INLINE void request_record_received(struct thread *thread, struct request_state state,
						  struct envelope arrived)
{
	struct record_fields fields = request_reference(thread, state);

	record(thread, RECORD_RECEIVE_DONE,
	       FIELDS(fields.value[0], fields.value[1], arrived.peer, arrived.tag, arrived.bytes));
}

/* Records the end of a request. `status` is NULL if it was freed before that. */
void request_record_end(struct call *call, struct request_state state, const int *status);
