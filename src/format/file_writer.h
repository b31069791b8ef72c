/* The one writer of a data file. */
#pragma once

#include "format/chunk.h"
#include "format/encode.h"

enum {
	FILE_BUFFER_SIZE = 256 * 1024,
	STREAM_BLOCK_SIZE = 24 * 1024
};

struct file_writer {
	int descriptor; /* in append mode; each write holds whole chunks */
	uint32_t collector;
	int failure; /* the errno of the first write that failed; nothing is written after it */
	uint64_t size;
	size_t buffered;
	uint8_t buffer[FILE_BUFFER_SIZE];
};

/* Adds a chunk; `header` needs no magic, checksum or collector. */
void file_writer_add(struct file_writer *file, struct chunk_header header, const void *payload);
void file_writer_flush(struct file_writer *file);

/* A stream that the collector writes itself. Set the first four fields and zero the rest. */
struct stream_writer {
	struct file_writer *file;
	uint32_t process, thread, sequence;
	uint32_t open_path;
	uint64_t latest_request;
	size_t used, written;
	struct record_history history;
	uint8_t block[STREAM_BLOCK_SIZE];
};

/* Takes any kind, those that are decoded only too; their `fields` then start with the time. */
void stream_writer_add(struct stream_writer *stream, enum record_kind kind,
		       struct record_fields fields, const void *blob, size_t size);

/* Hands what is new to the file. */
void stream_writer_flush(struct stream_writer *stream);

/* The same, and what follows can be read even if that is damaged. */
void stream_writer_end_block(struct stream_writer *stream);
