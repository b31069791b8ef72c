/*
 * Delay costs: each wait is charged to the work that its cause did beyond the waiter's since they
 * last synchronised, and to the cause's own waits, which pass it on in their turn.
 */
#pragma once

#include "analysis/causes/excess.h"

struct delays;

struct delays *delays_start(struct ledger *ledger);

/* Charges a wait that needs an excess. They must come in the reverse order of the log. */
void delays_charge(struct delays *delays, const struct wait *wait, const struct excess *excess,
		   const struct term *terms);

/* Adds the delay costs to the tracks, fills the result's blames, and frees `delays`. */
void delays_finish(struct delays *delays);
