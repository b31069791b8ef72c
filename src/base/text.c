#include "base/text.h"

#include <ctype.h>

char *trim_spaces(char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	for (char *end = strchr(text, '\0'); end > text && isspace((unsigned char)end[-1]);)
		*--end = '\0';
	return text;
}

char *next_line(char **rest, char **comment)
{
	char *after = strsep(rest, "\n");
	char *line = strsep(&after, "#");

	*comment = after ? trim_spaces(after) : NULL;
	return line ? trim_spaces(line) : NULL;
}
