/* Reading the target: directly where that is known to be safe, otherwise by a checked copy. */
#include "unwind/walker.h"

/* Returns how many bytes could be read. A checked read is a system call, so it takes a window. */
static size_t read_checked(struct walker *walker, struct window *window, uintptr_t address,
			   void *out, size_t size)
{
	const struct unwind_target *target = walker->target;

	walker->walk->inputs_complete = false;
	for (size_t i = 0; i < size; i++) {
		size_t offset = (address + i) % sizeof window->bytes;
		uintptr_t start = address + i - offset;

		if (!start)
			return i;
		if (window->address != start) {
			window->address = 0;
			if (!target->read(target->context, start, window->bytes,
					  sizeof window->bytes))
				return i;
			window->address = start;
		}
		((uint8_t *)out)[i] = window->bytes[offset];
	}
	return size;
}

bool walker_read(struct walker *walker, uintptr_t address, uintptr_t *value)
{
	if (unlikely(!can_read_directly(walker, address)))
		return read_checked(walker, &walker->cache->stack_window, address, value, WORD) ==
		       WORD;
	*value = *(const any_word *)address;
	walker_log(walker, (const uintptr_t *)address, *value);
	return true;
}

bool walker_register(struct walker *walker, const struct frame *frame, uint64_t number,
		     uintptr_t *value)
{
	if (number >= UNWIND_REGISTER_COUNT || !(frame->known & UNWIND_BIT(number)))
		return false;
	if (frame->saved & UNWIND_BIT(number))
		return walker_read(walker, frame->word[number], value);
	*value = frame->word[number];
	return true;
}

static bool find_segment(struct walker *walker, uintptr_t address, struct unwind_range *segment)
{
	const struct unwind_target *target = walker->target;
	const struct unwind_module *module = target->find_module(target->context, address);

	for (size_t i = 0; module && i < COUNT_OF(module->code); i++) {
		if (unwind_range_holds(&module->code[i], address)) {
			*segment = module->code[i];
			return true;
		}
	}
	return false;
}

struct cursor walker_code(struct walker *walker, struct code_reader *reader, uintptr_t address)
{
	struct window *window = &walker->cache->code_window;
	size_t size = sizeof reader->copy;
	bool in_window = window->address && address - window->address < sizeof window->bytes;

	if (unwind_range_holds(&reader->segment, address) ||
	    (!in_window && find_segment(walker, address, &reader->segment)))
		return cursor_over((const void *)address, MIN(size, reader->segment.end - address));
	return cursor_over(reader->copy, read_checked(walker, window, address, reader->copy, size));
}

bool walker_code_is(struct walker *walker, uintptr_t address, const void *bytes, size_t size)
{
	struct code_reader reader = { 0 };
	struct cursor code = walker_code(walker, &reader, address);

	return cursor_left(&code) >= size && bytes_equal(code.at, bytes, size);
}

uint32_t walker_instruction(struct walker *walker, uintptr_t address)
{
	struct code_reader reader = { 0 };
	struct cursor code = walker_code(walker, &reader, address);

	return address % 4 ? 0 : cursor_unsigned(&code, 4);
}
