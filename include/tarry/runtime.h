/*
 * How instrumented code finds tarry's runtime. Programs use <tarry/regions.h> instead.
 *
 * The C library defines __cyg_profile_func_enter() to do nothing, and `tarry run` replaces it. So
 * code asks for the runtime by calling that function, links without a library of tarry's, and gets
 * no answer when it is not being measured.
 */
#ifndef TARRY_RUNTIME_H
#define TARRY_RUNTIME_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TARRY_INLINE \
	static __inline__ __attribute__((__always_inline__, __no_instrument_function__, __unused__))

/* The second argument of a request, where a real call has a return address. */
enum tarry_request {
	TARRY_WANTS_API = 1,  /* the first points to a `const struct tarry_api *` to fill */
	TARRY_WANTS_HOOK = 2, /* the first is a struct tarry_function */
	TARRY_HAS_FILTER = 3  /* the first is a filter for its binary: see built_in_filter.h */
};

extern void tarry_ask(void *subject, void *request) __asm__("__cyg_profile_func_enter");

/* What the GCC plug-in keeps for each function. Three strings follow: symbol, name and file. */
struct tarry_function {
	/* Returns the caller's visit if the function is to be left again, else NULL. */
	const void *(*enter)(struct tarry_function *function, void *return_address);
	/* If `goes_on` is not NULL, only its callees have ended, by an exception or a jump. */
	void (*leave)(void *return_address, const struct tarry_function *goes_on);
	/*
	 * An enum tarry_mode. Below 0 the function may count itself, and this leads from the thread
	 * pointer to a pointer to its struct tarry_thread, or to NULL.
	 */
	int mode;
	unsigned char calls_nothing;
	unsigned char is_part; /* of another function, as the body of an OpenMP construct is */
	unsigned char reserved[2];
};

enum tarry_mode {
	TARRY_OFF,
	TARRY_CALLS_HOOKS
};

/* A function at one call path. It may be left without a hook if it has no duties. */
struct tarry_visit {
	struct tarry_visit *caller;
	const void *return_address, *sp;
	__UINT64_TYPE__ *count;
	unsigned duties;
};

/*
 * A call that a throttled function counts itself, without a hook. Its `key` is the sum of the
 * function's address and of the thread's root and generation. Unless the function calls nothing,
 * it then sets the visit's return address and sp, and makes it the thread's current one.
 */
struct tarry_call {
	const struct tarry_visit *caller;
	__UINTPTR_TYPE__ return_address, key;
	void *target; /* the visit or, if the function calls nothing, just its count */
};

enum {
	TARRY_CALL_COUNT = 2048
};

struct tarry_thread {
	struct tarry_visit *current;
	const void *root;
	const unsigned *generation;
	const void *reserved[5];
	/* By (return address + (caller + function) / 32) % TARRY_CALL_COUNT. */
	struct tarry_call calls[TARRY_CALL_COUNT];
};

enum tarry_manner {
	TARRY_PLAIN,
	TARRY_PHASE,	/* ends the phase before it */
	TARRY_NUMBERED, /* each visit is a call path of its own */
	TARRY_RANGE	/* may overlap others, and end on another thread */
};

enum tarry_type {
	TARRY_INT64,
	TARRY_UINT64,
	TARRY_DOUBLE,
	TARRY_TEXT
};

struct tarry_name;

/* Only ever extended at its end. A NULL name is ignored, except that it ends a phase. */
struct tarry_api {
	/* `file` is what filters see, and may be NULL. */
	struct tarry_name *(*name)(const char *text, size_t length, const char *file);
	void (*begin)(struct tarry_name *region, int manner);
	void (*end)(struct tarry_name *region);
	/* `value` points to an enum tarry_type, which is `size` bytes long. */
	void (*parameter)(struct tarry_name *name, int type, const void *value, size_t size);
	void (*add)(struct tarry_name *metric, int type, const void *value);
	void (*set_recording)(int on);
	int (*is_recording)(void);
};

/* NULL unless the program runs under tarry. */
TARRY_INLINE const struct tarry_api *tarry_api_get(void)
{
	static const struct tarry_api *known;
	static int has_asked;

	if (__builtin_expect(!__atomic_load_n(&has_asked, __ATOMIC_ACQUIRE), 0)) {
		const struct tarry_api *answer = NULL;
		tarry_ask(&answer, (void *)TARRY_WANTS_API);
		__atomic_store_n(&known, answer, __ATOMIC_RELAXED);
		__atomic_store_n(&has_asked, 1, __ATOMIC_RELEASE);
	}
	return __atomic_load_n(&known, __ATOMIC_RELAXED);
}

/* The empty statement keeps the caller's frame on the stack, where a tail call would drop it. */
#define TARRY_CALL(function, arguments)                               \
	do {                                                          \
		const struct tarry_api *tarry_api_ = tarry_api_get(); \
		if (tarry_api_) {                                     \
			tarry_api_->function arguments;               \
			__asm__ __volatile__("");                     \
		}                                                     \
	} while (0)

TARRY_INLINE struct tarry_name *tarry_name_in(const char *text, const char *file)
{
	const struct tarry_api *api = tarry_api_get();

	return api && text ? api->name(text, __builtin_strlen(text), file) : NULL;
}

#ifdef __cplusplus
}
#endif

#endif
