#include "analysis/storage/spool.h"
#include "base/hash.h"
#include "check.h"

enum {
	RECORDS = 20 << 10,    /* whole pages */
	MANY_SPOOLS = 1 << 20, /* so that pages are as small as they get */
};

struct sample_record {
	uint64_t kind, time, noise;
};

static struct sample_record record_at(uint64_t index, bool noisy)
{
	uint64_t noise = hash_mix(1, index);

	return noisy ? (struct sample_record){ noise, ~noise, noise * noise }
		     : (struct sample_record){ index % 3, 1000 * index + noise % 100, index % 3 };
}

/* Fills a spool, changes some records from the end backwards, and reads all. Returns the file's
 * size. */
static uint64_t write_and_read(uint64_t compress_from, bool noisy, uint64_t edit_stride)
{
	scoped(spill_release) struct spill spill;
	scoped(spool_release) struct spool spool;

	spill_init(&spill, MANY_SPOOLS);
	spill.compress_from = compress_from;
	spool_init(&spool, &spill, sizeof(struct sample_record));
	for (uint64_t i = 0; i < RECORDS; i++)
		*(struct sample_record *)spool_append(&spool) = record_at(i, noisy);
	for (uint64_t i = RECORDS; i--;)
		if (i % edit_stride == 0)
			((struct sample_record *)spool_edit(&spool, i))->noise = i;
	for (uint64_t i = 0; i < RECORDS; i++) {
		struct sample_record expected = record_at(i, noisy);
		expected.noise = i % edit_stride ? expected.noise : i;
		assert_memory_equal(spool_read(&spool, i), &expected, sizeof expected);
	}
	assert_succeeds(spill_error(&spill));
	return spill.size;
}

TEST(records_come_back_as_they_were_last_written)
{
	for (int noisy = 0; noisy < 2; noisy++) {
		assert_true(write_and_read(UINT64_MAX, noisy, 77) <=
			    RECORDS * sizeof(struct sample_record));
		write_and_read(0, noisy, 77);
		write_and_read(100000, noisy, 77);
	}
}

TEST(a_large_file_is_compressed)
{
	assert_true(write_and_read(0, false, RECORDS) < RECORDS * sizeof(struct sample_record) / 3);
}

TEST(a_view_reads_the_same_and_outlives_the_other_file)
{
	scoped(spill_release) struct spill spill;
	scoped(spool_release) struct spool spool, brief;

	spill_init(&spill, MANY_SPOOLS);
	spool_init(&spool, &spill, sizeof(uint64_t));
	spool_init(&brief, &spill, sizeof(uint64_t));
	spool_make_brief(&brief, 0);
	for (uint64_t i = 0; i < RECORDS; i++) {
		*(uint64_t *)spool_append(&spool) = i;
		*(uint64_t *)spool_append(&brief) = ~i;
	}
	spool_rest(&spool);
	scoped(spool_rest) struct spool view = spool_view(&spool);
	assert_int_equal(*(const uint64_t *)spool_read(&brief, 0), UINT64_MAX);
	spill_close_brief_files(&spill);
	for (uint64_t i = 0; i < RECORDS; i++) {
		assert_int_equal(*(const uint64_t *)spool_read(&view, i), i);
		assert_int_equal(*(const uint64_t *)spool_read(&spool, RECORDS - 1 - i),
				 RECORDS - 1 - i);
	}
	assert_succeeds(spill_error(&spill));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_come_back_as_they_were_last_written),
		cmocka_unit_test(a_large_file_is_compressed),
		cmocka_unit_test(a_view_reads_the_same_and_outlives_the_other_file),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
