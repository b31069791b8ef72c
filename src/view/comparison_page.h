/* The page of `tarry diff`. */
#pragma once

#include "report/diff/diff.h"

/* It adds the metrics change, before and after to the comparison's result. */
struct error *comparison_page_write(struct comparison *comparison,
				    const struct diff_request *request, const char *path);
