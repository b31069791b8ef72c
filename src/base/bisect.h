/* Binary search in anything that has indices. */
#pragma once

#include <stddef.h>

/*
 * The first `index` from `low` up to `high` for which `is_before` is false, or `high`. It must be
 * true for all before that, and false for all after. The macro declares `index`.
 */
#define bisect(index, low, high, is_before)                                                       \
	({                                                                                        \
		size_t low_ = (low), high_ = (high);                                              \
		while (low_ < high_) {                                                            \
			size_t index = low_ + (high_ - low_) /                                    \
						      2; /* NOLINT(bugprone-macro-parentheses) */ \
			if (is_before)                                                            \
				low_ = (index) + 1;                                               \
			else                                                                      \
				high_ = (index);                                                  \
		}                                                                                 \
		low_;                                                                             \
	})
