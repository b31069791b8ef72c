/* Lists of members at sizes that no test can launch, over a stand-in for MPI's groups. */
/* NOLINTBEGIN(bugprone-suspicious-include): the runtime is no library to link with */
#include "runtime/mpi/members.c"
#include "runtime/mpi/table.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include "base/cursor.h"
#include "check.h"

enum {
	SIZE = 5000,
	WORLD_SIZE = 1 << 30,
	OUTSIDE_THE_WORLD = -32766
};

enum {
	WORLD = 1,
	GROUP,
	PART_OF_WORLD
};

struct mpi_library mpi;

static int world_ranks[SIZE];
static uint32_t listed[SIZE], listed_count, record_count;

static int part_first, part_size;
static uint64_t search_steps;

static int group_size(mpi_word group, int *size)
{
	*size = group == WORLD ? WORLD_SIZE : SIZE;
	return 0;
}

static int include(mpi_word group UNUSED, int count, const int *ranks, mpi_word *part)
{
	part_first = ranks[0];
	part_size = count;
	assert_int_equal(ranks[count - 1], part_first + count - 1);
	*part = PART_OF_WORLD;
	return 0;
}

/* Counts the steps of a library that searches from the start. */
static int translate(mpi_word group UNUSED, int count, const int *ranks, mpi_word into,
		     int *translated)
{
	int first = into == WORLD ? 0 : part_first, size = into == WORLD ? WORLD_SIZE : part_size;

	for (int i = 0; i < count; i++) {
		int64_t place = (int64_t)world_ranks[ranks[i]] - first;
		translated[i] = place >= 0 && place < size ? (int)place : OUTSIDE_THE_WORLD;
		search_steps += translated[i] < 0 ? size : place;
	}
	return 0;
}

static int group_free(mpi_word *group UNUSED)
{
	return 0;
}

mpi_word world_open_group(void)
{
	return WORLD;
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
	mpi.Group_incl = include;
	listed_count = record_count = search_steps = 0;
	members_add_from_group(&members, GROUP, NULL, 0);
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

TEST(most_of_a_world_is_found_in_steps_that_grow_with_its_size_only)
{
	for (int i = 0; i < SIZE; i++)
		world_ranks[i] = i + i / 15;
	check_round_trip();
	assert_true(search_steps < (uint64_t)SIZE * RANKS_PER_TRANSLATION);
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
		world_ranks[i] = dice % 7 == 0 ? OUTSIDE_THE_WORLD
				 : dice % 3    ? dice % WORLD_SIZE
					       : i;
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
		cmocka_unit_test(most_of_a_world_is_found_in_steps_that_grow_with_its_size_only),
		cmocka_unit_test(another_world_is_one_range),
		cmocka_unit_test(any_list_survives_being_split_over_records),
		cmocka_unit_test(entries_of_one_key_stay_newest_first_as_a_table_grows),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
