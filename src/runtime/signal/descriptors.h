/*
 * The descriptors of counters, which are the only ones that tarry holds in a program. They lie
 * where the program will not miss the numbers, and are known by their event's id, since it may yet
 * close or reuse any. All of this keeps errno.
 */
#pragma once

#include "base/macros.h"

/* Moves a new perf event out of the program's way. Returns its number, or -1 having closed it. */
int descriptor_adopt(int descriptor, uint64_t *id);
void descriptor_close(int descriptor);

bool descriptor_has_event(int descriptor, uint64_t id);
bool descriptor_is_ours(int descriptor);

/* The lowest of ours from `first` to `last`, or -1. */
int descriptors_first_in(unsigned first, unsigned last);

/* In a forked child: closes those of all the parent's threads. */
void descriptors_forget_parent(void);
