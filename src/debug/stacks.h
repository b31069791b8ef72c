/* `tarry stacks`, and the judge that `tarry run --hang-after` calls. */
#pragma once

#include "debug/subject.h"
#include "report/view.h"

struct stacks_options {
	struct import_options import;
	const struct format *format;
	bool is_full;
};

/* Prints the merged stacks, after a deadlock if there is one. */
struct error *stacks_print(const struct subject *subject, const struct stacks_options *options);

/*
 * Explains a deadlock, or a standstill of `limit_ns`, on standard error and in the experiment,
 * unless that has been done. Sets `*status` to 0, EXIT_DEADLOCK or EXIT_STANDSTILL.
 */
struct error *stacks_judge(const struct subject *subject, const struct stacks_options *options,
			   uint64_t limit_ns, int *status);
