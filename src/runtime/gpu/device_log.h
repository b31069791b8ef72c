/* The devices' side of every accelerator model: what ran when. Any thread may write to a log. */
#pragma once

#include <pthread.h>

#include "runtime/gpu/device_calls.h"

/* One moment on a log's clock and on ours. */
struct moment {
	uint64_t ns, ticks;
};

struct device_log {
	_Atomic clockid_t clock; /* of the times that it is given */
	_Atomic pid_t owner;	 /* a forked child starts anew */
	pthread_mutex_t lock;
	struct thread *stream; /* no thread is behind it */
	struct stepper starts, tickets;
	struct moment first, latest;
	double ticks_per_ns;
	struct work_name *names[256];
};

#define COPY_BETWEEN_DEVICES "<copy between devices>"

struct work {
	uint64_t start_ns, end_ns, queue, ticket;
	enum path_role role;
	/* A kernel's symbol, or "". For other work a constant, or NULL for its role's usual name.
	 */
	const char *name;
	uint64_t bytes;
};

/* Must precede the first work's start, and may be repeated. Returns false without memory. */
bool device_log_open(struct device_log *log);

/* Between these two, all work that is written must have ended already. */
void device_log_lock(struct device_log *log);
void device_log_unlock(struct device_log *log);

void device_log_write(struct device_log *log, const struct work *work);
void device_log_losses(struct device_log *log, uint64_t dropped, uint64_t unfinished);
