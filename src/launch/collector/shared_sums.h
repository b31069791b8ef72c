/* Blocks that hold a thread's counts of regions and its metrics, not records. */
#pragma once

#include "format/file_writer.h"
#include "launch/collector/pool.h"

/* Records the sums as they stand, unless none has changed since the last time. */
void shared_sums_record(struct stream_writer *own, struct block *block);
