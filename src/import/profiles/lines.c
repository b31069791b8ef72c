#include "import/profiles/lines.h"

#include <math.h>
#include <stdlib.h>

struct lines lines_of(struct mapped_file file)
{
	const char *text = file.size ? (const char *)file.bytes : "";
	struct lines lines = { { text, text + file.size } };

	slice_skip(&lines.rest, "\xef\xbb\xbf");
	return lines;
}

bool lines_next(struct lines *lines, struct slice *line)
{
	while (lines->rest.at) {
		*line = slice_trim(slice_split(&lines->rest, "\n"));
		lines->number++;
		if (slice_size(*line))
			return true;
	}
	return false;
}

static bool is_blank(char character)
{
	return character == ' ' || character == '\t' || character == '\r';
}

struct slice slice_trim(struct slice slice)
{
	while (slice.at < slice.end && is_blank(*slice.at))
		slice.at++;
	while (slice.at < slice.end && is_blank(slice.end[-1]))
		slice.end--;
	return slice;
}

bool slice_number(struct slice slice, double *value)
{
	enum {
		EXACT_DIGITS = 15
	};
	size_t size = slice_size(slice), digits = 0;
	char text[64], *end;
	uint64_t whole = 0;

	if (!size || size >= sizeof text)
		return false;
	for (; digits < MIN(size, EXACT_DIGITS) && (uint8_t)(slice.at[digits] - '0') < 10; digits++)
		whole = 10 * whole + slice.at[digits] - '0';
	*value = whole;
	if (digits == size)
		return true;
	memcpy(text, slice.at, size);
	text[size] = 0;
	*value = strtod(text, &end);
	return end == text + size && isfinite(*value) && !strpbrk(text, "xX");
}

struct slice slice_split(struct slice *rest, const char *separator)
{
	const char *found = slice_find(*rest, separator);
	struct slice head = { rest->at, found ? found : rest->end };

	rest->at = found ? found + strlen(separator) : NULL;
	return head;
}
