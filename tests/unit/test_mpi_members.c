/* Lists of members at sizes that no test can launch, over a stand-in for MPI's groups. */
/* NOLINTBEGIN(bugprone-suspicious-include): the runtime is no library to link with */
#include "runtime/mpi/members.c"
#include "runtime/mpi/table.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include "base/cursor.h"
#include "check.h"

enum {
	SIZE = 5000,
	OUTSIDE_THE_WORLD = -32766
};

struct mpi_library mpi;

static int world_ranks[SIZE];
static uint32_t listed[SIZE], listed_count, record_count;

static int group_size(mpi_word group UNUSED, int *size)
{
	*size = SIZE;
	return 0;
}

static int translate(mpi_word group UNUSED, int count, const int *ranks, mpi_word world UNUSED,
		     int *translated)
{
	for (int i = 0; i < count; i++)
		translated[i] = world_ranks[ranks[i]];
	return 0;
}

static int group_free(mpi_word *group UNUSED)
{
	return 0;
}

mpi_word world_open_group(void)
{
	return 1;
}

void record_with_blob(struct thread *thread UNUSED, enum record_kind kind,
		      struct record_fields fields, const void *blob, size_t size)
{
	assert_int_equal(kind, RECORD_GROUP);
	assert_int_equal(fields.value[2], SIZE);
	assert_int_equal(fields.value[4], listed_count);
	record_count++;
	for (struct cursor cursor = cursor_over(blob, size); cursor_left(&cursor);) {
		uint64_t rank = cursor_uleb(&cursor), count = cursor_uleb(&cursor);
		int64_t stride = zigzag_decode(cursor_uleb(&cursor));

		for (; count-- && listed_count < SIZE; rank += stride)
			listed[listed_count++] = rank;
	}
}

/* Returns how many ranges `world_ranks` took. */
static uint32_t check_round_trip(void)
{
	scoped(members_release) struct members members = { 0 };

	mpi.abi.no_process = -2;
	mpi.Group_size = group_size;
	mpi.Group_translate_ranks = translate;
	mpi.Group_free = group_free;
	listed_count = record_count = 0;
	members_add_from_group(&members, 2, NULL, 0);
	members_define(NULL, &members, 0, 0);
	assert_int_equal(listed_count, SIZE);
	for (int i = 0; i < SIZE; i++)
		assert_int_equal(listed[i],
				 world_ranks[i] < 0 ? GROUP_STRANGER : (uint32_t)world_ranks[i]);
	return members.range_count;
}

TEST(a_falling_stride_is_one_range)
{
	for (int i = 0; i < SIZE; i++)
		world_ranks[i] = 3 * (SIZE - i);
	assert_int_equal(check_round_trip(), 1);
}

TEST(another_world_is_one_range)
{
	for (int i = 0; i < SIZE; i++)
		world_ranks[i] = i < 100 ? i : OUTSIDE_THE_WORLD;
	assert_int_equal(check_round_trip(), 2);
}

TEST(any_list_survives_being_split_over_records)
{
	unsigned seed = 1;

	for (int i = 0; i < SIZE; i++) {
		int dice = rand_r(&seed);
		world_ranks[i] = dice % 7 == 0 ? OUTSIDE_THE_WORLD : dice % 3 ? dice : i;
	}
	check_round_trip();
	assert_true(record_count > 1);
}

TEST(entries_of_one_key_stay_newest_first_as_a_table_grows)
{
	static struct table table;
	static struct entry entries[SIZE];

	for (int i = 0; i < SIZE; i++) {
		entries[i].key = i % 300;
		assert_true(table_insert(&table, &entries[i]));
	}
	for (int i = SIZE; i--;)
		assert_true(table_take(&table, i % 300) == &entries[i]);
	assert_true(!table_find(&table, 7));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_falling_stride_is_one_range),
		cmocka_unit_test(another_world_is_one_range),
		cmocka_unit_test(any_list_survives_being_split_over_records),
		cmocka_unit_test(entries_of_one_key_stay_newest_first_as_a_table_grows),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
