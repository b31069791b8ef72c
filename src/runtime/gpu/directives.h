/*
 * Offloading by directives, as OpenACC's and OpenMP's runtimes tell of it: on the thread that meets
 * a construct, and as it happens.
 *
 * If the device is the host itself, that thread does the work. The call is then left at once, so
 * that samples find the work's loops and lines. On another device the call lasts and waits. Where
 * the runtime goes through CUDA or OpenCL, those time its operations; otherwise each is taken to
 * last until the next.
 */
#pragma once

#include "runtime/signal/paths.h"

/* `device` may be DEVICE_HOST. A construct inside another counts as part of that. */
void directive_begin(const struct path_name *name, enum device_model model, uint32_t device);
void directive_end(void);
bool directive_is_open(void);

/* From here on, the construct does not wait for its operations. */
void directive_is_asynchronous(void);

/* Ends the operation before it. For `name` see struct work. */
void directive_operate(enum path_role role, const char *name, uint64_t bytes);
void directive_allocate(uint64_t bytes);

/* Ends an operation on the host, where being asked for and being done are the same. */
void directive_operation_issued(void);
