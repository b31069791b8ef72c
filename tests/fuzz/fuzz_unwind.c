/* Walks a process whose CFI, code, stack and registers are all the fuzzer's. */
#include "../unit/fake_process.h"
#include "base/cursor.h"

/* Random words are seldom addresses, so most words are made from an offset. */
static uintptr_t read_word(const struct fake_process *fake, struct cursor *input)
{
	uint64_t choice = cursor_unsigned(input, 2), offset = choice / 4;

	switch (choice % 4) {
	case 0:
		return (uintptr_t)fake->code + offset % (FAKE_CODE_SIZE + 8);
	case 1:
		return (uintptr_t)fake->stack + offset;
	case 2:
		return offset;
	default:
		return cursor_unsigned(input, 8);
	}
}

static struct cursor read_part(struct cursor *input)
{
	size_t size = cursor_u8(input);

	size = MIN(size, cursor_left(input));
	return cursor_over(cursor_bytes(input, size), size);
}

static void read_function(struct fake_process *fake, int function, struct cursor *input)
{
	struct cursor cfi = read_part(input), code = read_part(input);

	if (cursor_left(&cfi))
		fake_describe(fake, function, cfi.at, cursor_left(&cfi));
	if (code.at)
		memcpy((void *)fake_address(fake, function, 0), code.at, cursor_left(&code));
}

static void check_walk(struct fake_process *fake)
{
	const struct unwind_walk *walk = &fake->walk;
	enum unwind_end end = fake_unwind(fake);

	if (!walk->count || walk->count > walk->capacity || end >= UNWIND_END_COUNT ||
	    (walk->inputs_complete && (walk->guessed || end > UNWIND_TOO_DEEP)))
		abort();
	for (size_t i = 0; i < walk->input_count; i++)
		if (*walk->inputs[i].address != walk->inputs[i].value)
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped(fake_release) struct fake_process *fake = fake_new();
	struct cursor input = cursor_over(data, size);
	uint8_t options = cursor_u8(&input);

	for (int function = 0; function < FAKE_FUNCTIONS; function++)
		read_function(fake, function, &input);
	/* Pairs of place and byte, which reach the entries' headers too. */
	for (struct cursor damage = read_part(&input); cursor_left(&damage);) {
		size_t place = cursor_u8(&damage) % fake->cfi_size;
		fake->cfi[place] = cursor_u8(&damage);
	}
	fake->module.debug_frame.is_debug_frame = !(options & 1);
	fake->registers.interrupted = !(options & 2);
	if (options & 4)
		fake->target.stack_low = fake->target.stack_high = 0;
	fake->registers.pc = read_word(fake, &input);
	for (size_t i = 0; i < UNWIND_REGISTER_COUNT; i++)
		if (i == UNWIND_FP || (options & 8))
			fake->registers.value[i] = read_word(fake, &input);
	for (size_t i = 0; i < FAKE_STACK_WORDS; i++)
		fake->stack[i] = read_word(fake, &input);

	check_walk(fake);
	check_walk(fake); /* now from the cache */
	return 0;
}
