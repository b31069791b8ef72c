/*
 * Hooks on GCC's tasks. libgomp copies a task's data, so a header in front of the data goes
 * wherever the task goes, and needs no memory of ours.
 */
#include <alloca.h>
#include <string.h>

#include "runtime/core/hook.h"
#include "runtime/omp/ompt.h"

typedef void body_function(void *data);
typedef void copy_function(void *to, void *from);

enum task_flag {
	TASK_DEPENDS = 1 << 3,
	LOOP_HAS_NO_GROUP = 1 << 11,
	LOOP_HAS_REDUCTIONS = 1 << 12,
	TASK_IS_DETACHED = 1 << 13,
};

struct header {
	/*
	 * Where libgomp expects the data's first words. It writes a loop's bounds or a detached
	 * task's event there, and reads a loop's reductions from the third.
	 */
	uintptr_t words[3];
	uint32_t written_words;
	uint32_t data_offset;
	body_function *body;
	struct task_origin origin;
	struct omp_runtime *runtime;
};

/* For data that has a copy function, and so stays where it is until that is called. */
struct copy_source {
	struct header header;
	copy_function *copy;
	void *data;
	bool is_detached;
};

/* The arguments that tasks and task loops start with. */
struct task {
	body_function *body;
	void *data;
	copy_function *copy;
	long size, alignment;
};

static void run_task(void *argument)
{
	const struct header *header = argument;
	uintptr_t *data = (uintptr_t *)((char *)argument + header->data_offset);
	struct thread *thread = thread_claim();

	for (uint32_t i = 0; i < header->written_words; i++)
		data[i] = header->words[i];
	latest_runtime = header->runtime;
	if (thread) {
		task_begin(thread, header->origin)->stack_end = (uintptr_t)&thread;
		thread_release(thread);
	}
	header->body(data);
	if (thread && (thread = thread_claim())) {
		task_end(thread);
		thread_release(thread);
	}
}

static void copy_task(void *to, void *from)
{
	const struct copy_source *source = from;
	struct header *header = to;

	*header = source->header;
	if (source->is_detached) {
		*(uintptr_t *)source->data = header->words[0];
		header->written_words = 0;
	}
	source->copy((char *)to + header->data_offset, source->data);
}

static long aligned(long size, long alignment)
{
	return (size + alignment - 1) & -alignment;
}

static long alignment_with_header(const struct task *task)
{
	return MAX(task->alignment, (long)_Alignof(struct header));
}

static size_t room_for(const struct task *task)
{
	return task->copy ? sizeof(struct copy_source)
			  : sizeof(struct header) + task->size + 2 * alignment_with_header(task);
}

/* Makes `task` one that runs through run_task(). Its new data is in `room`. */
static ALWAYS_INLINE void add_header(struct task *task, struct header header, bool is_loop,
				     unsigned flags, void *room)
{
	long alignment = alignment_with_header(task);
	bool is_detached = !is_loop && flags & TASK_IS_DETACHED && task->data;

	header.data_offset = aligned(sizeof header, alignment);
	header.written_words = is_loop ? 2 : is_detached;
	if (is_loop && flags & LOOP_HAS_REDUCTIONS)
		header.words[2] = ((const uintptr_t *)task->data)[2];
	if (task->copy) {
		*(struct copy_source *)room =
			(struct copy_source){ header, task->copy, task->data, is_detached };
	} else {
		room = (void *)aligned((long)room, alignment);
		*(struct header *)room = header;
		if (task->size)
			memcpy((char *)room + header.data_offset, task->data, task->size);
	}
	*task = (struct task){ run_task, room, task->copy ? copy_task : NULL,
			       header.data_offset + task->size, alignment };
}

/* `rest` are the arguments after those in `task`. The call itself waits in `wait`, unless NULL. */
static ALWAYS_INLINE void make_tasks(enum omp_function function, struct task task, const long *rest,
				     unsigned flags, const enum omp_frame *wait, void *room)
{
	struct omp_runtime *runtime = omp_runtime_at(INTERFACE_GNU, task.body, true);
	struct thread *thread = runtime->is_libgomp ? claim_outside_waits() : NULL;
	struct construct construct = { (uintptr_t)task.body };
	struct header header = { .body = task.body, .runtime = runtime };
	bool waits = false;

	if (thread) {
		header.origin = task_create(thread, construct);
		waits = wait && team_wait_begin(thread, *wait);
		thread_release(thread);
	} else {
		announced = (struct announcement){ construct };
	}
	if (header.origin.root)
		add_header(&task, header, function != REAL_GOMP_task, flags, room);
	((void (*)(body_function *, void *, copy_function *, long, long, long, long, long, long,
		   long, long))runtime->real[function])(task.body, task.data, task.copy, task.size,
							task.alignment, rest[0], rest[1], rest[2],
							rest[3], rest[4], rest[5]);
	if (waits && (thread = thread_claim())) {
		team_wait_end(thread);
		thread_release(thread);
	}
}

/* A task that is not deferred waits here for those that it depends on. */
EXPORTED void GOMP_task(body_function *body, void *data, copy_function *copy, long size,
			long alignment, bool may_defer, unsigned flags, void **dependences,
			int priority, void *event)
{
	static const enum omp_frame wait = OMP_TASKWAIT;
	struct task task = { body, data, copy, size, alignment };

	make_tasks(REAL_GOMP_task, task,
		   (long[6]){ may_defer, flags, (long)dependences, priority, (long)event }, flags,
		   flags & TASK_DEPENDS ? &wait : NULL, alloca(room_for(&task)));
}

#define TASK_LOOP(name)                                                                          \
	EXPORTED void name(body_function *body, void *data, copy_function *copy, long size,      \
			   long alignment, unsigned flags, long count, int priority, long start, \
			   long end, long step)                                                  \
	{                                                                                        \
		static const enum omp_frame wait = OMP_TASKGROUP;                                \
		struct task task = { body, data, copy, size, alignment };                        \
                                                                                                 \
		make_tasks(REAL_##name, task,                                                    \
			   (long[6]){ flags, count, priority, start, end, step }, flags,         \
			   flags &LOOP_HAS_NO_GROUP ? NULL : &wait, alloca(room_for(&task)));    \
	}

TASK_LOOP(GOMP_taskloop)
TASK_LOOP(GOMP_taskloop_ull)
