#include "runtime/core/calls.h"

#include <string.h>

#include "runtime/signal/arch.h"

/* Longer memos would be slower to check than the stack is to walk, and crowd the others out. */
enum {
	MEMO_INPUT_LIMIT = 400
};

struct call_walk {
	const struct unwind_registers *registers;
	uintptr_t site;
	const struct path_name *name;
	uint32_t path;
};

static size_t memo_words(size_t input_count)
{
	return (sizeof(struct path_memo) + input_count * sizeof(struct unwind_input)) /
	       sizeof(uintptr_t);
}

static void memo_keep(struct thread *thread, const struct call_walk *call,
		      const struct unwind_input *inputs, size_t count)
{
	uintptr_t sp = unwind_registers_sp(call->registers);

	if (thread->memo_words_used + memo_words(count) > MEMO_ARENA_WORDS)
		paths_forget_memos(thread);

	struct path_memo *memo = (struct path_memo *)(thread->memo_arena + thread->memo_words_used);
	struct path_memo **bucket = memo_bucket(thread, call->site, sp);
	thread->memo_words_used += memo_words(count);
	*memo = (struct path_memo){ *bucket, call->site, sp, call->name, call->path, count };
	memcpy(memo->inputs, inputs, count * sizeof *inputs);
	*bucket = memo;
}

/* A stack that no memo can hold is walked at every call, which can cost more than all else. */
static void account_for_walk(struct thread *thread, uint64_t ticks)
{
	thread->walk_ticks += ticks;
	if (thread->walk_ticks < LONG_CALL_TICKS)
		return;
	record_with_blob(thread, RECORD_OWN_TIME, FIELDS(0, thread->walk_ticks), NULL, 0);
	thread->walk_ticks = 0;
}

static void walk_for_call(struct thread *thread, const void *argument)
{
	struct call_walk *call = (struct call_walk *)argument;
	struct unwind_input inputs[MEMO_INPUT_LIMIT];
	struct unwind_walk walk = { .inputs = inputs, .input_capacity = MEMO_INPUT_LIMIT };
	uint64_t start = ticks_now();

	call->path = path_of_call(thread, call->registers, call->name, &walk);
	/* The key stands for the first two inputs, the pc and the stack pointer. */
	if (walk.inputs_complete)
		memo_keep(thread, call, inputs + 2, walk.input_count - 2);
	else
		account_for_walk(thread, ticks_now() - start);
}

uint32_t call_path_by_walking(struct thread *thread, const struct unwind_registers *registers,
			      uintptr_t site, const struct path_name *name)
{
	struct call_walk call = { registers, site, name };

	/* The program's stack may be a fiber's, with no room for a walk. */
	call_on_stack(thread, &call, walk_for_call, thread->work_stack_top);
	return call.path;
}

void poll_fold_open(struct thread *thread, uint32_t path, uint64_t first_ticks)
{
	struct writer *writer = &thread->writer;

	/* The first fold also makes sure of room for them all. */
	if (!writer->fold_count || writer->fold_count == POLL_FOLD_COUNT)
		writer_make_room(thread, 0);
	writer->folds[writer->fold_count++] =
		(struct poll_fold){ .path = path, .first_ticks = first_ticks };
	writer->limit = NULL;
}
