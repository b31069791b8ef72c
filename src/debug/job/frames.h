/* Which frames of a stack tell something. All stacks here are outermost first. */
#pragma once

#include "debug/job/job.h"

/* Removes the C library's start-up code and a sample that is being taken. Returns what is left. */
size_t frames_trim(struct named_frame *frames, size_t count);

/* The index of the program's outermost call of MPI, or `count`. */
size_t frames_find_mpi_call(const struct named_frame *frames, size_t count);

/* Like "MPI_Send" for any of its names, such as "PMPI_Send". It points into `function`. */
const char *frames_call_name(const char *function);

/* Whether it is neither the system's, nor MPI's, nor tarry's. */
bool frame_is_programs_own(const struct named_frame *frame);

/* The innermost frame of the program's own, or failing that the innermost; NULL if none. */
const struct named_frame *frames_find_own(const struct named_frame *frames, size_t count);

/* Whether a frame's function has this in its name. */
bool frames_mention(const struct named_frame *frames, size_t count, const char *text);

/* Whether the stack is that of a thread which an MPI library started for itself. */
bool frames_are_mpi_helper(const struct named_frame *frames, size_t count);

/* Appends the frames to show. Unless `is_full`, calls of MPI and libc have no inside. */
void frames_show(const struct named_frame *frames, size_t count, bool is_full, stack_frames *shown);
