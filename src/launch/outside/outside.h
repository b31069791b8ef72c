/*
 * Sampling from outside, for what the runtime is not in: static programs, threads that bypass
 * pthread_create, and children of a raw clone. The collector finds them in /proc, and writes their
 * streams itself.
 */
#pragma once

#include "format/file_writer.h"
#include "launch/child.h"
#include "launch/collector/pool.h"

struct outside;

/*
 * `notes` and its file must outlive it. `program_is_bare` if the runtime cannot be loaded into the
 * program, which the user has then been told.
 */
struct outside *outside_new(const struct hub *settings, const struct pool *pool,
			    const char *experiment, struct stream_writer *notes, pid_t program,
			    bool program_is_bare);

/* When outside_serve() next has work, on CLOCK_MONOTONIC. */
uint64_t outside_due_ns(const struct outside *outside);
void outside_serve(struct outside *outside);

/* Hands what is new to the file. */
void outside_flush(struct outside *outside);

/* Ends every stream, accounts for what none has of `used`, and frees `outside`. */
void outside_end(struct outside *outside, struct child_cpu used);
