/*
 * The third pass: goes back through the log of waits, for their causes and the critical path.
 *
 * Most of the work is to measure each wait's excess, which is shared out over threads and
 * processes. Costs and the path pass from wait to wait, so the leader follows them in order, one
 * batch behind. How the measuring is shared has therefore no effect on the result.
 */
#pragma once

#include "analysis/causes/critical_path.h"

/*
 * Empties the log. The leader's tracks gain the delay costs, and its result the blames. It returns
 * the critical path, if that is wanted; other members return NULL.
 */
struct path_part *look_back(struct ledger *ledger);
