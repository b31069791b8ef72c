/* Threads that wait for each other through libc, as those of C, C++ and Rust do. */
#include <errno.h>
#include <pthread.h>
#include <threads.h>

#include "runtime/hooks/synchronisation.h"

enum {
	ROBUST_MUTEX_KIND = 16 /* a bit of glibc's ABI */
};

#define PRIMITIVE(function, handover, attempt)                                                 \
	static struct primitive primitive_##function = {                                       \
		{ #function, PATH_HANDOVER + HANDOVER_##handover }, { #function }, { attempt } \
	};

PRIMITIVE(pthread_mutex_lock, MUTEX, "pthread_mutex_trylock")
PRIMITIVE(pthread_mutex_unlock, MUTEX, NULL)

/* At exit libraries wake their idle threads, which have not waited for the program's work. */
static atomic_bool is_exiting;

__attribute__((destructor)) static void note_exit(void)
{
	is_exiting = true;
}

static ALWAYS_INLINE word_function *real_of(struct path_name *function)
{
	return hook_next(&function->code, function->text);
}

__attribute__((noinline)) void signal_waiters(const struct path_name *name, uint64_t object)
{
	struct thread *thread = claim_if_safe();

	if (!thread)
		return;
	record_signal_sparingly(thread, name, object, ticks_now());
	thread_release(thread);
}

/* Some waits begin by ending others. Returns the object to await. */
static uint64_t arrive(struct thread *thread, const struct path_name *name, uint64_t object,
		       uint64_t mutex)
{
	if (name->role == PATH_HANDOVER + HANDOVER_BARRIER) {
		object += meeting_of(object)->round & 1;
		record_signal_sparingly(thread, name, object, ticks_now());
	} else if (name->role == PATH_HANDOVER + HANDOVER_CONDITION && meeting_has_waiters(mutex)) {
		record_signal_sparingly(thread, &primitive_pthread_mutex_unlock.name, mutex,
					ticks_now());
	}
	return object;
}

/* The first to leave a barrier starts the next round, whose arrivals end nobody's wait in this. */
static void end_round(uint64_t object)
{
	_Atomic uint64_t *round = &meeting_of(object)->round;
	uint64_t old = *round;

	if ((old & 1) == (object & 1))
		atomic_compare_exchange_strong(round, &old, old + 1);
}

__attribute__((noinline)) long await(const struct primitive *primitive, word_function *real, WORDS)
{
	const struct path_name *name = &primitive->name;
	bool is_barrier = name->role == PATH_HANDOVER + HANDOVER_BARRIER;
	struct thread *thread = claim_if_safe();
	uintptr_t witness = (uintptr_t)&witness;

	if (!thread)
		return real(a, b, c, d, e, f);
	if (thread->is_helper) {
		thread_release(thread);
		return blocking_call(&primitive->function, real, a, b, c, d, e, f);
	}

	uint64_t object = arrive(thread, name, a, b);
	wait_begin(thread, CALL_PATH(thread, name), object, true)->witness = &witness;
	meeting_join(object);
	thread_release(thread);

	long result = real(a, b, c, d, e, f);

	if (is_barrier)
		end_round(object);
	if (thread->busy || thread->span->witness != &witness)
		return result;
	thread_reclaim(thread);
	meeting_leave(object);
	wait_end(thread, ticks_now(), UNCONTENDED_TICKS,
		 ((int)result && !is_barrier) || is_exiting);
	thread_release(thread);
	return result;
}

static ALWAYS_INLINE long lock(struct primitive *primitive, int taken, long object)
{
	int result = ((int (*)(long))(void (*)(void))real_of(&primitive->attempt))(object);

	if (likely(result != taken))
		return result;
	return await(primitive, real_of(&primitive->function), object, 0, 0, 0, 0, 0);
}

#define HOOK(function)                                           \
	EXPORTED long hook_##function(WORDS) __asm__(#function); \
	long hook_##function(WORDS)

#define WAIT(call, handover)                                                                     \
	PRIMITIVE(call, handover, NULL)                                                          \
	HOOK(call)                                                                               \
	{                                                                                        \
		return await(&primitive_##call, real_of(&primitive_##call.function), a, b, c, d, \
			     e, f);                                                              \
	}
#define LOCK(call, attempt, taken)                        \
	PRIMITIVE(call, MUTEX, #attempt)                  \
	EXPORTED long hook_##call(long a) __asm__(#call); \
	long hook_##call(long a)                          \
	{                                                 \
		return lock(&primitive_##call, taken, a); \
	}
#define SIGNAL(call, handover)                                                \
	PRIMITIVE(call, handover, NULL)                                       \
	HOOK(call)                                                            \
	{                                                                     \
		signal_if_awaited(&primitive_##call.name, a);                 \
		return real_of(&primitive_##call.function)(a, b, c, d, e, f); \
	}
#include "runtime/hooks/synchronisation.def"
#undef WAIT
#undef LOCK
#undef SIGNAL

/*
 * Allocators use mutexes and futexes while they start, when dlsym might call back into them. Until
 * our constructor has run, those calls reach libc by other names.
 */
typedef int mutex_function(pthread_mutex_t *mutex);
extern mutex_function __pthread_mutex_lock __attribute__((weak));
extern mutex_function __pthread_mutex_unlock __attribute__((weak));

static ALWAYS_INLINE mutex_function *if_found(struct path_name *function)
{
	return atomic_load_explicit(&function->code, memory_order_relaxed);
}

EXPORTED int pthread_mutex_lock(pthread_mutex_t *mutex)
{
	struct primitive *primitive = &primitive_pthread_mutex_lock;
	mutex_function *real = if_found(&primitive->function);

	if (unlikely(!real))
		return __pthread_mutex_lock(mutex);
	/*
	 * For a lone thread libc locks without an atomic instruction, but does not try without. And
	 * its attempt on a robust mutex that is past recovery leaves that locked for good.
	 */
	if (likely(atomic_load_explicit(&process.thread_count, memory_order_relaxed) > 1 &&
		   !(mutex->__data.__kind & ROBUST_MUTEX_KIND)))
		return (int)lock(primitive, EBUSY, (long)mutex);
	if (!__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED))
		return real(mutex);
	return (int)await(primitive, real_of(&primitive->function), (long)mutex, 0, 0, 0, 0, 0);
}

EXPORTED int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
	struct primitive *primitive = &primitive_pthread_mutex_unlock;

	signal_if_awaited(&primitive->name, (uintptr_t)mutex);
	return (if_found(&primitive->function) ?: __pthread_mutex_unlock)(mutex);
}

/* Handlers call some of these, and dlsym is not safe there. */
__attribute__((constructor)) static void find_primitives(void)
{
	static struct primitive *const primitives[] = {
		&primitive_pthread_mutex_lock,
		&primitive_pthread_mutex_unlock,
#define WAIT(call, ...) &primitive_##call,
#define LOCK WAIT
#define SIGNAL WAIT
#include "runtime/hooks/synchronisation.def"
	};

	for (size_t i = 0; i < COUNT_OF(primitives); i++) {
		if (primitives[i]->attempt.text)
			real_of(&primitives[i]->attempt);
		real_of(&primitives[i]->function);
	}
}
