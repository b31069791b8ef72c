/* What ranks have to say, with equal answers merged. */
#pragma once

#include "debug/gdb/session.h"

struct answer {
	char *text;
	range_list ranks;
};

/* All zero is empty. */
struct answers {
	VECTOR(struct answer) list;
	struct map indices;
};

/* Ranks must come in rising order. An empty text is no answer. */
void answers_add(struct answers *answers, uint32_t rank, const char *text);

/* Prints each after its ranks, like "[0-2,5] 1.5". */
void answers_print(const struct answers *answers);
void answers_release(struct answers *answers);

/* Prints what gdb said to the latest command. Returns false if that failed everywhere. */
bool answers_print_replies(const inferior_list *inferiors);
