/*
 * Answers that were costly to find, shared by all threads without a lock. An answer is a few words
 * below 2^63 under a hashed key, and any may be lost.
 */
#pragma once

#include "base/macros.h"

/* Returns how many words it stored in `words`; 0 if the answer is not known or does not fit. */
size_t answer_find(uint64_t key, uintptr_t *words, size_t capacity);
void answer_keep(uint64_t key, const uintptr_t *words, size_t count);
