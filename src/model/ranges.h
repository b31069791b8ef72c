/* Sets of ranks or threads, written like "0,2-5". */
#pragma once

#include "base/error.h"
#include "base/vector.h"

struct range {
	uint32_t first, last;
};

typedef VECTOR(struct range) range_list;

/* Appends the ranges in `text`. "8-" has no upper end. */
struct error *ranges_parse(range_list *ranges, const char *text);

/* Numbers must come in rising order; repeats are fine. */
void ranges_add(range_list *ranges, uint32_t number);

bool ranges_contain(const range_list *ranges, uint32_t number);
uint64_t ranges_size(const range_list *ranges);

/* Gives up with ",..." after `limit` ranges. The caller frees the text. */
char *ranges_format(const range_list *ranges, size_t limit);
