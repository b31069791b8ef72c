/*
 * A data file is a sequence of chunks, each holding whole records of one stream.
 *
 * A stream is written in blocks. A block reaches the file in one chunk or, if it fills slowly, in
 * several; only the chunk at offset 0 can be decoded without those before it.
 */
#pragma once

#include "base/cursor.h"
#include "base/hash.h"

#define CHUNK_MAGIC 0x317972d4u /* "\xd4ry1" */
enum {
	CHUNK_ALIGNMENT = 4,
	CHUNK_PAYLOAD_LIMIT = UINT16_MAX
};

struct chunk_header {
	uint32_t magic;
	uint32_t checksum;  /* of the rest of the header and the payload */
	uint32_t collector; /* its rank from the launcher; several may share a file */
	uint32_t process; /* numbered per collector from 1, in order of start; 0 is the collector */
	uint32_t thread;  /* numbered per process from 0, in order of creation */
	uint32_t block;	  /* numbered per stream from 0 */
	uint16_t offset;  /* of the payload in its block */
	uint16_t size;	  /* of the payload, which zeros then pad to CHUNK_ALIGNMENT */
};
_Static_assert(sizeof(struct chunk_header) == 28, "the header is stored as it is");

static inline uint32_t chunk_checksum(const struct chunk_header *header, const void *payload)
{
	size_t covered = offsetof(struct chunk_header, collector);
	uint64_t hash =
		hash_bytes(CHUNK_MAGIC, (const char *)header + covered, sizeof *header - covered);
	return (uint32_t)hash_bytes(hash, payload, header->size);
}

static inline size_t chunk_padding(const struct chunk_header *header)
{
	return -(size_t)header->size % CHUNK_ALIGNMENT;
}
