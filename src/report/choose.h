/* Finding in a result what a request names. The errors say what there is instead. */
#pragma once

#include "model/quantity.h"
#include "report/report.h"

struct error *choose_selection(const struct result *result, const struct request *request,
			       struct selection *selection);

struct error *choose_quantity(const struct result *result, const char *id,
			      struct quantity *quantity);

/* By tarry's id for it, or by an imported profile's own. */
bool has_values_of(const struct result *result, const char *id);

/* `preferred` if the result has it, else `time`, else whatever it has. */
struct quantity default_quantity(const struct result *result, const char *preferred);
