/* A stand-in for CUDA and CUPTI in one library, with one device whose work only takes time. */
#pragma once

/* Starts a tool as the driver does, and returns whether there was one. */
int simulator_start(void);

/* A runtime call that makes a driver call. Stream 0 is not special. */
void simulator_launch(const char *symbol, long microseconds, long stream);
void simulator_synchronise(long stream);
void simulator_allocate(long bytes);

/* Subscribes as a profiler in the program would, and returns how many calls that one then sees. */
int simulator_profile(void);
void simulator_drop(long records);
