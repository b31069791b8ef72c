#include <langinfo.h>
#include <locale.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "report/formats.h"

enum {
	USUAL_WIDTH = 80,
	LEAST_WIDTH = 40,
	GREATEST_WIDTH = 10000
};

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value ? value : "";
}

/* Output that goes through a pager still ends on the terminal that standard error has. */
static long width_of(FILE *stream)
{
	long columns = strtol(variable("COLUMNS"), NULL, 10);
	struct winsize size;

	if (columns > 0)
		return columns;
	if ((!ioctl(fileno(stream), TIOCGWINSZ, &size) ||
	     !ioctl(STDERR_FILENO, TIOCGWINSZ, &size)) &&
	    size.ws_col)
		return size.ws_col;
	return 0;
}

static bool locale_is_unicode(void)
{
	locale_t locale = newlocale(LC_CTYPE_MASK, "", NULL);

	if (!locale)
		return false;
	bool unicode = strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;
	freelocale(locale);
	return unicode;
}

struct screen screen_of(FILE *stream)
{
	bool terminal = isatty(fileno(stream)) && strcmp(variable("TERM"), "dumb") != 0;
	long width = width_of(stream);

	return (struct screen){ .width = width ? MIN(MAX(width, LEAST_WIDTH), GREATEST_WIDTH)
					       : USUAL_WIDTH,
				.unknown = !width,
				.colour = terminal && !*variable("NO_COLOR"),
				.unicode = terminal && locale_is_unicode() };
}
