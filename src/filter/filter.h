/*
 * Score-P's filter files: the one parser and the one matcher. The measured process and the GCC
 * plug-in use them too, so they need only libc and allocate nothing.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Rules in a form that can be copied anywhere. Each is a byte of flags, two bytes of length and a
 * terminated pattern. All zero excludes nothing.
 */
struct filter {
	const uint8_t *rules;
	size_t size;
};

struct filter_fault {
	size_t line;
	const char *word; /* in the text */
	size_t word_length;
	const char *reason; /* goes after the word */
};

/* The room that the rules of a text may take. */
static inline size_t filter_room(size_t text_size)
{
	return 3 * text_size + 4;
}

/* Puts the rules into `room`. Returns false and fills `fault` if the text is no filter. */
bool filter_parse(struct filter *filter, uint8_t *room, const char *text, size_t size,
		  struct filter_fault *fault);

struct filter_subject {
	const char *file;   /* NULL or "" if not known; file rules then do not apply */
	const char *name;   /* in C++, with the types of the parameters */
	const char *symbol; /* NULL or "" if it has none */
};

bool filter_excludes(struct filter filter, struct filter_subject subject);

/* Whether a function is sure to be excluded, whatever its file and demangled name are. */
bool filter_excludes_symbol(struct filter filter, const char *symbol);

/* Whether a word of a filter file would be taken for one of its keywords. */
bool filter_is_keyword(const char *word);
