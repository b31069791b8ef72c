/* Turns what became known of threads into the streams of an experiment. */
#pragma once

#include "format/file_writer.h"
#include "launch/stat/events.h"

/* Writes a stream for each thread to the file of `own`. Launchers are left out. */
void census_record(struct history *history, struct stream_writer *own);
