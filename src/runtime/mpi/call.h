/*
 * One intercepted call.
 *
 * Each row of functions.def names a shape, which holds all that is particular to a family of
 * functions. It is entered with the thread claimed, calls call_run() once, and writes its records
 * before and after that.
 */
#pragma once

#include "format/notices.h"
#include "runtime/core/calls.h"
#include "runtime/mpi/library.h"

enum {
	ARGUMENT_LIMIT = 13,
	REGISTER_ARGUMENTS = 6,
};

/*
 * The position of each argument that matters, from 1; 0 if a function has no such argument. Where
 * there are two sides, the plain names are those of the sending one.
 */
struct places {
	uint8_t _; /* any other */
	uint8_t buffer, count, counts, type, types, partitions;
	uint8_t receive_buffer, receive_count, receive_counts, receive_type, receive_types;
	uint8_t peer, tag, source, receive_tag, root, op, lock_type, label;
	uint8_t comm, window, group, message, new_handle;
	uint8_t file; /* only where the call is collective on it */
	uint8_t request, handle, flag, index, done_count, status;
	uint8_t freed;
};

enum function_trait {
	LARGE_COUNTS = 1, /* counts have 64 bits */
	PERSISTENT = 2,	  /* only prepares what MPI_Start will do */
	POLLS = 4,	  /* leaves no ENTER unless the shape calls call_show() */
	FREES = 8,	  /* frees an object; `variant` is an enum object_kind */
};

struct call;

struct function {
	struct path_name name;
	int (*shape)(struct call *call); /* NULL if the function is not recorded */
	struct places place;
	uint8_t variant; /* tells the shape which of its family this is */
	uint8_t traits, arity;
};

struct call {
	struct call_notice notice;
	const struct function *function;
	void *real;
	struct thread *thread;
	uint64_t leave_ticks;
	uint32_t path;
	mpi_word argument[1 + ARGUMENT_LIMIT]; /* the first is 0, for arguments that are absent */
};

/*
 * Handles a call by the function's plain or `profiling` name. `next` is where that name's real
 * definition is kept, once it is known to be measured and the same for all callers.
 */
int call_intercept(struct call *call, void *_Atomic *next, bool profiling, uintptr_t site);

#define HAS(call, name) ((call)->function->place.name != 0)
#define ARGUMENT(call, name) ((call)->argument[(call)->function->place.name])
#define INTEGER(call, name) ((int)ARGUMENT(call, name))
#define POINTER(call, name) ((void *)ARGUMENT(call, name))
#define HANDLE(call, name) handle_of(ARGUMENT(call, name))
#define COUNT(call, name) call_count(call, ARGUMENT(call, name))

static ALWAYS_INLINE bool call_is(const struct call *call, enum function_trait trait)
{
	return call->function->traits & trait;
}

static ALWAYS_INLINE int64_t call_count(const struct call *call, mpi_word argument)
{
	return call_is(call, LARGE_COUNTS) ? (int64_t)argument : (int)argument;
}

/* Surplus arguments do no harm, since the caller makes and removes their slots. */
static ALWAYS_INLINE int call_forward(const struct call *call)
{
	const mpi_word *a = call->argument;

	if (call->function->arity <= REGISTER_ARGUMENTS)
		return ((int (*)(mpi_word, mpi_word, mpi_word, mpi_word, mpi_word,
				 mpi_word))call->real)(a[1], a[2], a[3], a[4], a[5], a[6]);
	return ((int (*)(mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word,
			 mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word))call->real)(
		a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13]);
}

/* Makes the real call. What was recorded before it is safe even if it never returns. */
static ALWAYS_INLINE int call_run(struct call *call)
{
	bool polls = call_is(call, POLLS);

	if (!polls)
		thread_release(call->thread);
	int result = call_forward(call);
	thread_reclaim(call->thread);
	call->leave_ticks = ticks_now();
	return result;
}

/* A poll calls this before any record: it has found something, and is a call like any other. */
static ALWAYS_INLINE void call_show(struct call *call)
{
	if (!call->thread->call_path)
		call_enter(call->thread, call->path, call->notice.enter_ticks);
}

/* Says in the report that some of this process's messages are missing. */
void call_lacks_memory(struct call *call);
