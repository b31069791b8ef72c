/* All verbs, for a program that links only some of them. */
#pragma once

#include "cli/verb.h"

#define PRAGMA(text) _Pragma(#text)
#define VERB(name, summary) PRAGMA(weak name##_verb)
#include "cli/verbs.def"
#undef VERB

static const struct listed_verb {
	const char *name, *summary;
	const struct verb *verb; /* NULL if it is in another program */
} verb_list[] = {
#define VERB(name, summary) { #name, summary, &name##_verb },
#include "cli/verbs.def"
#undef VERB
};

static inline const struct listed_verb *verb_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(verb_list); i++)
		if (__builtin_strcmp(name, verb_list[i].name) == 0)
			return &verb_list[i];
	return NULL;
}
