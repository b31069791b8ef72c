#include "launch/data_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static void write_buffer(struct data_file *file)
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

void data_file_add(struct data_file *file, struct chunk_header header, const void *payload)
{
	size_t size = sizeof header + header.size + chunk_padding(&header);

	if (file->buffered + size > sizeof file->buffer)
		write_buffer(file);
	uint8_t *at = file->buffer + file->buffered, *copy = at + sizeof header;
	memcpy(copy, payload, header.size);
	memset(copy + header.size, 0, chunk_padding(&header));
	header.magic = CHUNK_MAGIC;
	header.checksum = chunk_checksum(&header, copy);
	memcpy(at, &header, sizeof header);
	file->buffered += size;
	file->size += size;
}

static void add_own_records(struct data_file *file)
{
	struct chunk_header header = { .block = file->own_sequence,
				       .offset = file->own_written,
				       .size = file->own_used - file->own_written };

	if (header.size)
		data_file_add(file, header, file->own_block + file->own_written);
	file->own_written = file->own_used;
}

static void append_own(struct data_file *file, enum record_kind kind, struct record_fields fields,
		       const void *blob, size_t size)
{
	file->own_used = encode_record(file->own_block + file->own_used, &file->own_history, kind,
				       fields, blob, size) -
			 file->own_block;
}

void data_file_record(struct data_file *file, enum record_kind kind, struct record_fields fields,
		      const void *blob, size_t size)
{
	uint64_t ticks = file->own_history.ticks;

	size = MIN(size, RECORD_BLOB_LIMIT);
	if (file->own_used + RECORD_SIZE_LIMIT + size > OWN_BLOCK_SIZE) {
		add_own_records(file);
		file->own_sequence++;
		file->own_used = file->own_written = 0;
		memset(&file->own_history, 0, sizeof file->own_history);
	}
	if (!file->own_used)
		append_own(file, RECORD_RESUME, FIELDS(ticks), NULL, 0);
	append_own(file, kind, fields, blob, size);
}

void data_file_flush(struct data_file *file)
{
	add_own_records(file);
	write_buffer(file);
}
