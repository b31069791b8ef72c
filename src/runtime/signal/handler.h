/*
 * The sampling signal is the one that glibc keeps for cancelling threads. A program cannot catch,
 * block, ignore or wait for that one through libc, so it needs no hiding, and debuggers pass it
 * on in silence. Whatever is not from our timers goes to the handler that we replaced.
 */
#pragma once

#include "runtime/signal/state.h"

enum {
	SAMPLE_SIGNAL = 32
};

/* The kernel's own layout. */
struct kernel_sigaction {
	void (*handler)(int, siginfo_t *, void *);
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

/* Installs the handler. `model` lends it libc's way to return from a signal. */
bool handler_install(const struct kernel_sigaction *model);

/* Installs it again if libc has put its own in its place. */
void handler_reinstall(void);

/* SIG_BLOCK or SIG_UNBLOCK for the calling thread. */
void sample_signal_mask(int how);

/* Has another thread of this process write what it holds back. It cuts a timed sleep short. */
void handler_ask_to_write(pid_t thread_id);

/* Waits until those asked have done so, or for a tenth of a second. */
void handler_await_writers(void);
