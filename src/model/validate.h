#pragma once

#include "model/result.h"

/* Far above any count, and far enough below overflow to be summed and squared. */
#define REAL_LIMIT 1e100

/* Fails, naming the table, unless every id is in range and all that views assume holds. */
struct error *result_validate(const struct result *result);
