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
struct tarry_function;
/* If `goes_on` is not NULL, only its callees have ended, by an exception or a jump. */
typedef void tarry_leave_hook(void *return_address, const struct tarry_function *goes_on);
struct tarry_function {
	/* Returns what to call on leaving, or NULL. */
	tarry_leave_hook *(*enter)(const struct tarry_function *function, void *return_address);
	unsigned char is_on;
	unsigned char calls_nothing;
	unsigned char is_part; /* of another function, as the body of an OpenMP construct is */
	unsigned char reserved;
	/* If not 0: from the thread pointer to a pointer to its struct tarry_thread, or to NULL. */
	int thread_offset;
};

enum {
	TARRY_LEAF_COUNT = 512
};

/*
 * A throttled function that calls nothing counts itself, without a hook, if all of this holds for
 * the leaf at (return address + caller / 32) % TARRY_LEAF_COUNT.
 */
struct tarry_leaf {
	const void *caller; /* is the thread's */
	const void *return_address;
	const void *function_plus_root; /* the sum of its address and the thread's root */
	__UINT64_TYPE__ *visits;
};

struct tarry_thread {
	const void *caller, *root;
	const void *reserved[6];
	struct tarry_leaf leaves[TARRY_LEAF_COUNT];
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
