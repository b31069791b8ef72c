/* Stand-ins for libc's memory functions, written so that no compiler turns them back into calls. */
#pragma once

#include "base/macros.h"

typedef uintptr_t __attribute__((may_alias)) any_word;

enum {
	WORD = sizeof(uintptr_t)
};

/* Both take whole, aligned words. */
static inline void words_clear(void *to, size_t size)
{
	for (size_t i = 0; i < size / WORD; i++)
		((volatile any_word *)to)[i] = 0;
}

static inline void words_copy(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size / WORD; i++)
		((volatile any_word *)to)[i] = ((const any_word *)from)[i];
}

#define CLEAR(object) words_clear(object, sizeof *(object))
#define COPY(to, from) words_copy(to, from, sizeof *(to))

static inline bool bytes_equal(const void *a, const void *b, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (((const uint8_t *)a)[i] != ((const uint8_t *)b)[i])
			return false;
	return true;
}

static inline uint32_t bit_field(uint32_t word, unsigned lowest, unsigned count)
{
	return word >> lowest & ((1u << count) - 1);
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
	unsigned unused = (64 - bits) % 64;

	return (int64_t)(value << unused) >> unused;
}
