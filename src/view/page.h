/* The viewer's page. docs/viewer.md describes it. */
#pragma once

#include <stdio.h>

#include "report/document.h"

/* Refuses a path that holds something which a page should not replace. */
struct error *page_check_path(const char *path);

/*
 * One file that needs nothing else. It appears whole or not at all. A `summary` on the result's
 * tree takes the place of all the report's views; it may be NULL.
 */
struct error *page_write(const struct result *result, const struct document *summary,
			 const char *path);

/* The same page without data, which it then asks its server for. */
void page_write_shell(FILE *stream);
