/*
 * A thread that fetches finished work from CUPTI, which on its own hands over only full buffers.
 * It also fetches the rest as the process ends.
 */
#pragma once

#include "base/macros.h"

bool courier_start(void);

/* Returns once the thread has made its last call of CUPTI. */
void courier_stop(void);
