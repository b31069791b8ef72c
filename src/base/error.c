#include "base/error.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

struct error {
	char *message;
};

static struct error *error_compose(const char *format, va_list arguments, const char *cause)
{
	scoped(free_pointer) char *text = text_vformat(format, arguments);
	struct error *err = allocate(1, sizeof *err);
	err->message = cause ? text_format("%s: %s", text, cause) : take(&text);
	return err;
}

struct error *error_new(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct error *err = error_compose(format, arguments, NULL);
	va_end(arguments);
	return err;
}

struct error *error_errno(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct error *err = error_compose(format, arguments, strerror(errno));
	va_end(arguments);
	return err;
}

struct error *error_wrap(struct error *cause, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct error *err = error_compose(format, arguments, cause->message);
	va_end(arguments);
	error_free(cause);
	return err;
}

const char *error_message(const struct error *err)
{
	return err->message;
}

void error_free(struct error *err)
{
	if (err)
		free(err->message);
	free(err);
}

int error_report(struct error *err, int status)
{
	say("%s", err->message);
	error_free(err);
	return status;
}

void say(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	scoped(free_pointer) char *text = text_vformat(format, arguments);
	va_end(arguments);

	for (char *at = text; *at; at++)
		if (iscntrl((unsigned char)*at))
			*at = '?';
	fprintf(stderr, "tarry: %s\n", text);
}
