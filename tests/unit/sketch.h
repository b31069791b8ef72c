/* Results made by hand, and reports on them as text. */
#pragma once

#include "report/report.h"

/* Ranks of `threads` threads each, all living for `wall` seconds. */
void sketch_init(struct result *result, uint32_t ranks, uint32_t threads, double wall);

/*
 * Frames joined by '/'. "loop at ..." is a loop, "FILE.c:N" a line, "MPI_..." an MPI call and
 * "<...>" a marker, unless it has a '+'. A '~' before a name makes it inlined, and a '$' puts it in
 * the C library and a '%' in the kernel.
 */
node_id sketch_path(struct result *result, const char *path);

void sketch_add(struct result *result, metric_id metric, location_id location, const char *path,
		double value);

/* Adds the time, the wait and its link. */
void sketch_wait(struct result *result, metric_id metric, location_id waiter, location_id awaited,
		 const char *path, double seconds);
void sketch_blame(struct result *result, metric_id metric, const char *waiting_path,
		  location_id cause, const char *cause_path, double seconds);

/* Two ranks for 10 s, with a row in every table. Rank 1 waits 6 s for rank 0's `force`. */
void sketch_imbalanced(struct result *result);

struct question {
	const char *view, *format, *detail, *ranks, *threads;
	struct request request;
	struct screen screen; /* 80 columns unless given */
};

/* Seals the result. The text is the report, or "error: " and the message. The caller frees it. */
char *sketch_report(struct result *result, struct question question);
#define REPORT(result, ...) sketch_report(result, (struct question){ __VA_ARGS__ })

void assert_contains(const char *text, const char *part);
void assert_lacks(const char *text, const char *part);
