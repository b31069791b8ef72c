#include "check.h"
#include "model/store.h"
#include "model/tables.h"
#include "sketch.h"

struct bytes {
	char *data;
	size_t size;
};

static void bytes_release(struct bytes *bytes)
{
	free(bytes->data);
}

static struct bytes encoded(const struct result *result)
{
	struct bytes bytes;
	FILE *stream = open_memstream(&bytes.data, &bytes.size);

	store_encode(stream, result, &(struct provenance){ 1, 2, 3 });
	fclose(stream);
	return bytes;
}

static struct bytes encoded_example(void)
{
	scoped(result_release) struct result result;

	sketch_imbalanced(&result);
	result_seal(&result);
	return encoded(&result);
}

static struct error *decode(struct bytes bytes, struct result *result)
{
	result_init(result);
	return store_decode((uint8_t *)bytes.data, bytes.size, result, &(struct provenance){ 0 });
}

static struct error *round_trip(const struct result *original, struct result *copy)
{
	scoped(bytes_release) struct bytes bytes = encoded(original);

	return decode(bytes, copy);
}

static struct error *failure_of(struct bytes bytes)
{
	scoped(result_release) struct result result;

	return decode(bytes, &result);
}

TEST(a_result_comes_back_byte_for_byte)
{
	scoped(bytes_release) struct bytes first = encoded_example();
	scoped(result_release) struct result result;
	struct provenance provenance;

	result_init(&result);
	assert_succeeds(store_decode((uint8_t *)first.data, first.size, &result, &provenance));
	assert_int_equal(provenance.data_digest, 2);

	scoped(bytes_release) struct bytes second = encoded(&result);
	assert_int_equal(first.size, second.size);
	assert_memory_equal(first.data, second.data, first.size);
}

TEST(a_tree_that_was_read_finds_its_own_paths)
{
	scoped(result_release) struct result original, copy;

	sketch_imbalanced(&original);
	assert_succeeds(round_trip(&original, &copy));
	assert_int_equal(sketch_path(&copy, "main/loop at a.c:20/a.c:21/force"),
			 sketch_path(&original, "main/loop at a.c:20/a.c:21/force"));
	assert_int_equal(copy.tree.nodes.count, original.tree.nodes.count);
}

TEST(metrics_are_matched_by_id_not_by_position)
{
	scoped(result_release) struct result old, copy;

	sketch_init(&old, 1, 1, 1);
	old.metrics.items[0] = (struct metric){ tree_string(&old.tree, "cycles"), .included_in = 1,
						.unit = UNIT_COUNT };
	old.metrics.items[1] = old.metrics.items[METRIC_VISITS];
	old.metrics.items[2].id = tree_string(&old.tree, "time");
	old.metrics.count = 3;
	for (metric_id id = 0; id < 3; id++)
		sketch_add(&old, id, 0, "main", 10 + id);
	assert_succeeds(round_trip(&old, &copy));

	scoped(free_pointer) char *text = REPORT(&copy, .format = "tsv");
	assert_string_equal(text, "metric\tcallpath\trank\tthread\tvalue\ntime\tmain\t0\t0\t12\n"
				  "visits\tmain\t0\t0\t11\ncycles\tmain\t0\t0\t10\n");
	assert_int_equal(copy.metrics.items[BUILTIN_METRIC_COUNT].included_in, METRIC_VISITS);
}

TEST(a_newer_format_is_refused_by_name)
{
	scoped(bytes_release) struct bytes bytes = encoded_example();

	bytes.data[8] = STORE_VERSION + 1;
	assert_fails_with(failure_of(bytes), "use a newer tarry");
}

TEST(a_result_that_is_cut_short_is_refused)
{
	scoped(bytes_release) struct bytes bytes = encoded_example();

	for (size_t size = 8; size < bytes.size; size += 61)
		assert_fails_with(failure_of((struct bytes){ bytes.data, size }), "cut short");
}

TEST(a_flipped_bit_is_refused_or_harmless)
{
	scoped(bytes_release) struct bytes bytes = encoded_example();
	scoped(bytes_release) struct bytes intact = encoded_example();

	for (size_t at = 0; at < bytes.size; at += 13) {
		scoped(result_release) struct result result;
		bytes.data[at] ^= 1 << at % 8;
		struct error *err = decode(bytes, &result);
		bytes.data[at] ^= 1 << at % 8;
		if (!err) {
			scoped(bytes_release) struct bytes again = encoded(&result);
			assert_memory_equal(again.data, intact.data, intact.size);
		}
		error_free(err);
	}
}

TEST(an_id_out_of_range_is_refused_in_every_table)
{
	scoped(result_release) struct result result;

	sketch_imbalanced(&result);
	result_warn(&result, "A warning.");
	for (const struct result_table *table = result_tables; *table->name; table++) {
		struct table_rows rows = table_rows(&result, table);
		for (const struct table_field *field = table->fields; rows.count && field->kind;
		     field++) {
			scoped(result_release) struct result copy;
			size_t size = field->kind == FIELD_REAL ? sizeof(double) : sizeof(uint32_t);
			uint64_t saved;
			memcpy(&saved, rows.bytes + field->offset, size);
			memset(rows.bytes + field->offset, 0xff, size);
			assert_fails_with(round_trip(&result, &copy), table->name);
			memcpy(rows.bytes + field->offset, &saved, size);
		}
	}
}

TEST(a_cycle_in_the_tree_is_refused)
{
	scoped(result_release) struct result result, copy;

	sketch_imbalanced(&result);
	result.tree.nodes.items[1].parent = 2;
	assert_fails_with(round_trip(&result, &copy), "'nodes'");
}

/* The checksums are right here, so the damage reaches validation and the views. */
TEST(any_result_that_is_accepted_can_be_reported_on)
{
	unsigned seed = 1;
	size_t accepted = 0;

	for (size_t round = 0; round < 12; round++) {
		for (const struct result_table *table = result_tables; *table->name; table++) {
			scoped(result_release) struct result result, copy;
			sketch_imbalanced(&result);
			struct table_rows rows = table_rows(&result, table);
			for (size_t i = 0; rows.count && i < 2; i++)
				rows.bytes[rand_r(&seed) % (rows.count * table->row_size) & ~3u] =
					rand_r(&seed) % 4;
			struct error *err = round_trip(&result, &copy);
			for (size_t view = 0; !err && view_name(view); view++)
				free(REPORT(&copy, view_name(view)));
			accepted += !err;
			error_free(err);
		}
	}
	assert_in_range(accepted, 50, SIZE_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_result_comes_back_byte_for_byte),
		cmocka_unit_test(a_tree_that_was_read_finds_its_own_paths),
		cmocka_unit_test(metrics_are_matched_by_id_not_by_position),
		cmocka_unit_test(a_newer_format_is_refused_by_name),
		cmocka_unit_test(a_result_that_is_cut_short_is_refused),
		cmocka_unit_test(a_flipped_bit_is_refused_or_harmless),
		cmocka_unit_test(an_id_out_of_range_is_refused_in_every_table),
		cmocka_unit_test(a_cycle_in_the_tree_is_refused),
		cmocka_unit_test(any_result_that_is_accepted_can_be_reported_on),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
