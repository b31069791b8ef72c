/* What the names of the C library and of its functions tell. */
#pragma once

#include "base/macros.h"

bool libc_is_library(const char *file_name);

/* Whether a function, met among the outermost frames, only starts the program or a thread. */
bool libc_starts_up(const char *function, bool is_in_libc);
