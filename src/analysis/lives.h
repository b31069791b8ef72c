/* How many threads live at the same time. */
#pragma once

#include "base/vector.h"

struct life_event {
	double time;
	int change;
};

/* All zero is empty; vector_release() frees it. */
typedef VECTOR(struct life_event) life_list;

/* A life that ends as another begins does not overlap it. */
void lives_add(life_list *lives, double begin, double end);

/* The most that live at the same time, for at least `seconds` in all. */
int most_living(life_list *lives, double seconds);
