#include "binary/loop_statement.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"

enum {
	LINES_LOOKED_AT = 16,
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

static enum loop_statement search(const struct mapped_file *file, uint32_t *line)
{
	const char *begin = (const char *)file->bytes, *limit = begin + file->size, *end = begin;

	for (uint32_t passed = 1; (end = memchr(end, '\n', limit - end)) && passed < *line;
	     passed++)
		end++;
	for (uint32_t up = 0; end && up < MIN(LINES_LOOKED_AT, *line); up++) {
		const char *before = memrchr(begin, '\n', end - begin),
			   *start = before ? before + 1 : begin;
		char text[COLUMNS_LOOKED_AT] = "";
		memcpy(text, start, MIN((size_t)(end - start), sizeof text - 1));
		if (opens_loop(text) && !(up && is_complete(text))) {
			*line -= up;
			return LOOP_STATEMENT;
		}
		if (up && !holds_no_statement(text))
			break;
		end = before;
	}
	return NO_LOOP_STATEMENT;
}

enum loop_statement loop_statement_above(const char *path, uint64_t built_ns, uint32_t *line)
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };
	struct stat status;

	if (*path != '/' || stat(path, &status) || !S_ISREG(status.st_mode) ||
	    timespec_ns(status.st_mtim) > built_ns)
		return SOURCE_UNREADABLE;

	struct error *err = mapped_file_open(&file, path);
	if (err)
		error_free(err);
	return file.size ? search(&file, line) : SOURCE_UNREADABLE;
}
