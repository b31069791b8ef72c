/* The second pass: finds each wait and its partner. */
#pragma once

#include "analysis/ledger.h"
#include "analysis/matching.h"

/* Replays the tracks' steps into a fresh ledger and the tracks' points. */
struct mismatches find_waits(struct ledger *ledger);
