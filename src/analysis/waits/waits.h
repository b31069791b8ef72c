/* The second pass: finds each wait and its partner. */
#pragma once

#include "analysis/replay/matching.h"
#include "analysis/waits/ledger.h"

/* Replays the tracks' steps into a fresh ledger and the tracks' points. */
struct mismatches find_waits(struct ledger *ledger);
