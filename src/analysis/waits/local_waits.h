/* The replay's part in waits within a rank, which the digest has found already. */
#pragma once

#include "analysis/waits/claims.h"

/* Enters an ACTION_HELD in the ledger. */
void local_waits_see(struct wait_finder *finder, struct matcher *matcher, const struct lane *lane,
		     const struct action *action);

/* Moves the idleness that each master's code has been charged with to its workers. */
void place_idle_threads(struct study *study);
