/* Other processes, as /proc tells of them without stopping them. */
#pragma once

#include <sys/types.h>

#include "base/system_file.h"
#include "format/portrait.h"

typedef VECTOR(pid_t) pid_list;

/* Appends a process's threads in order of creation, or the children of one. */
void family_list_threads(pid_t pid, pid_list *threads);
void family_list_children(pid_t pid, pid_t tid, pid_list *children);

/*
 * Appends the process and all below it, less launchers, tarry itself and what the list has. Returns
 * true if it left out a launcher.
 */
bool family_list(pid_t root, pid_list *members);

/* The process that a thread belongs to. */
pid_t family_leader(pid_t tid);

/* Removes the kernel's mark from the path of a deleted file. Returns whether it had one. */
bool family_strip_deleted(char *path);

/* The name of its program. The caller frees it. */
char *family_program(pid_t pid);

/* The kernel's letter for a thread's state, or 0 if it is gone. */
char family_thread_state(pid_t pid, pid_t tid);

/*
 * The rank that a launcher gave in `environment`, whose entries end in zeros, or PORTRAIT_NO_RANK.
 * `is_all_here`, which may be NULL, tells if the launcher put all ranks on this machine.
 */
uint32_t family_rank(const byte_vector *environment, bool *is_all_here);

/* Reads as much as it can, from the start, and returns how much. */
size_t family_read(pid_t pid, uintptr_t address, void *out, size_t size);

/* The debugger that is attached to it, or 0. */
pid_t family_tracer(pid_t pid);

/* Why ptrace refuses us the process, in words that the caller frees. */
char *family_refusal(pid_t pid);
