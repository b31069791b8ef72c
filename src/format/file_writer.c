#include "format/file_writer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

void file_writer_flush(struct file_writer *file)
{
	for (size_t done = 0; done < file->buffered && !file->failure;) {
		ssize_t written =
			write(file->descriptor, file->buffer + done, file->buffered - done);
		if (written >= 0)
			done += written;
		else if (errno != EINTR)
			file->failure = errno;
	}
	file->buffered = 0;
}

void file_writer_add(struct file_writer *file, struct chunk_header header, const void *payload)
{
	size_t size = sizeof header + header.size + chunk_padding(&header);

	if (file->buffered + size > sizeof file->buffer)
		file_writer_flush(file);
	uint8_t *at = file->buffer + file->buffered, *copy = at + sizeof header;
	memcpy(copy, payload, header.size);
	memset(copy + header.size, 0, chunk_padding(&header));
	header.magic = CHUNK_MAGIC;
	header.collector = file->collector;
	header.checksum = chunk_checksum(&header, copy);
	memcpy(at, &header, sizeof header);
	file->buffered += size;
	file->size += size;
}

void stream_writer_flush(struct stream_writer *stream)
{
	struct chunk_header header = { .process = stream->process,
				       .thread = stream->thread,
				       .block = stream->sequence,
				       .offset = stream->written,
				       .size = stream->used - stream->written };

	if (header.size)
		file_writer_add(stream->file, header, stream->block + stream->written);
	stream->written = stream->used;
}

void stream_writer_end_block(struct stream_writer *stream)
{
	stream_writer_flush(stream);
	stream->sequence += stream->used > 0;
	stream->used = stream->written = 0;
}

static void append(struct stream_writer *stream, enum record_kind kind, struct record_fields fields,
		   const void *blob, size_t size)
{
	uint8_t *at = stream->block + stream->used;
	const uint64_t *value = fields.value;

	if (kind == RECORD_ENTER) {
		at = encode_enter(at, &stream->history, value[0], stream->open_path = value[1]);
	} else if (kind == RECORD_LEAVE) {
		at = encode_leave(at, &stream->history, value[0]);
		stream->open_path = 0;
	} else if (kind == RECORD_SAMPLE) {
		at = encode_sample(at, &stream->history, value[0], value[1], value[2]);
	} else {
		at = encode_record(at, &stream->history, kind, fields, blob, size);
		stream->latest_request += starts_request(kind);
	}
	stream->used = at - stream->block;
}

void stream_writer_add(struct stream_writer *stream, enum record_kind kind,
		       struct record_fields fields, const void *blob, size_t size)
{
	size = MIN(size, RECORD_BLOB_LIMIT);
	if (stream->used + RECORD_SIZE_LIMIT + size > STREAM_BLOCK_SIZE)
		stream_writer_end_block(stream);
	if (!stream->used) {
		uint64_t ticks = stream->history.ticks;
		memset(&stream->history, 0, sizeof stream->history);
		append(stream, RECORD_RESUME,
		       FIELDS(ticks, stream->latest_request, stream->open_path), NULL, 0);
	}
	append(stream, kind, fields, blob, size);
}
