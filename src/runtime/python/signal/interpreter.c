#include "runtime/python/signal/interpreter.h"

#include "base/hash.h"
#include "runtime/signal/memory.h"

struct python python;

static bool can_read(struct python_reader *reader, uintptr_t address)
{
	return page_is_readable_again(
		address, &reader->known_pages[address / SMALLEST_PAGE % KNOWN_PAGE_COUNT]);
}

uintptr_t python_read(struct python_reader *reader, uintptr_t address, size_t size)
{
	reader->failed = reader->failed || address & (size - 1) || !can_read(reader, address);
	if (reader->failed)
		return 0;
	switch (size) {
	case sizeof(uint8_t):
		return *(const uint8_t *)address;
	case sizeof(uint16_t):
		return *(const uint16_t *)address;
	case sizeof(uint32_t):
		return *(const uint32_t *)address;
	default:
		return *(const uintptr_t *)address;
	}
}

uint64_t python_hash(struct python_reader *reader, uint64_t seed, uintptr_t address, size_t size)
{
	if (!size)
		return seed;
	reader->failed = reader->failed || !can_read(reader, address) ||
			 !can_read(reader, address + size - 1);
	return reader->failed ? 0 : hash_bytes(seed, (const void *)address, size);
}

uintptr_t python_read_input(struct python_reader *reader, uintptr_t address)
{
	uintptr_t word = python_read_word(reader, address);

	unwind_walk_log(reader->walk, (const uintptr_t *)address, word);
	return word;
}
