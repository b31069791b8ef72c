/* Making portraits (format/portrait.h). */
#pragma once

#include "launch/inspect/family.h"
#include "launch/outside/address_space.h"

/*
 * Appends a portrait of each process. Each thread stands still only while its stack is copied.
 * `has_launcher` if they are all that is below one.
 */
void portray_processes(portrait_list *portraits, const pid_list *processes, bool has_launcher);

/* Gives a thread of the portrait its frames. Returns false if the walk guessed or broke off. */
bool portray_stack(struct portrait *portrait, struct portrait_thread *thread,
		   struct address_space *space, const struct snapshot *snapshot);

/* Whether one of the files is an MPI library. */
bool portray_has_mpi(const struct address_space *space);
