#include "binary/source/loop_statement.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"

enum {
	LARGEST_SOURCE = 4 << 20,
	REACH = 16,
	TAB_WIDTH = 8,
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
	int unclosed = 0;

	for (const char *at = text; semicolon && at < semicolon; at++)
		unclosed += (*at == '(') - (*at == ')');
	return semicolon && !unclosed &&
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

/* A file's text, in which each line ends in a zero. */
struct source_text {
	char *bytes;
	VECTOR(uint32_t) line_starts;
};

static void read_excerpt(struct excerpt *excerpt, const struct source_text *text, uint32_t middle)
{
	for (int64_t index = 0; index <= 2 * REACH; index++) {
		uint64_t line = middle + index - REACH - 1;
		if (line < text->line_starts.count) {
			const char *start = text->bytes + text->line_starts.items[line];
			memcpy(excerpt->lines[index], start, strnlen(start, COLUMNS_LOOKED_AT - 1));
		}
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

static struct source_text *read_source(const char *path, uint64_t built_ns)
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };
	struct stat status;

	if (*path != '/' || stat(path, &status) || !S_ISREG(status.st_mode) ||
	    timespec_ns(status.st_mtim) > built_ns || status.st_size > LARGEST_SOURCE)
		return NULL;

	struct error *err = mapped_file_open(&file, path);
	if (err)
		error_free(err);
	if (!file.size)
		return NULL;

	struct source_text *text = allocate(1, sizeof *text);
	text->bytes = memcpy(allocate(file.size + 1, 1), file.bytes, file.size);
	for (char *rest = text->bytes, *line; (line = strsep(&rest, "\n"));)
		vector_push(&text->line_starts, line - text->bytes);
	return text;
}

static const struct source_text *text_of(struct source_texts *texts, const char *path)
{
	uint64_t *number = map_slot(&texts->by_path, 0, hash_bytes(0, path, strlen(path)));

	if (!*number) {
		vector_push(&texts->texts, read_source(path, texts->built_ns));
		*number = texts->texts.count;
	}
	return texts->texts.items[*number - 1];
}

enum loop_statement loop_statement_find(struct source_texts *texts, const char *path,
					enum glance glance, uint32_t *line)
{
	const struct source_text *text = text_of(texts, path);

	if (!text)
		return SOURCE_UNREADABLE;

	struct excerpt excerpt = { 0 };
	read_excerpt(&excerpt, text, *line);
	return search(&excerpt, glance, line) ? LOOP_STATEMENT : NO_LOOP_STATEMENT;
}

/* In C or C++: by a keyword, a label, a directive or what could be a macro. */
static bool may_open_loop(const char *text)
{
	const char *first = after_blanks(text);

	if (*first == '#' || isupper((unsigned char)*first))
		return true;
	for (const char *word = first, *end; *word; word = end + (end == word)) {
		for (end = word; isalnum((unsigned char)*end) || *end == '_';)
			end++;
		if (end == word || starts_with_word(word, "if") || starts_with_word(word, "else"))
			continue;
		const char *next = after_blanks(end);
		if (!*next || *next == '(' || *next == '{' || starts_with_word(word, "do") ||
		    (word == first && next[0] == ':' && next[1] != ':'))
			return true;
	}
	return false;
}

bool loop_statement_is_innermost(struct source_texts *texts, const char *path, uint32_t loop_line,
				 uint32_t line)
{
	const struct source_text *text = text_of(texts, path);

	if (!text || line <= loop_line || line - loop_line > REACH)
		return false;

	struct excerpt excerpt = { 0 };
	read_excerpt(&excerpt, text, loop_line);
	for (uint32_t distance = 1; distance <= line - loop_line; distance++)
		if (may_open_loop(excerpt.lines[REACH + distance]))
			return false;

	/* Any Fortran statement can be a loop over an array, so `do` is left out. */
	const char *head = after_blanks(excerpt.lines[REACH]);
	return starts_with_word(head, "for") || starts_with_word(head, "while");
}

static size_t indentation(const char *text)
{
	size_t columns = 0;

	for (; *text == ' ' || *text == '\t'; text++)
		columns += *text == ' ' ? 1 : TAB_WIDTH - columns % TAB_WIDTH;
	return columns;
}

bool loop_statement_excludes(struct source_texts *texts, const char *path, uint32_t loop_line,
			     uint32_t line)
{
	const struct source_text *text = text_of(texts, path);
	int64_t distance = (int64_t)line - loop_line;

	if (!text || !distance || llabs(distance) > REACH)
		return false;

	struct excerpt excerpt = { 0 };
	read_excerpt(&excerpt, text, loop_line);
	const char *head = excerpt.lines[REACH], *other = excerpt.lines[REACH + distance];
	if (!opens_loop(head) || !opens_loop(other) || indentation(other) > indentation(head))
		return false;
	if (distance < 0)
		return indentation(other) < indentation(head);

	/* Some write the loops of a nest flush, so the body must be seen to stand further in. */
	for (int i = 1; i < distance; i++)
		if (!holds_no_statement(excerpt.lines[REACH + i]))
			return is_complete(head) ||
			       indentation(excerpt.lines[REACH + i]) > indentation(head);
	return is_complete(head);
}

void source_texts_release(struct source_texts *texts)
{
	vector_each(text, &texts->texts) {
		if (*text) {
			free((*text)->bytes);
			vector_release(&(*text)->line_starts);
		}
		free(*text);
	}
	vector_release(&texts->texts);
	map_release(&texts->by_path);
}
