/* Whether the books of a result balance. A result that fails shows a fault in tarry or its input.
 */
#pragma once

#include "model/result.h"

/* The error names the first rule that is broken, and where. */
struct error *result_check(const struct result *result);
