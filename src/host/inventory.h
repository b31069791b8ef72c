/* `tarry info`: what this machine has and permits. Only the analysis program may call these. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* The sections on processors, memory, caches and TLBs. */
void inventory_print_machine(FILE *stream);

/* Tries every event that has a name. Native ones are only counted, unless `in_full`. */
void inventory_print_events(FILE *stream, bool in_full);

/* Says what the events are to the kernel, and if they work. Returns false if some do not. */
bool inventory_explain_events(FILE *stream, char **words, size_t count);

/* Prints the lines that counters_resolve() asks for. */
void inventory_encode(FILE *stream, char **names, size_t count);
