/*
 * Parts of the analysis program whose libraries few commands need, and which would cost every
 * command milliseconds to load. tarry_plugin() in cmake/modules.cmake builds one.
 */
#pragma once

#include "base/error.h"

/* Loads lib/tarry/PLUGIN.so for good. */
struct error *plugin_find(const char *plugin, const char *symbol, void **address);

/* Calls a plug-in's function that returns `struct error *`. */
#define PLUGIN_CALL(plugin, function, ...)                                                 \
	({                                                                                 \
		__typeof__(function) *found_ = NULL;                                       \
		struct error *missing_ = plugin_find(plugin, #function, (void **)&found_); \
		missing_ ? missing_ : found_(__VA_ARGS__);                                 \
	})
