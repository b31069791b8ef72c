/* Keeps the instructions of the code that took the most CPU time, with the time of each. */
#pragma once

#include "import/native/tree/code.h"

/* Fills the module's `instructions`, in terms of its draft. Its binary is open. */
void list_hot_code(struct module *module, uint64_t run_cpu_us);
