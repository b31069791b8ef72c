/* Hiding our two variables from the program, and giving them to the programs that it starts. */
#pragma once

#include "format/handover.h"

/* Like getenv(), which a shell replaces with one that does not work yet. */
char *environment_value(const char *name);

/* Reads our variables and removes them. Returns false if there are none. */
bool environment_take(struct handover *handover);

/* False for a list that the kernel would refuse with EFAULT. The list may be NULL. */
bool strings_are_readable(char *const *strings);

/* The words of space that environment_for_child() needs; at least 1. */
size_t environment_space(char *const *environment);

/* `environment`, extended in `space` if the new program should join our collector. */
char *const *environment_for_child(char **space, char *const *environment,
				   uint64_t accounted_cpu_ns);
