/* Gives blocked time and I/O bytes their call path. */
#include "runtime/hooks/blocking.h"

#include <stdio.h>

enum moved {
	NOTHING,
	READ,
	WRITTEN,
	ITEMS_READ,
	ITEMS_READ_CHECKED, /* the size of the buffer comes before the other arguments */
	ITEMS_WRITTEN
};

struct blocking_call {
	struct thread *thread; /* NULL if the call is not measured */
	uint32_t path;
	uint64_t enter_ticks;
};

/* A vfork child has a CPU clock of its own. */
static bool has_own_clock(const struct thread *thread)
{
	return current_thread_id() == thread->id;
}

/* Else the call would seem to be the one that slept, and an earlier sleep a wait for a core. */
static ALWAYS_INLINE void settle_earlier_sleep(struct thread *thread, uint64_t ticks)
{
	uint64_t latest = MAX(thread->libc_call.since_ticks, thread->writer.history.ticks);

	if (unlikely(thread->wary_calls || ticks - latest > LONG_CALL_TICKS) &&
	    has_own_clock(thread))
		off_cpu_before_call(thread, ticks);
}

/* `witness` is a word in the hook's frame, or NULL if the call cannot sleep. */
static ALWAYS_INLINE struct blocking_call call_begin(const struct path_name *name,
						     uintptr_t *witness)
{
	struct blocking_call call = { claim_if_safe() };

	if (!call.thread)
		return call;
	call.path = CALL_PATH(call.thread, name);
	if (witness) {
		*witness = (uintptr_t)witness;
		call.enter_ticks = ticks_now();
		settle_earlier_sleep(call.thread, call.enter_ticks);
		call.thread->libc_call = (struct libc_call){ witness, call.path, call.enter_ticks };
		blocking_note(call.thread, call.path, call.enter_ticks);
	}
	thread_release(call.thread);
	return call;
}

static void call_end(struct blocking_call call, enum counted counted, uint64_t bytes)
{
	struct thread *thread = call.thread;

	/* A signal handler may have forked meanwhile, and the path is the parent's. */
	if (thread->busy || call.path > thread->paths.last_id)
		return;
	thread_reclaim(thread);
	if (bytes)
		io_sums_add(thread, call.path, counted, bytes);
	if (call.enter_ticks) {
		uint64_t leave_ticks = ticks_now();
		thread->libc_call = (struct libc_call){ .since_ticks = leave_ticks };
		blocking_note(thread, 0, 0);
		if (leave_ticks - call.enter_ticks > SLOW_CALL_TICKS && has_own_clock(thread))
			off_cpu_after_call(thread, call.path, call.enter_ticks, leave_ticks);
	}
	thread_release(thread);
}

/* The arguments of fread() and its kind. */
struct items {
	long size, count;
	const FILE *stream; /* NULL in any other call */
};

static ALWAYS_INLINE struct items items_of(enum moved moved, long b, long c, long d, long e)
{
	if (moved == ITEMS_READ_CHECKED)
		return (struct items){ c, d, (const FILE *)e };
	if (moved == ITEMS_READ || moved == ITEMS_WRITTEN)
		return (struct items){ b, c, (const FILE *)d };
	return (struct items){ .size = moved != NOTHING };
}

/* Small reads and writes that stdio serves from its buffer are spared the clock. */
static ALWAYS_INLINE bool may_sleep(struct items items, bool writes)
{
	const FILE *stream = items.stream;

	return !stream ||
	       (writes ? stream->_IO_write_end - stream->_IO_write_ptr
		       : stream->_IO_read_end - stream->_IO_read_ptr) < items.size * items.count;
}

static ALWAYS_INLINE long measure(struct path_name *name, enum moved moved, WORDS)
{
	word_function *real = hook_next(&name->code, name->text);
	bool writes = moved == WRITTEN || moved == ITEMS_WRITTEN;
	struct items items = items_of(moved, b, c, d, e);
	uintptr_t witness;
	struct blocking_call call = call_begin(name, may_sleep(items, writes) ? &witness : NULL);
	long result = real(a, b, c, d, e, f);

	if (call.thread)
		call_end(call, writes ? COUNTED_BYTES_WRITTEN : COUNTED_BYTES_READ,
			 MAX(result, 0) * items.size);
	return result;
}

#define BLOCKING(function, moved)                                             \
	static struct path_name name_of_##function = { #function };           \
	EXPORTED long hook_##function(WORDS) __asm__(#function);              \
	long hook_##function(WORDS)                                           \
	{                                                                     \
		return measure(&name_of_##function, moved, a, b, c, d, e, f); \
	}
#include "runtime/hooks/blocking.def"
#undef BLOCKING

long blocking_call(const struct path_name *name, word_function *real, WORDS)
{
	uintptr_t witness;
	struct blocking_call call = call_begin(name, &witness);
	long result = real(a, b, c, d, e, f);

	if (call.thread)
		call_end(call, COUNTED_BYTES_READ, 0);
	return result;
}

/* Handlers call these too, and dlsym is not safe there. */
__attribute__((constructor)) static void find_functions(void)
{
	static struct path_name *const names[] = {
#define BLOCKING(function, moved) &name_of_##function,
#include "runtime/hooks/blocking.def"
#undef BLOCKING
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		hook_next(&names[i]->code, names[i]->text);
}
