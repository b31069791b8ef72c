#include "import/libc_names.h"

#include <string.h>

#include "import/signature.h"

bool libc_is_library(const char *file_name)
{
	return starts_with(file_name, "libc.so") || starts_with(file_name, "libc-2.") ||
	       starts_with(file_name, "libpthread");
}

/* A stripped C library has no names for most of these. */
bool libc_starts_up(const char *function, bool is_in_libc)
{
	static const char *const names[] = {
		"_start",
		"__libc_start_main",
		"__libc_start_main_impl",
		"__libc_start_call_main",
		"clone",
		"__clone",
		"__GI___clone",
		"generic_start_main",
		"clone3",
		"__clone3",
		"__GI___clone3",
		"thread_start",
		"start_thread",
	};

	if (!is_in_libc)
		return strcmp(function, "_start") == 0;
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strcmp(function, names[i]) == 0)
			return true;
	return function[0] == '<';
}
