#include "binary/loop_statement.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"

enum {
	REACH = 16,
	COLUMNS_LOOKED_AT = 200
};

static const char *after_blanks(const char *text)
{
	return text + strspn(text, " \t\r");
}

static bool starts_with_word(const char *text, const char *word)
{
	size_t length = strlen(word);

	return strncasecmp(text, word, length) == 0 && !isalnum((unsigned char)text[length]) &&
	       text[length] != '_' && *after_blanks(text + length) != '=';
}

static bool opens_loop(const char *text)
{
	/* Fortran may put a number or a name first. */
	text = after_blanks(text);
	text = after_blanks(text + strspn(text, "0123456789"));
	size_t name = strcspn(text, " \t:(");
	const char *colon = after_blanks(text + name);
	if (name && colon[0] == ':' && colon[1] != ':')
		text = after_blanks(colon + 1);
	return starts_with_word(text, "for") || starts_with_word(text, "while") ||
	       starts_with_word(text, "do") || starts_with_word(text, "forall");
}

/* Also true of a line that only begins the statement below it. */
static bool holds_no_statement(const char *text)
{
	const char *first = after_blanks(text), *ampersand = strrchr(text, '&');

	return !*first || strchr("!#/*", *first) || starts_with_word(text, "c") ||
	       (*first == '{' && !*after_blanks(first + 1)) ||
	       (ampersand && !*after_blanks(ampersand + 1));
}

/* `for (...) statement;` is complete, so what follows it is not its body. */
static bool is_complete(const char *text)
{
	const char *semicolon = strrchr(text, ';'), *comment = strstr(text, "//");

	return semicolon &&
	       (!*after_blanks(semicolon + 1) || after_blanks(semicolon + 1) == comment ||
		*after_blanks(semicolon + 1) == '}');
}

static bool is_directive(const char *text)
{
	text = after_blanks(text);
	return strncasecmp(text + !!*text, "$omp", 4) == 0 ||
	       (*text == '#' && strstr(text, " omp "));
}

/* The lines around one line of a file, cut to length. Those that the file lacks are empty. */
struct excerpt {
	char lines[2 * REACH + 1][COLUMNS_LOOKED_AT];
};

static void read_excerpt(struct excerpt *excerpt, const struct mapped_file *file, uint32_t middle)
{
	const char *start = (const char *)file->bytes, *limit = start + file->size;

	for (int64_t index = REACH + 1 - (int64_t)middle; index <= 2 * REACH && start < limit;
	     index++) {
		const char *newline = memchr(start, '\n', limit - start);
		size_t length = (newline ? newline : limit) - start;
		if (index >= 0)
			memcpy(excerpt->lines[index], start, MIN(length, COLUMNS_LOOKED_AT - 1));
		start += length + !!newline;
	}
}

static bool search(const struct excerpt *excerpt, enum glance glance, uint32_t *line)
{
	int direction = glance == GLANCE_ABOVE ? -1 : 1;

	if (glance == GLANCE_HERE)
		return opens_loop(excerpt->lines[REACH]);
	if (glance == GLANCE_BELOW_DIRECTIVE && !is_directive(excerpt->lines[REACH]))
		return false;
	for (int distance = direction; abs(distance) <= REACH; distance += direction) {
		const char *text = excerpt->lines[REACH + distance];
		if (opens_loop(text) && !(glance == GLANCE_ABOVE && is_complete(text))) {
			*line += distance;
			return true;
		}
		if (!holds_no_statement(text) &&
		    !(direction > 0 && strchr(excerpt->lines[REACH + distance - 1], '\\')))
			break;
	}
	return false;
}

enum loop_statement loop_statement_find(const char *path, uint64_t built_ns, enum glance glance,
					uint32_t *line)
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };
	struct stat status;

	if (*path != '/' || stat(path, &status) || !S_ISREG(status.st_mode) ||
	    timespec_ns(status.st_mtim) > built_ns)
		return SOURCE_UNREADABLE;

	struct error *err = mapped_file_open(&file, path);
	if (err)
		error_free(err);
	if (!file.size)
		return SOURCE_UNREADABLE;

	struct excerpt excerpt = { 0 };
	read_excerpt(&excerpt, &file, *line);
	return search(&excerpt, glance, line) ? LOOP_STATEMENT : NO_LOOP_STATEMENT;
}
