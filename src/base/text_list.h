/* Texts that their list owns. All zero is empty. */
#pragma once

#include "base/vector.h"

typedef VECTOR(char *) text_list;

static inline void text_list_release(text_list *list)
{
	vector_each(text, list)
		free(*text);
	vector_release(list);
}
