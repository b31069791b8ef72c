/* The counters of a trace. A reading charges its gain to its sample, or else the open region. */
#pragma once

#include "import/otf2/transcoder.h"

void handle_metrics(OTF2_EvtReaderCallbacks *callbacks);

/* Adds the location's counts to the result, as its latest location. */
struct error *publish_metrics(struct result *result, const struct definitions *definitions,
			      const struct transcoded_location *location);

/* Before a location ends. Readings wait, since a sample at their time says where they belong. */
void charge_gains(struct transcoder *transcoder);
