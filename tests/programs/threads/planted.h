/* A delay that one thread plants and another times. Built with -fno-optimize-sibling-calls. */
#pragma once

#include <stdatomic.h>

#include "runtime/work.h"

enum {
	ROUNDS = 5
};

static _Atomic double culprit_end;
static double least_wait, most_wait;
static atomic_int turn;

FRAME static void culprit(void)
{
	burn(0.03);
	culprit_end = seconds(CLOCK_MONOTONIC);
}

FRAME static void innocent(void)
{
	burn(0.005);
}

static inline double wait_begins(void)
{
	return seconds(CLOCK_MONOTONIC);
}

/* The wait lasted until the culprit was done at least, and no longer than the call. */
static inline void wait_ends(double begin)
{
	least_wait += culprit_end > begin ? culprit_end - begin : 0;
	most_wait += seconds(CLOCK_MONOTONIC) - begin;
}

#define TIMED(statement)                       \
	do {                                   \
		double begin_ = wait_begins(); \
		statement;                     \
		wait_ends(begin_);             \
	} while (0)

/* Orders two threads in a way that tarry does not see. */
static inline void await_turn(int number)
{
	while (turn < number)
		usleep(50);
}

__attribute__((destructor)) static void print_waits(void)
{
	printf("%f %f\n", least_wait, most_wait);
}

/* The main thread waits for a lock that the other holds while it runs the culprit. */
#define CONTEND(is_holder, lock, unlock)                  \
	for (int round_ = 0; round_ < ROUNDS; round_++) { \
		innocent();                               \
		if (is_holder) {                          \
			await_turn(2 * round_);           \
			lock;                             \
			turn++;                           \
			culprit();                        \
			unlock;                           \
		} else {                                  \
			await_turn(2 * round_ + 1);       \
			TIMED(lock);                      \
			unlock;                           \
			turn++;                           \
		}                                         \
	}
