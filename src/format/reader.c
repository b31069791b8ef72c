#include "format/reader.h"

#include <string.h>
#include <sys/mman.h>

#include "format/chunk.h"

enum {
	/* A multiple of every page size, and what the kernel maps around one fault. */
	PAGING_UNIT = 64 << 10,
	/* With large pages in its cache it maps up to this much, behind the fault as well. */
	LARGEST_MAPPING = 2 << 20,
	/* Failed checksums may cover this many times the file, so that searching stays linear. */
	WASTED_WORK_FACTOR = 16,
	/* A writer leaves a block soon after this. */
	FULL_BLOCK_BYTES = 43 << 10,
};

/* Gives back the pages from `*from` to `position`, so that memory does not grow with the file. */
static void forget_pages(const struct data_file *file, size_t *from, size_t position)
{
	size_t to = position / PAGING_UNIT * PAGING_UNIT;

	if (to > *from) {
		size_t start = *from / LARGEST_MAPPING * LARGEST_MAPPING;
		madvise((void *)(file->mapping.bytes + start), to - start, MADV_DONTNEED);
	}
	*from = to;
}

/* Whether an intact chunk starts at `position`. A wrong checksum is added to `wasted`. */
static bool read_header(const struct mapped_file *mapping, size_t position,
			struct chunk_header *header, uint64_t *wasted)
{
	if (mapping->size - position < sizeof *header)
		return false;
	memcpy(header, mapping->bytes + position, sizeof *header);
	position += sizeof *header;
	if (header->magic != CHUNK_MAGIC || mapping->size - position < header->size)
		return false;
	if (header->checksum == chunk_checksum(header, mapping->bytes + position))
		return true;
	*wasted += header->size;
	return false;
}

static size_t find_magic(const struct mapped_file *mapping, size_t position)
{
	const uint32_t magic = CHUNK_MAGIC;
	const uint8_t *found =
		memmem(mapping->bytes + position, mapping->size - position, &magic, sizeof magic);

	return found ? (size_t)(found - mapping->bytes) : mapping->size;
}

/* Writers reserve a range before they fill it, so zeros may be a chunk that is still to come. */
static void count_hole(struct data_file *file, size_t start, size_t end)
{
	size_t at = start;

	while (at < end && !file->mapping.bytes[at])
		at++;
	*(at == end ? &file->unfinished_bytes : &file->damaged_bytes) += end - start;
	file->holes++;
}

static void find_chunks(struct data_file *file)
{
	const struct mapped_file *mapping = &file->mapping;
	size_t position = 0, intact_until = 0, resident_from = 0;
	uint64_t wasted = 0;
	struct chunk_header header;

	while (position < mapping->size && wasted / WASTED_WORK_FACTOR <= mapping->size) {
		if (!read_header(mapping, position, &header, &wasted)) {
			position = find_magic(mapping, position + 1);
			continue;
		}
		if (position > intact_until)
			count_hole(file, intact_until, position);
		position += sizeof header;
		vector_push(&file->chunks,
			    (struct data_chunk){ mapping->bytes + position, header.collector,
						 header.process, header.thread, header.block,
						 header.offset, header.size, file->holes });
		position = MIN(position + header.size + chunk_padding(&header), mapping->size);
		intact_until = position;
		if (position - resident_from >= 16 * PAGING_UNIT)
			forget_pages(file, &resident_from, position);
	}
	file->unfinished_bytes += mapping->size - intact_until;
	forget_pages(file, &resident_from, mapping->size);
}

static int compare_chunks(const void *left, const void *right)
{
	const struct data_chunk *a = left, *b = right;

	if (a->collector != b->collector)
		return COMPARE(a->collector, b->collector);
	if (a->process != b->process)
		return COMPARE(a->process, b->process);
	if (a->thread != b->thread)
		return COMPARE(a->thread, b->thread);
	if (a->block != b->block)
		return COMPARE(a->block, b->block);
	if (a->offset != b->offset)
		return COMPARE(a->offset, b->offset);
	return COMPARE(a->payload, b->payload);
}

void data_file_gather_streams(struct data_file *file)
{
	file->streams = (__typeof__(file->streams)){ 0 };
	vector_sort(&file->chunks, compare_chunks);
	vector_each(chunk, &file->chunks) {
		if (chunk == file->chunks.items || chunk->collector != chunk[-1].collector ||
		    chunk->process != chunk[-1].process || chunk->thread != chunk[-1].thread)
			vector_push(&file->streams,
				    (struct data_stream){ chunk->collector, chunk->process,
							  chunk->thread, chunk });
		file->streams.items[file->streams.count - 1].chunk_count++;
	}
}

struct error *data_file_open(struct data_file *file, const char *path)
{
	*file = (struct data_file){ 0 };
	TRY(mapped_file_open(&file->mapping, path));
	find_chunks(file);
	data_file_gather_streams(file);
	return NULL;
}

bool data_file_has_collector(const char *path, uint32_t collector)
{
	scoped(mapped_file_release) struct mapped_file mapping = { 0 };
	struct chunk_header header;
	uint64_t wasted = 0;

	error_free(mapped_file_open(&mapping, path));
	for (size_t position = 0; position < mapping.size;) {
		if (!read_header(&mapping, position, &header, &wasted))
			position = find_magic(&mapping, position + 1);
		else if (header.collector == collector)
			return true;
		else
			position += sizeof header + header.size + chunk_padding(&header);
	}
	return false;
}

void data_file_release(struct data_file *file)
{
	mapped_file_release(&file->mapping);
	vector_release(&file->chunks);
	vector_release(&file->streams);
}

void stream_reader_start(struct stream_reader *reader, const struct data_file *file,
			 const struct data_stream *stream)
{
	*reader = (struct stream_reader){
		.file = file,
		.next = stream->chunks,
		.end = stream->chunks + stream->chunk_count,
		.resident_from = SIZE_MAX,
	};
}

/*
 * Nothing marks a block's last chunk. So a block that is not full, with a hole in the file between
 * it and the next block, may have lost its end.
 */
static bool follows_without_loss(const struct stream_reader *reader, const struct data_chunk *chunk)
{
	if (!reader->current)
		return chunk->block == 0;
	return chunk->block == reader->block + 1 &&
	       (chunk->holes_before == reader->current->holes_before ||
		reader->offset >= FULL_BLOCK_BYTES);
}

static void enter_chunk(struct stream_reader *reader, const struct data_chunk *chunk)
{
	size_t known = reader->offset - chunk->offset; /* chunks may overlap */

	forget_pages(reader->file, &reader->resident_from,
		     chunk->payload - reader->file->mapping.bytes);
	reader->cursor = cursor_over(chunk->payload + known, chunk->size - known);
	reader->current = chunk;
	reader->offset = chunk->offset + chunk->size;
}

bool stream_reader_advance(struct stream_reader *reader)
{
	bool lost = reader->cursor.failed;

	reader->cursor.failed = false;
	while (reader->next < reader->end) {
		const struct data_chunk *chunk = reader->next++;
		bool same_block = reader->current && chunk->block == reader->block;

		if (!same_block && chunk->offset == 0) {
			reader->gaps += lost || !follows_without_loss(reader, chunk);
			reader->decoder = (struct record_decoder){ 0 };
			reader->block = chunk->block;
			reader->offset = 0;
		} else if (lost || !same_block || chunk->offset > reader->offset) {
			lost = true;
			continue;
		} else if (chunk->offset + chunk->size <= reader->offset) {
			continue;
		}
		enter_chunk(reader, chunk);
		return true;
	}
	reader->gaps += lost;
	if (reader->current)
		forget_pages(reader->file, &reader->resident_from,
			     reader->cursor.end - reader->file->mapping.bytes);
	return false;
}
