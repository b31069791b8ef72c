/* From the name of an event to what the kernel is asked for. docs/counters.md lists the forms. */
#pragma once

#include "base/suggest.h"
#include "format/counting.h"

enum {
	PRECISION_HIGHEST = -1
};

struct counter {
	char *name; /* as the user gave it, less any period */
	char *base; /* and less its modifiers */
	VECTOR(struct counter_term) terms;
	uint64_t period, frequency_hz; /* 0 unless given */
	int precision;
	bool in_user, in_kernel; /* neither unless given */
	bool optional;		 /* it comes from a preset, and is left out if it does not work */
	struct error *refusal;
};

typedef VECTOR(struct counter) counter_list;

/* Adds the events of a list with commas. A name that is there already is passed over. */
struct error *counters_add(counter_list *counters, const char *words, bool optional);

/*
 * Gives each counter its terms, or else its refusal. Names that only libpfm4 or PAPI know go to
 * the analysis program.
 */
void counters_resolve(counter_list *counters);

void counter_release(struct counter *counter);
void counters_release(counter_list *counters);

/* In any letter case. NULL if there is none. */
struct counter *counters_find(const counter_list *counters, const char *name);

size_t counters_term_count(const counter_list *counters);
