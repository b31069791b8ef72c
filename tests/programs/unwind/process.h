/* The running process as a target of the unwinder. */
#pragma once

#include "unwind/unwind.h"

#define KEEP __attribute__((noinline))

/* The calling thread's stack and the modules that are loaded now. */
struct unwind_target process_target(void);
