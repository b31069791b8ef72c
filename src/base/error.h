/* Errors of host code: a function returns NULL on success, and the caller owns anything else. */
#pragma once

#include "base/macros.h"

struct error;

__attribute__((returns_nonnull)) PRINTF_LIKE(1, 2) struct error *error_new(const char *format, ...);

/* The message is followed by ": " and the text for errno. */
__attribute__((returns_nonnull))
PRINTF_LIKE(1, 2) struct error *error_errno(const char *format, ...);

/* Puts context and ": " before the message. Consumes `cause`. */
__attribute__((returns_nonnull))
PRINTF_LIKE(2, 3) struct error *error_wrap(struct error *cause, const char *format, ...);

const char *error_message(const struct error *err);
void error_free(struct error *err);

/* Prints "tarry: MESSAGE" on standard error, frees `err` and returns `status`. */
int error_report(struct error *err, int status);

/* Prints one line "tarry: ..." on standard error, with control characters made harmless. */
PRINTF_LIKE(1, 2) void say(const char *format, ...);

#define TRY(call)                                \
	do {                                     \
		struct error *failure_ = (call); \
		if (failure_)                    \
			return failure_;         \
	} while (0)
