#pragma once

#include "model/result.h"

/* Fails, naming the table, unless every id is in range and all that views assume holds. */
struct error *result_validate(const struct result *result);
