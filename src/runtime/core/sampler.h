/* The source of a thread's sampling signals: a CPU timer or, for high rates, a perf event. */
#pragma once

#include "runtime/signal/state.h"

/* For the calling thread. If that fails, the stream gets a note. */
void sampler_start(struct thread *thread);
void sampler_stop(struct thread *thread);
