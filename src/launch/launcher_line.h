/* Putting tarry before the program in a launcher's command line. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* It borrows the words. */
typedef VECTOR(const char *) word_list;

void words_append(word_list *words, const char *const *more, size_t count);

/*
 * Appends `command`, which starts with a launcher and ends in NULL, with `agent` before the program
 * of each part between colons. That is the one named `target` unless this is NULL; else the word
 * after "--", or the first that can be run and is no option's value.
 */
struct error *insert_after_launcher(word_list *words, char *const *command, const word_list *agent,
				    const char *target);
