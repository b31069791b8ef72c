#include "base/suggest.h"

#include <ctype.h>
#include <string.h>

#include "base/printable.h"

enum {
	SUGGESTION_LIMIT = 3,
	WORD_LIMIT = 64
};

/* The fewest edits that make `word` a part of `name`, whatever the letter case. */
static size_t edits_to_match(const char *word, size_t length, const char *name)
{
	size_t edits[WORD_LIMIT + 1], fewest = length;

	for (size_t i = 0; i <= length; i++)
		edits[i] = i;
	for (; *name; name++) {
		size_t diagonal = 0;
		for (size_t i = 1; i <= length; i++) {
			size_t replace = diagonal + (tolower((unsigned char)word[i - 1]) !=
						     tolower((unsigned char)*name));
			diagonal = edits[i];
			edits[i] = MIN(replace, MIN(edits[i], edits[i - 1]) + 1);
		}
		fewest = MIN(fewest, edits[length]);
	}
	return fewest;
}

static name_list nearest_names(const char *word, const name_list *names)
{
	size_t length = strnlen(word, WORD_LIMIT), fewest = (length + 1) / 3;
	name_list nearest = { 0 };

	vector_each(name, names) {
		size_t edits = edits_to_match(word, length, *name);
		if (edits < fewest) {
			fewest = edits;
			nearest.count = 0;
		}
		if (edits == fewest && nearest.count < SUGGESTION_LIMIT)
			vector_push(&nearest, *name);
	}
	return nearest;
}

static void add_names(text_buffer *text, const char *before, const name_list *names)
{
	for (size_t i = 0; i < names->count; i++) {
		buffer_add_printable(text, !i ? before : i + 1 < names->count ? ", " : " or ");
		buffer_add_printable(text, names->items[i]);
	}
}

struct error *error_unknown(const char *what, const char *word, const name_list *names,
			    bool list_all)
{
	scoped(vector_release) name_list nearest = nearest_names(word, names);
	scoped(vector_release) text_buffer help = { 0 };

	add_names(&help, "; did you mean ", &nearest);
	buffer_add_printable(&help, nearest.count ? "?" : "");
	if (list_all)
		add_names(&help, nearest.count ? " Choose " : "; choose ", names);
	return error_new("unknown %s '%s'%s", what, word, buffer_text(&help));
}

struct error *find_name(const char *what, const char *name, const char *(*name_at)(size_t),
			size_t *index)
{
	scoped(vector_release) name_list names = { 0 };

	for (*index = 0; name_at(*index); ++*index) {
		if (strcmp(name_at(*index), name) == 0)
			return NULL;
		vector_push(&names, name_at(*index));
	}
	return error_unknown(what, name, &names, true);
}
