/* The likely mistakes behind a deadlock: tags, communicators or collectives that differ. */
#pragma once

#include "base/text_buffer.h"
#include "debug/waits/words.h"

/* Appends a space and a sentence for each, up to `limit`. */
void mismatches_add(const struct speaker *speaker, text_buffer *text, size_t limit);
