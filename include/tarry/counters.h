/*
 * Counting events in a part of your own code. Link with -ltarry-counters. It needs no `tarry run`.
 *
 *	struct tarry_counters *counters = tarry_counters_open("cycles,instructions");
 *	long long counts[2];
 *	tarry_counters_start(counters);
 *	solve();
 *	tarry_counters_read(counters, counts);
 *
 * A set counts the thread that opened it. One thread at a time may use it. Those that return int
 * return 0, or else -1 with the cause in tarry_counters_error().
 */
#ifndef TARRY_COUNTERS_H
#define TARRY_COUNTERS_H

#ifdef __cplusplus
extern "C" {
#endif

/* In place of a count that the processor never had room for. */
#define TARRY_NOT_COUNTED (-0x7fffffffffffffffLL - 1)

struct tarry_counters;

/* Takes events and presets as `tarry stat -e` does. The set is stopped. NULL on failure. */
struct tarry_counters *tarry_counters_open(const char *events);
void tarry_counters_close(struct tarry_counters *counters);

/* Of the calling thread's latest failure. */
const char *tarry_counters_error(void);

int tarry_counters_size(const struct tarry_counters *counters);
const char *tarry_counters_name(const struct tarry_counters *counters, int index);

/* Counts add up over all starts, until a reset. */
int tarry_counters_start(struct tarry_counters *counters);
int tarry_counters_stop(struct tarry_counters *counters);
int tarry_counters_reset(struct tarry_counters *counters);

/* Stores one count for each event, started or not. Those that took turns are scaled up. */
int tarry_counters_read(struct tarry_counters *counters, long long *counts);

/* As of the latest read: the part of the time, from 0 to 1, in which the event was counted. */
double tarry_counters_coverage(const struct tarry_counters *counters, int index);

#ifdef __cplusplus
}
#endif
#endif
