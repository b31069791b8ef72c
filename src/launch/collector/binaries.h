/* Keeping the program's own binaries with the experiment, so that it survives a rebuild. */
#pragma once

#include "format/decode.h"

/* Keeps the binary of a RECORD_MODULE, unless it is the system's or some collector has already. */
void binaries_keep(const char *experiment, const struct record *module);
