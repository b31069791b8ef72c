/* Choosing the clock and the source of samples for this machine. */
#pragma once

#include "base/error.h"
#include "format/hub.h"

/* Fills in the hub's settings. Returns why the rate will be lower than asked, or NULL. */
struct error *sampling_choose(struct hub *hub, uint32_t rate_hz);

/* Why perf_event_open() failed with this errno, as words to follow "perf events, and". */
const char *sampling_refusal_cause(int refusal);
