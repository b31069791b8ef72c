/* C++ and Java names cut down to what tells them apart. Other names pass unchanged. */
#pragma once

#include "base/macros.h"

/* Each step also takes those before it. */
enum brevity {
	BREVITY_NONE,
	BREVITY_NO_PARAMETERS, /* nor return type, qualifiers and tags */
	BREVITY_NO_TEMPLATE_ARGUMENTS,
	BREVITY_TWO_SCOPES, /* Class::method */
};

/* The caller frees the text. */
char *short_name(const char *name, enum brevity brevity);

/* As a sentence would have it: without parameters, and shorter still if it is long. */
char *spoken_name(const char *name);
