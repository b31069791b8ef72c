/* From the names that linkers know to the names that programmers wrote. */
#pragma once

#include "base/text.h"

/*
 * The qualified name of a function, with no parameters, return type, symbol version or suffix of a
 * clone. The caller frees it.
 */
char *name_for_display(const char *symbol);

/* The symbol of the function that this one is a clone or a version of. The caller frees it. */
char *name_without_suffixes(const char *symbol);

/* What a filter's rules see: in C++ the name with its parameters, else `shown`. The caller frees
 * it. */
char *name_for_filters(const char *symbol, const char *shown);

/* Whether the symbol is for the rarely run part of a function, which is entered by a jump. */
bool name_is_cold_part(const char *symbol);

/* Whether Clang made it up for the body of an OpenMP construct, with no hint of whose it is. */
bool name_is_anonymous_openmp_body(const char *symbol);

/* Whether it is the body of an OpenMP construct, from any compiler. */
bool name_is_openmp_body(const char *symbol);
bool name_is_openmp_body_of_clang(const char *symbol);

/* Whether a function of this name in a common runtime library never returns. */
bool name_never_returns(const char *symbol);
