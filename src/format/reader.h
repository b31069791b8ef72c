/* The one reader of data files: it finds the intact chunks and follows each stream through them. */
#pragma once

#include "base/file.h"
#include "base/vector.h"
#include "format/decode.h"

struct data_chunk {
	const uint8_t *payload;
	uint32_t collector, process, thread, block;
	uint16_t offset, size;
	uint32_t holes_before; /* stretches of the file, before this chunk, that hold no chunk */
};

struct data_stream {
	uint32_t collector, process, thread;
	const struct data_chunk *chunks; /* in the order of their records */
	size_t chunk_count;
};

struct data_file {
	struct mapped_file mapping;
	VECTOR(struct data_chunk) chunks;
	VECTOR(struct data_stream) streams; /* by collector, process and thread */
	uint32_t holes;
	uint64_t damaged_bytes;
	uint64_t unfinished_bytes; /* zeros, or after the last chunk: a writer may be at them */
};

/* Fails only if the file cannot be read: damage is skipped and counted. Keeps no descriptor. */
struct error *data_file_open(struct data_file *file, const char *path);
void data_file_release(struct data_file *file);

/* Lists the streams anew, for chunks that another process has found. */
void data_file_gather_streams(struct data_file *file);

/* Reads only as far as it must. False if the file cannot be read. */
bool data_file_has_collector(const char *path, uint32_t collector);

struct stream_reader {
	struct cursor cursor;
	uint32_t gaps; /* places so far where records were lost */
	uint32_t block, offset;
	const struct data_file *file;
	const struct data_chunk *current, *next, *end;
	size_t resident_from; /* where in the file its pages may still be in memory */
	struct record_decoder decoder;
};

void stream_reader_start(struct stream_reader *reader, const struct data_file *file,
			 const struct data_stream *stream);

/* Moves to the next chunk that can be decoded. Returns false if there is none. */
bool stream_reader_advance(struct stream_reader *reader);

/* Returns false at the end. The record after a gap starts a block. Blobs last with the file. */
static ALWAYS_INLINE bool stream_reader_next(struct stream_reader *reader, struct record *record)
{
	while (unlikely(!decode_record(&reader->decoder, &reader->cursor, record)))
		if (!stream_reader_advance(reader))
			return false;
	return true;
}
