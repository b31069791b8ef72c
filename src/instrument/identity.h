/* Asking a compiler what it is. */
#pragma once

#include "base/error.h"

enum compiler_family {
	COMPILER_GCC,
	COMPILER_CLANG, /* and those derived from it */
	COMPILER_OTHER
};

struct compiler_identity {
	enum compiler_family family;
	char target[64], version[32]; /* of GCC */
};

/* Runs the first `count` words of `command`. If they cannot be started, errno says why. */
struct error *compiler_identify(struct compiler_identity *identity, char **command, size_t count);
