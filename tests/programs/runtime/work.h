/* Known amounts of work and checks, for the programs that try the runtime. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A frame that stays, under its own name. Built with -fno-optimize-sibling-calls. */
#define FRAME __attribute__((noinline, used))

#define EXPECT(condition)                                                                    \
	((condition) ? (void)0                                                               \
		     : (dprintf(2, "line %d: %s (errno %d)\n", __LINE__, #condition, errno), \
			_exit(99)))

static inline double seconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Uses this much CPU time, however busy the machine is. */
FRAME static void burn(double cpu_seconds)
{
	double end = seconds(CLOCK_THREAD_CPUTIME_ID) + cpu_seconds;

	while (seconds(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < 20000; i++)
			;
}

static inline void run_threads(int count, void *(*routine)(void *),
			       const pthread_attr_t *attributes)
{
	pthread_t *threads = calloc(count, sizeof *threads);

	for (int i = 0; i < count; i++)
		EXPECT(pthread_create(&threads[i], attributes, routine, NULL) == 0);
	for (int i = 0; i < count; i++)
		EXPECT(pthread_join(threads[i], NULL) == 0);
	free(threads);
}

static inline void expect_exit(pid_t pid, int status)
{
	int got;

	EXPECT(waitpid(pid, &got, 0) == pid && WIFEXITED(got) && WEXITSTATUS(got) == status);
}

struct scene {
	const char *name;
	void (*play)(void);
};

#define SCENE(name)         \
	{                   \
#name, name \
	}

/* A main() that plays the scene which its first argument names. */
#define PLAY_ONE_OF(...)                                                                  \
	int main(int argc, char **argv)                                                   \
	{                                                                                 \
		static const struct scene scenes[] = { __VA_ARGS__ };                     \
		for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) { \
			if (strcmp(argv[1], scenes[i].name) == 0) {                       \
				scenes[i].play();                                         \
				return 0;                                                 \
			}                                                                 \
		}                                                                         \
		return 98;                                                                \
	}
