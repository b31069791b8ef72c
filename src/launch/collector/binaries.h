/* Keeping the program's own binaries with the experiment, so that it survives a rebuild. */
#pragma once

#include "format/decode.h"

/* Keeps the binary of a RECORD_MODULE, unless it is the system's or some collector has already. */
void binaries_keep(const char *experiment, const struct record *module);

/* Keeps the .dwo files of what this process has kept. There can be thousands, so call it last. */
void binaries_keep_split_dwarf(void);
