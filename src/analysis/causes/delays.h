/*
 * Delay costs: each wait is charged to the work that its cause did beyond the waiter's since they
 * last synchronised, and to the cause's own waits, which pass it on in their turn.
 */
#pragma once

#include "analysis/waits/ledger.h"

/* Adds delay costs to the tracks, and fills the result's blames. */
void find_delays(struct ledger *ledger);
