/* A stand-in for CUDA and CUPTI in one library, with two devices whose work only takes time. */
#pragma once

/* All other streams are on the first device, which is always the current one. */
enum {
	SECOND_DEVICES_STREAM = 9
};

enum direction {
	TO_DEVICE,
	FROM_DEVICE,
	WITHIN_DEVICE,
	BETWEEN_DEVICES
};

/* Starts a tool as the driver does, and returns whether there was one. */
int simulator_start(void);

/* Each is a runtime call that makes a driver call. Streams 0 to 2 are CUDA's default ones. */
void simulator_launch(const char *symbol, long microseconds, long stream);
void simulator_synchronise(long stream);
void simulator_allocate(long bytes);
void simulator_allocate_rows(long width, long height);
void simulator_copy(enum direction direction, long bytes, long stream, int waits);
void simulator_fill(long bytes, long stream);
void simulator_record_event(long event, long stream);
void simulator_await_event(long event);
void simulator_follow_event(long stream, long event);
void simulator_launch_graph(long microseconds, long stream);
void simulator_await_second_device(void);
void simulator_reset(void); /* loses all work that has not been fetched */

/* Subscribes as a profiler in the program would, and returns how many calls that one then sees. */
int simulator_profile(void);
void simulator_drop(long records);

/* Adds a record that CUPTI cannot step over. */
void simulator_leave_incomplete(void);
