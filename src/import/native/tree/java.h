/* Names for Java's frames. */
#pragma once

#include "import/native/tree/code.h"

/* Adds the method and the line of `frame` to the module's frames. */
void java_add_frames(const struct code *code, struct module *module, uint64_t frame);
