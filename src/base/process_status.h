/* What /proc/PID/stat says. */
#pragma once

#include <sys/types.h>

#include "base/macros.h"

/* As proc(5) numbers them. Each count of faults is followed by that of the waited-for children. */
enum {
	STATUS_PARENT = 4,
	STATUS_FLAGS = 9,
	STATUS_MINOR_FAULTS = 10,
	STATUS_MAJOR_FAULTS = 12,
	STATUS_USER_TICKS = 14,
	STATUS_SYSTEM_TICKS,
	STATUS_CHILDREN_USER_TICKS,
	STATUS_CHILDREN_SYSTEM_TICKS,
	STATUS_THREADS = 20,
	STATUS_START_TICKS = 22,
	STATUS_VIRTUAL_BYTES,
	STATUS_RESIDENT_PAGES,
	STATUS_FIELD_COUNT
};

struct process_status {
	char name[16], state;
	uint64_t field[STATUS_FIELD_COUNT];
};

/* Returns false, with all zero, if the process has gone. */
bool process_status_read(struct process_status *status, pid_t pid);
