/* Time off the CPU, from the thread's own records and what the collector saw of it. */
#pragma once

#include "import/native/events/event_stream.h"

/* Gives each thread the collector's observations. It must precede build_tree(). */
void match_observations(struct experiment *experiment);

void emit_off_cpu(struct event_stream *stream, node_id node, uint64_t blocked_ns,
		  uint64_t runnable_ns);

/* As a thread's stream ends: the sleep that it never woke from, if any. */
void emit_last_sleep(struct event_stream *stream);
