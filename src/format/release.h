/* Stored files name the release that wrote them, so that a later one can allow for its faults. */
#pragma once

#include "base/error.h"

extern const char this_release[];

/* Why a file of format `version`, which `release` wrote, is refused. It follows the file's name. */
struct error *newer_format(uint64_t version, const char *release, unsigned highest_known);
