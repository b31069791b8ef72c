/* Call paths as ids. Each is defined in the thread's stream before it is first returned. */
#pragma once

#include "runtime/signal/state.h"

/* A frame that is no code address. The address of its text identifies it, so that must last. */
struct path_name {
	const char *text;
	enum path_role role;
	void *_Atomic code; /* if not NULL, the frame is this function after all */
};

/*
 * Where a parallel region or task was made. The paths inside it continue this one on any thread,
 * each of which defines it anew in its own stream. It never changes or goes away.
 */
struct path_root {
	const struct path_root *parent; /* that this path itself continues, or NULL */
	const uintptr_t *frames;	/* innermost first */
	size_t frame_count;
	enum unwind_end end;
	bool guessed;
	uintptr_t construct; /* an address in its code */
	struct path_name name;
	uint64_t hash;
	struct path_root *next;
};

/* The root of the parallel region or task around a span, past any named regions; or NULL. */
static inline const struct path_root *span_construct(const struct span *span)
{
	const struct path_root *root = span->root;

	while (root && root->name.role == PATH_REGION)
		root = root->parent;
	return root;
}

/* Stands for every stack while the program has paused recording. */
extern const struct path_name paused_name;

/*
 * If not NULL, puts a script's frames in place of its interpreter's in a walk. It returns false if
 * the walk lacks the room.
 */
extern __attribute__((visibility("hidden"))) bool (*_Atomic add_script_frames)(
	struct thread *thread, struct unwind_walk *walk);

/* Completes a root that has its construct and name. Its frames last until the next walk. */
void path_root_capture(struct thread *thread, const struct unwind_registers *registers,
		       struct path_root *root);

/* The path of `root`, with `leaf` below it unless that is NULL. */
uint32_t path_of_root(struct thread *thread, const struct path_root *root,
		      const struct path_name *leaf);

/*
 * The path of the stack that `registers` describes, less the runtime's own frames, with `leaf`
 * below it. `walk` says where to log the inputs.
 */
uint32_t path_of_call(struct thread *thread, const struct unwind_registers *registers,
		      const struct path_name *leaf, struct unwind_walk *walk);

/* The same with the kernel's frames, which may be NULL, below it. */
uint32_t path_of_sample(struct thread *thread, const struct unwind_registers *registers,
			const struct kernel_stack *kernel);

/* The linker's names for the two ends of the runtime's own code. */
#pragma GCC visibility push(hidden)
extern const char __ehdr_start[], _etext[];
#pragma GCC visibility pop

static inline bool is_own_code(uintptr_t address)
{
	return address - (uintptr_t)__ehdr_start < (uintptr_t)_etext - (uintptr_t)__ehdr_start;
}

/* Paths of one frame. */
uint32_t path_of_name(struct thread *thread, const struct path_name *name);
uint32_t path_of_address(struct thread *thread, uintptr_t address);

/* Drops the paths that the thread knows. Ids are not used again. */
void paths_forget(struct thread *thread);
void paths_free(struct thread *thread);

static inline void paths_forget_memos(struct thread *thread)
{
	if (thread->memo_words_used)
		__builtin_memset(thread->memo_buckets, 0, sizeof thread->memo_buckets);
	thread->memo_words_used = 0;
}
