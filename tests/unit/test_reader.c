/* Finding chunks, and following a stream through damage. */
#include <unistd.h>

#include "check.h"
#include "format/reader.h"
#include "recording.h"

enum {
	BLOCKS = 4,
	CHUNKS_PER_BLOCK = 3,
	CHUNK_COUNT = BLOCKS * CHUNKS_PER_BLOCK,
};

/* One stream, whose n-th chunk holds a sample of path n. `starts` gets the end of the file too. */
static void write_stream(struct recording *r, long starts[CHUNK_COUNT + 1])
{
	record_collector(r, "a", 0);
	record_thread(r, 1, 0, 0);
	for (uint32_t chunk = 0; chunk < CHUNK_COUNT; chunk++) {
		if (chunk && chunk % CHUNKS_PER_BLOCK == 0)
			record_new_block(r, chunk);
		record_sample(r, chunk, chunk, 1);
		starts[chunk] = record_flush(r);
	}
	starts[CHUNK_COUNT] = ftell(r->file);
}

struct reading {
	unsigned chunks; /* a bit for each whose sample was read */
	unsigned gaps;
};

static struct reading read_stream(struct recording *r)
{
	scoped(data_file_release) struct data_file file = { 0 };
	struct reading reading = { 0 };
	struct stream_reader reader;
	struct record record;

	fflush(r->file);
	assert_succeeds(data_file_open(&file, r->file_path));
	vector_each(stream, &file.streams) {
		if (stream->process != 1)
			continue;
		stream_reader_start(&reader, &file, stream);
		while (stream_reader_next(&reader, &record))
			if (record.kind == RECORD_SAMPLE) {
				assert_int_equal(record.ticks, RECORDING_START + record.field[0]);
				assert_true(reading.chunks < 1u << record.field[0]);
				reading.chunks |= 1u << record.field[0];
			}
		reading.gaps = reader.gaps;
	}
	return reading;
}

static unsigned chunks_below(unsigned count)
{
	return (1u << count) - 1;
}

TEST(any_damaged_byte_costs_the_rest_of_its_block_and_no_more)
{
	scoped(recording_free) struct recording *r = recording_new();
	long starts[CHUNK_COUNT + 1];

	write_stream(r, starts);
	for (unsigned chunk = 0; chunk < CHUNK_COUNT; chunk++) {
		unsigned block_end = (chunk / CHUNKS_PER_BLOCK + 1) * CHUNKS_PER_BLOCK;
		unsigned lost = chunks_below(block_end) - chunks_below(chunk);

		for (long at = starts[chunk]; at <= starts[chunk + 1] - CHUNK_ALIGNMENT; at++) {
			record_damage(r, at);
			struct reading reading = read_stream(r);
			assert_int_equal(reading.chunks, chunks_below(CHUNK_COUNT) - lost);
			assert_int_equal(reading.gaps, chunk < CHUNK_COUNT - 1);
			record_damage(r, at);
		}
	}
}

TEST(a_file_cut_anywhere_gives_its_whole_chunks)
{
	scoped(recording_free) struct recording *r = recording_new();
	long starts[CHUNK_COUNT + 1];

	write_stream(r, starts);
	fflush(r->file);
	for (unsigned chunk = CHUNK_COUNT; chunk--;)
		for (long size = starts[chunk + 1] - CHUNK_ALIGNMENT; size >= starts[chunk];
		     size--) {
			assert_int_equal(truncate(r->file_path, size), 0);
			struct reading reading = read_stream(r);
			assert_int_equal(reading.chunks, chunks_below(chunk));
			assert_int_equal(reading.gaps, 0);
		}
}

TEST(chunks_may_be_out_of_order_repeated_and_unaligned)
{
	scoped(recording_free) struct recording *r = recording_new();
	long starts[CHUNK_COUNT + 1];
	char bytes[1024];

	write_stream(r, starts);
	rewind(r->file);
	assert_int_equal(fread(bytes, 1, sizeof bytes, r->file), starts[CHUNK_COUNT]);
	rewind(r->file);
	fputc('?', r->file);
	for (unsigned i = 2 * CHUNK_COUNT; i--;)
		fwrite(bytes + starts[i / 2], 1, starts[i / 2 + 1] - starts[i / 2], r->file);

	struct reading reading = read_stream(r);
	assert_int_equal(reading.chunks, chunks_below(CHUNK_COUNT));
	assert_int_equal(reading.gaps, 0);
}

TEST(a_kind_of_a_later_release_is_skipped)
{
	enum {
		KIND = 5 << HEAD_KIND_BITS | RECORD_POLLS /* its low bits are a timed kind's */
	};
	struct record_history history = { 0 };
	struct record_decoder decoder = { 0 };
	struct record record;
	uint8_t bytes[3 * RECORD_SIZE_LIMIT], *at = encode_sample(bytes, &history, 10, 1, 100);

	at = encode_uleb(at, KIND >> HEAD_KIND_BITS << HEAD_HIGH_KIND_SHIFT |
				     (HEAD_HAS_BLOB | 1) << HEAD_MASK_SHIFT | RECORD_POLLS << 2 |
				     CLASS_FIELDS);
	at = mempcpy(encode_uleb(encode_uleb(at, 1000), 3), "new", 3);
	at = encode_leave(at, &history, 15);

	struct cursor cursor = cursor_over(bytes, at - bytes);
	assert_true(decode_record(&decoder, &cursor, &record));
	assert_true(decode_record(&decoder, &cursor, &record));
	assert_int_equal(record.kind, RECORD_UNKNOWN);
	assert_true(decode_record(&decoder, &cursor, &record));
	assert_int_equal(record.kind, RECORD_LEAVE);
	assert_int_equal(record.ticks, 15);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_damaged_byte_costs_the_rest_of_its_block_and_no_more),
		cmocka_unit_test(a_file_cut_anywhere_gives_its_whole_chunks),
		cmocka_unit_test(chunks_may_be_out_of_order_repeated_and_unaligned),
		cmocka_unit_test(a_kind_of_a_later_release_is_skipped),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
