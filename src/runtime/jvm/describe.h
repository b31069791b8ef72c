/* Learning a JVM's layout before it starts. */
#pragma once

#include "base/macros.h"

/* Fills `hotspot` from the JVM that `library` is a handle of. False if it is none that we know. */
bool hotspot_describe(void *library);

/* One of its -XX:+ options; false if it has no such. Before it starts, this is the default. */
bool *hotspot_switch(const char *flag);
