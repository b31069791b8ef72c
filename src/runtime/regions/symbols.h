/* The names of hooked functions, for filters to judge while the program runs. */
#pragma once

#include "runtime/signal/modules.h"

/* The binary that was needed last, mapped whole. All zero is none. */
struct symbol_file {
	const struct module *module;
	void *bytes;
	size_t size;
};

/*
 * The name of the function that starts at `address`; NULL if it has none, or several. It holds
 * until `file` is asked about another module.
 */
const char *symbol_find(struct symbol_file *file, const struct module *module, uintptr_t address);
void symbol_file_release(struct symbol_file *file);
