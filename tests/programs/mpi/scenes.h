/*
 * A test program is a series of scenes, one function each. A scene states what tarry must report
 * for it, in the file expected.RANK, and checks that MPI's own results are still right.
 */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SCENE(name) static __attribute__((noinline)) void name(void)
#define WORLD MPI_COMM_WORLD

/* Open MPI 5 has all of MPI 4 but the large counts. */
#define MOST_OF_MPI_4 (MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5)

#define CHECK(condition)                                                        \
	do {                                                                    \
		if (!(condition)) {                                             \
			fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
			exit(1);                                                \
		}                                                               \
	} while (0)

/* The sum of `metric` over this rank's calls of MPI_`call` in this scene. */
#define EXPECT_BETWEEN(call, metric, low, high)                                               \
	fprintf(expected, "%s MPI_%s %s %.9f %.9f\n", __func__, call, #metric, (double)(low), \
		(double)(high))
#define EXPECT(call, metric, value) EXPECT_BETWEEN(#call, metric, value, value)

/* Rank `late` sleeps before the statement, so that rank `waiter` waits for most of it. */
#define EXPECT_WAIT(late, waiter, call, metric, ...)                                       \
	do {                                                                               \
		MPI_Barrier(WORLD);                                                        \
		if (rank == (late))                                                        \
			usleep(120000);                                                    \
		double took = -MPI_Wtime();                                                \
		__VA_ARGS__;                                                               \
		took += MPI_Wtime();                                                       \
		if (rank == (waiter))                                                      \
			EXPECT_BETWEEN(#call, metric, took < 0.1 ? 0 : 0.03, took * 1.01); \
	} while (0)

static int rank, size;
static FILE *expected;

static inline void scenes_open(MPI_Comm all)
{
	char name[32];

	MPI_Comm_rank(all, &rank);
	MPI_Comm_size(all, &size);
	snprintf(name, sizeof name, "expected.%d", rank);
	CHECK((expected = fopen(name, "w")));
}

static inline int scenes_play(void (*const scenes[])(void))
{
	MPI_Init(NULL, NULL);
	scenes_open(WORLD);
	for (; *scenes; scenes++) {
		(*scenes)();
		MPI_Barrier(WORLD);
	}
	MPI_Finalize();
	return 0;
}
#define PLAY(...) scenes_play((void (*const[])(void)){ __VA_ARGS__, NULL })
