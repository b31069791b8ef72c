/* The collector's side of the hub (format/hub.h): it moves blocks into the data file. */
#pragma once

#include "base/error.h"
#include "format/handover.h"
#include "format/hub.h"
#include "launch/claim.h"
#include "launch/collector/pool.h"
#include "launch/counting.h"
#include "launch/launch.h"

struct collector;

/* What a thread does, or a sleep that it begins, is in the file after at most this long. */
enum {
	COLLECTOR_LAG_US = 800 * 1000
};

/* Makes the hub. `rate_problem` is set, for the caller to free, if the rate cannot be had. */
struct error *collector_create(struct collector **out, uint32_t rate_hz,
			       struct error **rate_problem);
struct error *collector_set_regions(struct collector *collector,
				    const struct region_options *options);
void collector_release(struct collector **collector);

/* Starts the data file. `claim` and `place` must outlive the collector. */
void collector_begin(struct collector *collector, const struct claim *claim,
		     const struct place *place, uint64_t trace_budget);

/* Says what is counted. Unless the rate is 0, each thread of the program then samples on that. */
void collector_count(struct collector *collector, const struct counter_group *group);

/* The collector's own stream. Further streams may be written to its file. */
struct stream_writer *collector_stream(struct collector *collector);

/* Call it once the program runs. `is_bare` if the runtime cannot be loaded into it. */
void collector_follow(struct collector *collector, pid_t program, bool is_bare);

/* What a program needs to join, as of now. */
struct handover collector_handover(const struct collector *collector);

struct hub *collector_hub(const struct collector *collector);
const struct pool *collector_pool(const struct collector *collector);

/*
 * Waits until the doorbell is no longer `seen` or a flush is due, then writes what is ready.
 * Returns an error, once, if the file cannot be written; measuring has then stopped.
 */
struct error *collector_serve(struct collector *collector, uint32_t seen);

/* Adds a sentence for the report. */
void collector_note(struct collector *collector, const char *sentence);

/* Adds a RECORD_HANG. */
void collector_note_hang(struct collector *collector, bool is_fatal, const char *verdict);

/* Writes all that is left, and how the program ended. Errors are as in collector_serve(). */
struct error *collector_end(struct collector *collector, int wait_status);

uint32_t collector_process_count(const struct collector *collector);
uint64_t collector_bytes(const struct collector *collector);
