/* cmocka, with the headers it needs first and checks for our error type. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

static inline void assert_succeeds(struct error *err)
{
	if (err)
		fail_msg("%s", error_message(err));
}

static inline void assert_fails_with(struct error *err, const char *words)
{
	if (!err)
		fail_msg("no error, expected one with '%s'", words);
	else if (!strstr(error_message(err), words))
		fail_msg("'%s' lacks '%s'", error_message(err), words);
	error_free(err);
}
