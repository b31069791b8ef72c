#include "runtime/signal/state.h"

struct process process;
__thread struct thread *current_thread;
__thread struct regions *current_regions;
