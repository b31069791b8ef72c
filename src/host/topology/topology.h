/* The plug-in topology: what hwloc knows of this machine. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* Prints the sections on processors, memory and caches. */
struct error *topology_print(FILE *stream);
