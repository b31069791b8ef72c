/* The filter of `tarry run`, and those that binaries carry. */
#pragma once

#include <tarry/runtime.h>

#include "filter/filter.h"
#include "runtime/regions/contexts.h"

bool filters_exclude(struct filter_subject subject);
bool filters_exclude_described(const struct tarry_function *function);

/*
 * For a function of which only the address is known; the thread must be busy. Where its symbol does
 * not tell, the answer is no, and analysis decides with the filters that this records.
 */
bool filters_exclude_address(struct thread *thread, uintptr_t address);

/* It applies to the binary in which its rules lie. */
void filters_add_built_in(const struct filter *filter);
