#include "import/otf2/tape.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"

_Static_assert(TAPE_WORDS <= 8, "one byte says which words changed");

struct tape_reader {
	struct cursor cursor;
	const struct tape *tape;
	const struct taped_stream *stream;
	size_t next_block;
	struct tape_history history;
	uint8_t block[];
};

static struct error *tape_error(void)
{
	return error_errno("cannot write a temporary file in %s (TMPDIR can name another place)",
			   temporary_directory());
}

struct error *tape_open(struct tape *tape)
{
	*tape = (struct tape){ .descriptor = temporary_file_open() };
	return tape->descriptor < 0 ? tape_error() : NULL;
}

struct error *tape_check(const struct tape *tape)
{
	errno = tape->write_errno;
	return errno ? tape_error() : NULL;
}

void tape_release(struct tape *tape)
{
	descriptor_release(&tape->descriptor);
}

void tape_writer_start(struct tape_writer *writer, struct tape *tape, struct taped_stream *stream)
{
	writer->at = writer->block;
	writer->tape = tape;
	writer->stream = stream;
	writer->history = (struct tape_history){ 0 };
}

void tape_writer_flush(struct tape_writer *writer)
{
	struct tape *tape = writer->tape;
	uint32_t size = writer->at - writer->block;
	uint64_t offset = atomic_fetch_add(&tape->size, size);

	for (uint32_t done = 0; done < size && !tape->write_errno;) {
		ssize_t written =
			pwrite(tape->descriptor, writer->block + done, size - done, offset + done);
		if (written > 0)
			done += written;
		else if (errno != EINTR)
			tape->write_errno = errno;
	}
	if (size)
		vector_push(&writer->stream->blocks, (struct tape_extent){ offset, size });
	writer->at = writer->block;
}

void tape_event(struct tape_writer *writer, const struct event *event)
{
	uint8_t *at = tape_head(writer, event->ticks, CLASS_FIELDS);
	uint64_t *previous = writer->history.words[event->kind];
	uint64_t words[TAPE_WORDS];
	uint8_t *changed = at + 2, mask = 0;

	memcpy(words, &event->message, sizeof words);
	at[0] = event->kind;
	at[1] = event->role;
	at = encode_uleb(changed + 1, event->group);
	for (unsigned i = 0; i < TAPE_WORDS; i++) {
		if (words[i] == previous[i])
			continue;
		at = encode_uleb(at, zigzag_encode((int64_t)(words[i] - previous[i])));
		previous[i] = words[i];
		mask |= 1 << i;
	}
	*changed = mask;
	writer->at = at;
}

struct event_stream *tape_open_stream(const struct tape *tape, const struct taped_stream *stream)
{
	size_t block_size =
		stream->blocks.count == 1 ? stream->blocks.items->size : TAPE_BLOCK_SIZE;
	struct tape_reader *reader = allocate(1, sizeof *reader + block_size);

	reader->tape = tape;
	reader->stream = stream;
	return (struct event_stream *)reader;
}

static bool load_block(struct tape_reader *reader)
{
	if (reader->next_block == reader->stream->blocks.count)
		return false;

	struct tape_extent extent = reader->stream->blocks.items[reader->next_block];
	if (pread(reader->tape->descriptor, reader->block, extent.size, extent.offset) !=
	    extent.size)
		return false;
	reader->next_block++;
	reader->cursor = cursor_over(reader->block, extent.size);
	return true;
}

static ALWAYS_INLINE void decode_other(struct tape_reader *reader, struct cursor *cursor,
				       struct event *event)
{
	event->kind = cursor_u8(cursor) % TAPE_KIND_LIMIT;
	event->role = cursor_u8(cursor);
	unsigned changed = cursor_u8(cursor);
	uint64_t *words = reader->history.words[event->kind];

	event->group = cursor_uleb(cursor);
	for (; changed; changed &= changed - 1)
		words[__builtin_ctz(changed)] += zigzag_decode(cursor_uleb(cursor));
	memcpy(&event->message, words, TAPE_WORDS * sizeof *words);
	if (event->kind == EVENT_SAMPLE || event->kind >= EVENT_COUNT)
		event->node = reader->stream->places[event->node].node;
}

size_t tape_read(struct event_stream *stream, struct event *events, size_t capacity)
{
	struct tape_reader *reader = (struct tape_reader *)stream;

	if (!cursor_left(&reader->cursor) && !load_block(reader))
		return 0;

	const struct tape_place *places = reader->stream->places;
	struct cursor cursor = reader->cursor;
	uint64_t ticks = reader->history.ticks;
	struct event *event = events;
	for (; event < events + capacity && cursor_left(&cursor); event++) {
		uint64_t head = cursor_uleb(&cursor);

		event->ticks = ticks += head >> 2;
		if ((head & 3) == CLASS_ENTER) {
			struct tape_place place = places[cursor_uleb(&cursor)];
			event->kind = EVENT_ENTER;
			event->role = place.call_role;
			event->node = place.node;
		} else if ((head & 3) == CLASS_LEAVE) {
			event->kind = EVENT_LEAVE;
		} else {
			decode_other(reader, &cursor, event);
		}
	}
	reader->cursor = cursor;
	reader->history.ticks = ticks;
	return event - events;
}

void tape_close_stream(struct event_stream *stream)
{
	free(stream);
}
