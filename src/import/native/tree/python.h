/* Names for Python's frames. */
#pragma once

#include "import/native/tree/code.h"

/* Adds the function and the line of `frame` to the module's frames. */
void python_add_scopes(const struct code *code, struct module *module, uint64_t frame);
