/* Hashing that needs no library, so the measured process can use it too. */
#pragma once

#include "base/macros.h"

/* Folds `word` into `hash`. Stored checksums and communicator ids depend on this exact formula. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
	return hash ^ (hash >> 32);
}

/* Mixes in the size, then the bytes as little-endian words, the last one padded with zeros. */
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
	const uint8_t *at = bytes;
	uint64_t word;

	hash = hash_mix(hash, size);
	for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
		__builtin_memcpy(&word, at, sizeof word);
		hash = hash_mix(hash, word);
	}
	for (word = 0; size--;)
		word = word << 8 | at[size];
	return hash_mix(hash, word);
}
