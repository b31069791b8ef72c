/* What tarry uses of OMPT, whose numbers and layouts the OpenMP standard fixes. */
#pragma once

#include <stdint.h>

union ompt_data {
	uint64_t value;
	void *pointer;
};

struct ompt_frame {
	uintptr_t exit_frame, enter_frame;
};

typedef void ompt_function(void);
typedef ompt_function *ompt_lookup(const char *name);
typedef int ompt_set_callback(int event, ompt_function *callback);
typedef int ompt_get_task_info(int ancestor_level, int *flags, union ompt_data **task,
			       struct ompt_frame **frame, union ompt_data **parallel, int *thread);

struct ompt_tool {
	int (*initialize)(ompt_lookup *lookup, int initial_device, union ompt_data *data);
	void (*finalize)(union ompt_data *data);
	union ompt_data data;
};

enum ompt_event {
	OMPT_PARALLEL_BEGIN = 3,
	OMPT_PARALLEL_END = 4,
	OMPT_TASK_CREATE = 5,
	OMPT_TASK_SCHEDULE = 6,
	OMPT_IMPLICIT_TASK = 7,
	OMPT_SYNC_REGION_WAIT = 16,
	OMPT_MUTEX_RELEASED = 17,
	OMPT_MUTEX_ACQUIRE = 26,
	OMPT_MUTEX_ACQUIRED = 27,
	OMPT_NEST_LOCK = 28,
};

enum {
	OMPT_SCOPE_BEGIN = 1,
	OMPT_PARALLEL_LEAGUE = 0x40000000,
};

enum ompt_task_flag {
	OMPT_TASK_INITIAL = 0x1,
	OMPT_TASK_EXPLICIT = 0x4,
	OMPT_TASK_TASKWAIT = 0x10,
};

enum ompt_task_status {
	OMPT_TASK_COMPLETE = 1,
	OMPT_TASK_YIELD = 2,
	OMPT_TASK_CANCEL = 3,
	OMPT_TASK_DETACH = 4,
	OMPT_TASK_SWITCH = 7,
	OMPT_TASKWAIT_COMPLETE = 8,
};

enum ompt_sync_region {
	OMPT_SYNC_BARRIER = 1,
	OMPT_SYNC_BARRIER_EXPLICIT = 3,
	OMPT_SYNC_TASKWAIT = 5,
	OMPT_SYNC_TASKGROUP = 6,
	OMPT_SYNC_BARRIER_OF_PARALLEL = 9,
	OMPT_SYNC_BARRIER_OF_TEAMS = 10,
};

enum ompt_mutex {
	OMPT_MUTEX_LOCK = 1,
	OMPT_MUTEX_TEST_LOCK = 2,
	OMPT_MUTEX_NEST_LOCK = 3,
	OMPT_MUTEX_TEST_NEST_LOCK = 4,
	OMPT_MUTEX_CRITICAL = 5,
	OMPT_MUTEX_ATOMIC = 6,
	OMPT_MUTEX_ORDERED = 7,
};
