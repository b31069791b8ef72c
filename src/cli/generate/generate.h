/* What the build makes of the same tables as --help. Each function writes to standard output. */
#pragma once

#include "cli/verb.h"

void put_manual_overview(void);
void put_manual_page(const struct verb *verb, const char *summary);
void put_bash_completion(void);
