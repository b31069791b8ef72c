/* All that is known of a function's machine code. */
#pragma once

#include "binary/flow/loops.h"

struct machine_function {
	const struct isa *isa;
	struct body body;
	struct cfg cfg;
	struct forest forest;
};
