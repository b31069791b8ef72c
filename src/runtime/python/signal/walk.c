#include "runtime/python/signal/walk.h"

#include <pthread.h>
#include <string.h>

#include "base/hash.h"
#include "runtime/python/signal/code.h"
#include "runtime/signal/answers.h"
#include "runtime/signal/modules.h"

enum {
	THREAD_DATA_SIZE =
		1536, /* of glibc's struct pthread: the first 32 keys' values are in it */
	FIRST_OWNER_WITHOUT_CODE = 3, /* frames that only mark an entry into the interpreter */
	REFERENCE_TAG_BITS = 7,
};

static bool is_in(const struct module *module, uintptr_t address)
{
	return address >= module->start && address < module->end;
}

/* No symbol covers the cold part of eval, so that is known by a caller that eval has had before. */
static bool is_eval(const struct module *interpreter, const struct unwind_walk *walk, size_t index)
{
	if (index + 1 == walk->count || !is_in(interpreter, walk->frames[index]))
		return false;

	uintptr_t caller = walk->frames[index + 1];
	uint64_t key = hash_mix(python.eval.start, caller);
	if (answer_find(key, &caller, 1))
		return true;
	if (!unwind_range_holds(&python.eval, walk->frames[index]))
		return false;
	answer_keep(key, &caller, 1);
	return true;
}

static bool is_state_of(struct python_reader *reader, uintptr_t state, uintptr_t self)
{
	return state != self &&
	       python_read_word(reader, state + python.layout->thread.thread_id) == self;
}

/* CPython keeps a thread's state under a key of pthread_setspecific(), but tells nobody which. */
static uintptr_t find_state_slot(struct python_reader *reader, uintptr_t self)
{
	for (uintptr_t slot = sizeof self; slot < THREAD_DATA_SIZE; slot += sizeof self) {
		bool found = is_state_of(reader, *(const uintptr_t *)(self + slot), self);
		reader->failed = false;
		if (found)
			return slot;
	}
	return 0;
}

static uintptr_t innermost_frame(struct python_reader *reader, uintptr_t slot, uintptr_t self)
{
	const struct python_layout *layout = python.layout;
	uintptr_t state = python_read_input(reader, self + slot);

	if (!slot || !is_state_of(reader, state, self))
		return 0;

	uintptr_t frame = python_read_input(reader, state + layout->thread.frame);
	return layout->thread.has_c_frame
		       ? python_read_input(reader, frame + layout->thread.in_c_frame)
		       : frame;
}

/* Returns 0 for a frame that runs no code of the program. */
static uintptr_t describe_frame(struct python_reader *reader, uintptr_t frame)
{
	const struct python_layout *layout = python.layout;
	uintptr_t code = python_read_input(reader, frame + layout->frame.code) &
			 ~(uintptr_t)REFERENCE_TAG_BITS;
	uintptr_t place = python_read_input(reader, frame + layout->frame.instruction);

	if (layout->line_table != LINES_BY_LOCATIONS)
		return python_frame_at(reader, code,
				       (intptr_t)(int32_t)place *
					       (layout->line_table == LINES_BY_RANGES ? 2 : 1));
	if (python_read(reader, frame + layout->frame.owner, 1) >= FIRST_OWNER_WITHOUT_CODE)
		return 0;
	return python_frame_at(reader, code, (intptr_t)(place - code - layout->code.instructions));
}

/* Innermost first. Returns how many there are, which is `capacity` if that is too little. */
static size_t read_frames(struct thread *thread, struct unwind_walk *walk, uintptr_t *frames,
			  size_t capacity)
{
	struct python_reader reader = { thread, walk };
	uintptr_t self = (uintptr_t)pthread_self();
	uintptr_t slot = python.state_slot ?: find_state_slot(&reader, self);
	size_t count = 0, steps = 0;

	for (uintptr_t frame = innermost_frame(&reader, slot, self);
	     frame && count < capacity && steps++ < 2 * FRAME_LIMIT;
	     frame = python_read_input(&reader, frame + python.layout->frame.caller))
		count += !!(frames[count] = describe_frame(&reader, frame));
	if (reader.failed || !count) {
		walk->inputs_complete = false;
		return 0;
	}
	if (!python.state_slot)
		python.state_slot = slot;
	return count;
}

/* What the interpreter does for a line counts as that line. Returns how many frames are left. */
static size_t drop_interpreter(const struct module *interpreter, uintptr_t *frames, size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (!is_in(interpreter, frames[i]))
			frames[kept++] = frames[i];
	return kept;
}

bool python_add_frames(struct thread *thread, struct unwind_walk *walk)
{
	const struct module *interpreter = module_at(thread, python.eval.start);
	size_t inner = 0, outer = walk->count;

	if (!interpreter)
		return true;
	while (inner < walk->count && !is_eval(interpreter, walk, inner))
		inner++;
	if (inner == walk->count)
		return true;
	while (--outer > inner && !is_eval(interpreter, walk, outer))
		continue;

	/* The new outer part is put together past the end, so that a failure spoils nothing. */
	uintptr_t *spare = walk->frames + walk->count;
	size_t callers = walk->count - outer;
	size_t room = walk->capacity - MIN(walk->count + callers, walk->capacity);
	size_t count = read_frames(thread, walk, spare, room);
	if (!count || count == room)
		return count != room;
	memcpy(spare + count, walk->frames + outer, callers * sizeof *spare);
	spare[count] = python.eval.start;

	size_t callees = drop_interpreter(interpreter, walk->frames, inner);
	memmove(walk->frames + callees, spare, (count + callers) * sizeof *spare);
	walk->count = callees + count + callers;
	return true;
}
