/* The plug-in event_names: what libpfm4 and PAPI know of this processor. */
#pragma once

#include "base/suggest.h"
#include "base/text_buffer.h"

/* Prints each term of a preset or native event as a line "NAME\tFACTOR\tperf/.../". */
struct error *event_names_encode(const char *name, FILE *stream);

struct named_event {
	char *name, *meaning;
};

typedef VECTOR(struct named_event) named_events;

/* PAPI's presets that are defined for this processor. */
struct error *event_names_presets(named_events *events);

/* The events of its cores, each with its unit masks if it has any. */
struct error *event_names_native(named_events *events);

/* A line for each TLB, if PAPI knows them. hwloc does not. */
struct error *event_names_print_tlbs(FILE *stream);

static inline void named_events_release(named_events *events)
{
	vector_each(event, events) {
		free(event->name);
		free(event->meaning);
	}
	vector_release(events);
}

/* Appends a native event in the form that host/kernel_events.h takes. */
struct error *native_encode(const char *name, text_buffer *encoding, bool *is_known);
