/* What only the collector can see of a thread: its waits for a core, and a sleep with no end. */
#pragma once

#include "format/file_writer.h"
#include "launch/collector/pool.h"

/* Looks at the thread that holds an open block. `is_last` if it will not be looked at again. */
void watch_thread(struct stream_writer *stream, struct block *block, bool is_last);
