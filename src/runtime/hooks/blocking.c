/*
 * Gives blocked time and I/O bytes their call path. All arguments of these calls are words, so one
 * shape serves them all; each gets its name from an assembler label, past libc's prototype.
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

#include "runtime/core/calls.h"
#include "runtime/core/hook.h"
#include "runtime/signal/arch.h"
#include "runtime/signal/memory.h"

/* About ten microseconds. A call that returns sooner has hardly slept. */
enum {
	SLOW_CALL_TICKS = 1500,
	HIGHEST_ERRNO = 4095
};

enum moved {
	NOTHING,
	READ,
	WRITTEN,
	ITEMS_READ,
	ITEMS_WRITTEN
};

#define WORDS long a, long b, long c, long d, long e, long f
typedef long word_function(WORDS);

struct blocking_call {
	struct thread *thread; /* NULL if the call is not measured */
	uint32_t path;
	uint64_t enter_ticks;
};

/*
 * These calls come from anywhere, so no thread is adopted here. A child made by a raw clone shares
 * the thread's state or its block, and is told apart by its stack or by `is_original`.
 */
static ALWAYS_INLINE struct thread *claim_if_safe(void)
{
	struct thread *thread = current_thread;
	uintptr_t here = (uintptr_t)&thread;

	return thread && here >= thread->stack_low && here < thread->stack_high &&
			       *process.is_original
		       ? thread_claim()
		       : NULL;
}

static ALWAYS_INLINE struct blocking_call call_begin(const struct path_name *name, bool may_sleep)
{
	struct blocking_call call = { claim_if_safe() };

	if (!call.thread)
		return call;
	call.path = CALL_PATH(call.thread, name);
	if (may_sleep) {
		struct block_slot *slot = call.thread->writer.slot;
		call.enter_ticks = ticks_now();
		atomic_store_explicit(&slot->blocking_since, call.enter_ticks,
				      memory_order_relaxed);
		atomic_store_explicit(&slot->blocking_path, call.path, memory_order_relaxed);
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
		atomic_store_explicit(&thread->writer.slot->blocking_path, 0, memory_order_relaxed);
		/* A vfork child has a CPU clock of its own. */
		if (leave_ticks - call.enter_ticks > SLOW_CALL_TICKS &&
		    current_thread_id() == thread->id)
			off_cpu_after_call(thread, call.path, call.enter_ticks, leave_ticks);
	}
	thread_release(thread);
}

/* Small reads and writes that stdio serves from its buffer are spared the clock. */
static ALWAYS_INLINE bool may_sleep(enum moved moved, long size, long count, const FILE *stream)
{
	if (moved == ITEMS_READ)
		return stream->_IO_read_end - stream->_IO_read_ptr < size * count;
	return moved != ITEMS_WRITTEN ||
	       stream->_IO_write_end - stream->_IO_write_ptr < size * count;
}

static ALWAYS_INLINE long measure(struct path_name *name, enum moved moved, WORDS)
{
	word_function *real = hook_next(&name->code, name->text);
	bool in_items = moved == ITEMS_READ || moved == ITEMS_WRITTEN;
	struct blocking_call call =
		call_begin(name, (in_items && !d) || may_sleep(moved, b, c, (const FILE *)d));
	long result = real(a, b, c, d, e, f);

	if (call.thread)
		call_end(call,
			 moved == READ || moved == ITEMS_READ ? COUNTED_BYTES_READ
							      : COUNTED_BYTES_WRITTEN,
			 moved == NOTHING || result < 0 ? 0 : result * (in_items ? b : 1));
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

/* Allocators use the next two while they start, when dlsym might call back into them. */
static struct path_name name_of_lock = { "pthread_mutex_lock" }, name_of_syscall = { "syscall" };

static __attribute__((noinline)) int lock_contended(pthread_mutex_t *mutex)
{
	int failure;

	if (name_of_lock.code)
		return (int)measure(&name_of_lock, NOTHING, (long)mutex, 0, 0, 0, 0, 0);
	while ((failure = pthread_mutex_trylock(mutex)) == EBUSY)
		sched_yield();
	return failure;
}

EXPORTED int pthread_mutex_lock(pthread_mutex_t *mutex)
{
	int (*real)(pthread_mutex_t *) =
		atomic_load_explicit(&name_of_lock.code, memory_order_relaxed);

	return likely(real && !__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED))
		       ? real(mutex)
		       : lock_contended(mutex);
}

static long syscall_without_libc(long number, WORDS)
{
	long result = kernel_call(a, b, c, d, e, f, number);

	if (result >= 0 || result < -HIGHEST_ERRNO)
		return result;
	errno = (int)-result;
	return -1;
}

typedef long syscall_function(long number, WORDS);

static __attribute__((noinline)) long wait_on_futex(syscall_function *real, WORDS)
{
	struct blocking_call call = call_begin(&name_of_syscall, true);
	long result = real(SYS_futex, a, b, c, d, e, f);

	if (call.thread)
		call_end(call, COUNTED_BYTES_READ, 0);
	return result;
}

/* C++ and Rust wait on futexes this way. Every other call leaves by a jump, as vfork needs. */
EXPORTED long hook_syscall(long number, WORDS) __asm__("syscall");
long hook_syscall(long number, WORDS)
{
	syscall_function *real = atomic_load_explicit(&name_of_syscall.code, memory_order_relaxed);
	int operation = (int)b & FUTEX_CMD_MASK;

	if (unlikely(!real))
		return syscall_without_libc(number, a, b, c, d, e, f);
	if (number == SYS_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET))
		return wait_on_futex(real, a, b, c, d, e, f);
	return real(number, a, b, c, d, e, f);
}

/* Handlers call these too, and dlsym is not safe there. */
__attribute__((constructor)) static void find_functions(void)
{
	static struct path_name *const names[] = {
		&name_of_lock,
		&name_of_syscall,
#define BLOCKING(function, moved) &name_of_##function,
#include "runtime/hooks/blocking.def"
#undef BLOCKING
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		hook_next(&names[i]->code, names[i]->text);
}
