/* The events that Linux names on every processor, and the PAPI presets that correspond. */
#pragma once

#include "base/suggest.h"
#include "format/counting.h"

/* Takes any letter case, and the forms of libpfm4: perf::CYCLES, PERF_COUNT_HW_CPU_CYCLES. */
bool generic_find(const char *name, struct perf_event_attr *attributes);

/* The usual name of each. They last. */
name_list generic_names(void);

/* The generic event that a preset means, or NULL. Without `exact`, one that is close will do. */
const char *generic_for_preset(const char *preset, bool exact);

/* One name for all that mean the same event, whatever their modifiers. The caller frees it. */
char *generic_usual_name(const char *name);

/* Whether two names, which may have modifiers, mean the same event. */
bool generic_same_event(const char *one, const char *other);

/* The length of a name without modifiers such as ":u" or ":ppp". */
size_t length_without_modifiers(const char *name);
