/* What this machine's settings let tarry do, and how to lift each limit. */
#pragma once

#include <stdio.h>

void permissions_print(FILE *stream);
