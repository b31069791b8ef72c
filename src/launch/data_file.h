/* The one writer of a data file: chunks of others' streams, and the collector's own stream. */
#pragma once

#include "format/chunk.h"
#include "format/encode.h"

enum {
	DATA_BUFFER_SIZE = 256 * 1024,
	OWN_BLOCK_SIZE = 32 * 1024
};

struct data_file {
	int descriptor;
	int failure; /* the errno of the first write that failed; nothing is written after it */
	uint64_t size;
	size_t buffered;
	uint8_t buffer[DATA_BUFFER_SIZE];

	uint32_t own_sequence;
	size_t own_used, own_written;
	struct record_history own_history;
	uint8_t own_block[OWN_BLOCK_SIZE];
};

/* Adds a chunk; `header` needs neither magic nor checksum. */
void data_file_add(struct data_file *file, struct chunk_header header, const void *payload);

/* Adds a record to the collector's stream. */
void data_file_record(struct data_file *file, enum record_kind kind, struct record_fields fields,
		      const void *blob, size_t size);

void data_file_flush(struct data_file *file);
