/* Knowing PerfSuite's reports without the XML plug-in. Users name many at once, one per thread. */
#pragma once

#include <sys/stat.h>

#include "base/macros.h"

/* A file that starts so lists paths, each after a zero byte. */
#define PERFSUITE_LIST_SIGNATURE "PerfSuite reports"

bool perfsuite_recognises(const char *path, const struct stat *status);
