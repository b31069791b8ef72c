#include "runtime/signal/answers.h"

#include <stdatomic.h>

enum {
	SLOT_BITS = 16
};

#define CONTINUED (UINT64_C(1) << 63)

/* The check is the word's key xor the word, so that a slot which two threads wrote matches none. */
static struct slot {
	_Atomic uint64_t check, word;
} slots[1 << SLOT_BITS];

static struct slot *slot_for(uint64_t key, size_t index)
{
	return &slots[((key >> (64 - SLOT_BITS)) + index) % COUNT_OF(slots)];
}

/* Never 0, which an empty slot would match. */
static uint64_t word_key(uint64_t key, size_t index)
{
	return (key | 1) * (2 * index + 1);
}

size_t answer_find(uint64_t key, uintptr_t *words, size_t capacity)
{
	for (size_t i = 0; i < capacity; i++) {
		struct slot *slot = slot_for(key, i);
		uint64_t word = atomic_load_explicit(&slot->word, memory_order_relaxed);

		if ((atomic_load_explicit(&slot->check, memory_order_relaxed) ^ word) !=
		    word_key(key, i))
			break;
		words[i] = word & ~CONTINUED;
		if (!(word & CONTINUED))
			return i + 1;
	}
	return 0;
}

void answer_keep(uint64_t key, const uintptr_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct slot *slot = slot_for(key, i);
		uint64_t word = words[i] | (i + 1 < count ? CONTINUED : 0);

		atomic_store_explicit(&slot->word, word, memory_order_relaxed);
		atomic_store_explicit(&slot->check, word_key(key, i) ^ word, memory_order_relaxed);
	}
}
