/* Comparing results whose differences are known. */
#include "check.h"
#include "report/diff/diff.h"
#include "sketch.h"

enum {
	RUN_LIMIT = 8
};

struct study {
	struct result results[RUN_LIMIT];
	struct compared_run runs[RUN_LIMIT];
	struct comparison comparison;
	struct diff_request request;
	char *text;
};

static void study_release(struct study *study)
{
	for (size_t i = 0; i < study->comparison.run_count; i++)
		result_release(&study->results[i]);
	comparison_release(&study->comparison);
	free(study->text);
}

static struct result *add_run(struct study *study, size_t side, uint32_t ranks, double wall)
{
	size_t index = study->comparison.run_count++;

	sketch_init(&study->results[index], ranks, 1, wall);
	study->runs[index] =
		(struct compared_run){ side ? "new" : "old", &study->results[index], .side = side };
	return &study->results[index];
}

/* Sampled 250 times a second, on every rank. */
static void spend(struct result *result, const char *path, double seconds)
{
	for (location_id id = 0; id < result->locations.count; id++) {
		sketch_add(result, METRIC_TIME, id, path, seconds);
		sketch_add(result, METRIC_CPU_TIME, id, path, seconds);
		sketch_add(result, METRIC_SAMPLES, id, path, 250 * seconds);
	}
}

static void add_source(struct result *result, uint32_t line, const char *text)
{
	vector_push(&result->source_lines,
		    (struct source_line){ tree_string(&result->tree, "a.c"), line,
					  tree_string(&result->tree, text) });
}

/* The report, or the message. */
static const char *compare(struct study *study, const char *view, const char *format)
{
	size_t size;
	FILE *stream = memory_stream(&study->text, &size);

	for (size_t i = 0; i < study->comparison.run_count; i++)
		result_seal(&study->results[i]);
	study->comparison.runs = study->runs;
	struct error *err = diff_set_view(&study->request, view) ?: request_set_format(&study->request.shared, format) ?: diff_compare(&study->comparison, &study->request) ?: diff_write(&study->comparison, &study->request, &(struct output){ stream, { 200 } });
	if (err)
		fputs(error_message(err), stream);
	error_free(err);
	fclose(stream);
	return study->text;
}

/* With callees, in the only node of that name. */
static struct change change_in(const struct study *study, const char *name)
{
	const struct comparison *comparison = &study->comparison;
	scoped(free_pointer) double *sums = comparison_with_callees(comparison);
	node_id found = 0;

	for (node_id node = 1; node < comparison->result.tree.nodes.count; node++)
		if (strcmp(node_name(&comparison->result.tree, node), name) == 0) {
			assert_int_equal(found, 0);
			found = node;
		}
	assert_int_not_equal(found, 0);
	return change_of(comparison, values_at(comparison, sums, found), last_side(comparison));
}

static void assert_change(const struct study *study, const char *name, double before, double after)
{
	struct change change = change_in(study, name);

	assert_float_equal(change.before, before, 1e-6);
	assert_float_equal(change.after, after, 1e-6);
}

static bool exceeds(struct study *study, double limit)
{
	study->request.has_limit = true;
	study->request.limit = limit;
	return diff_exceeds_limit(&study->comparison, &study->request);
}

TEST(a_slower_function_is_named_and_an_even_one_is_not)
{
	scoped(study_release) struct study study = { 0 };
	struct result *before = add_run(&study, 0, 2, 10), *after = add_run(&study, 1, 2, 13.05);

	spend(before, "main/solve/loop at a.c:5", 4);
	spend(before, "main/assemble", 6);
	spend(after, "main/~solve/loop at a.c:5", 7);
	spend(after, "main/assemble", 6.05);
	const char *text = compare(&study, "summary", "text");
	assert_contains(text, "wall time 10.0 s -> 13.1 s: 3.05 s or 30.5 % longer");
	assert_contains(text, "4.00 s  7.00 s  solve     loop at a.c:5");
	assert_lacks(text, "assemble");
	assert_true(exceeds(&study, 0.2));
	assert_false(exceeds(&study, 0.3));
}

TEST(loops_are_paired_after_an_edit_has_moved_them)
{
	scoped(study_release) struct study study = { 0 };
	struct result *before = add_run(&study, 0, 1, 6), *after = add_run(&study, 1, 1, 15);

	spend(before, "f/loop at a.c:10", 1);
	spend(before, "f/loop at a.c:20", 2);
	spend(before, "f/loop at a.c:30", 3);
	spend(after, "f/loop at a.c:10", 9);
	spend(after, "f/loop at a.c:20", 1);
	spend(after, "f/loop at a.c:40", 5);
	add_source(before, 10, "for (first)");
	add_source(before, 20, "for (removed)");
	add_source(before, 30, "for (last)");
	add_source(after, 10, "for (added)");
	add_source(after, 20, "\tfor (first)");
	add_source(after, 40, "for (last)");
	compare(&study, "top-down", "text");
	assert_change(&study, "loop at a.c:10", 0, 9);
	assert_change(&study, "loop at a.c:20", 1, 1);
	assert_change(&study, "loop at a.c:20 (other build)", 2, 0);
	assert_change(&study, "loop at a.c:40", 3, 5);
}

TEST(without_source_or_lines_loops_are_paired_in_order)
{
	scoped(study_release) struct study study = { 0 };
	struct result *before = add_run(&study, 0, 1, 3), *after = add_run(&study, 1, 1, 7);

	spend(before, "f/loop at a.c:10", 1);
	spend(before, "f/loop at a.c:10/loop at a.c:11/g", 2);
	spend(after, "f/loop at a.c:13", 3);
	spend(after, "f/loop at a.c:13/loop at a.c:15/g", 4);
	compare(&study, "top-down", "text");
	assert_change(&study, "loop at a.c:13", 3, 7);
	assert_change(&study, "g", 2, 4);
}

TEST(changes_that_cancel_are_still_reached_from_the_top)
{
	scoped(study_release) struct study study = { 0 };
	struct result *before = add_run(&study, 0, 1, 10), *after = add_run(&study, 1, 4, 10);

	spend(before, "main/step/old", 10);
	spend(after, "main/step/new", 10);
	const char *text = compare(&study, "top-down", "text");
	assert_contains(text, "1 rank -> 4 ranks");
	assert_contains(text, "no change");
	assert_contains(text, "step");
	assert_change(&study, "new", 0, 10);
}

TEST(scatter_between_repetitions_counts_as_noise)
{
	static const double steady[] = { 10, 10.01, 9.99, 10.3, 10.31, 10.29 };
	static const double scattered[] = { 9, 10, 11, 10, 11, 12 };

	for (int round = 0; round < 2; round++) {
		scoped(study_release) struct study study = { 0 };
		for (size_t i = 0; i < COUNT_OF(steady); i++) {
			double wall = round ? scattered[i] : steady[i];
			spend(add_run(&study, i >= 3, 1, wall), "main", wall);
		}
		compare(&study, "summary", "json");
		assert_int_equal(exceeds(&study, 0.01), !round);
	}
}

TEST(a_single_repetition_does_not_hide_a_clear_change)
{
	static const double walls[] = { 10, 10.1, 12 };
	scoped(study_release) struct study study = { 0 };

	for (size_t i = 0; i < COUNT_OF(walls); i++)
		spend(add_run(&study, i == 2, 1, walls[i]), "main", walls[i]);
	compare(&study, "summary", "json");
	assert_true(exceeds(&study, 0.1));
}

TEST(sampling_alone_raises_few_alarms)
{
	enum {
		FUNCTIONS = 400,
		SAMPLES = 20000
	};
	scoped(study_release) struct study study = { 0 };
	uint64_t seed = 1;
	size_t alarms = 0;

	for (size_t side = 0; side < 2; side++) {
		struct result *result = add_run(&study, side, 1, SAMPLES / 250.0);
		for (int i = 0; i < SAMPLES; i++) {
			seed = seed * 6364136223846793005u + 1442695040888963407u;
			scoped(free_pointer) char *name =
				text_format("f%d", (int)((seed >> 33) % FUNCTIONS));
			spend(result, name, 1 / 250.0);
		}
	}
	compare(&study, "paths", "tsv");
	for (node_id node = 1; node <= FUNCTIONS; node++)
		alarms += change_is_real(
			change_of(&study.comparison,
				  values_at(&study.comparison, study.comparison.values, node), 1));
	assert_in_range(alarms, 0, 4);
}

TEST(other_programs_on_the_cores_do_not_fail_the_limit)
{
	for (uint32_t cores = 1; cores <= 2; cores++) {
		scoped(study_release) struct study study = { 0 };
		struct result *before = add_run(&study, 0, 1, 10),
			      *after = add_run(&study, 1, 1, 20);
		spend(before, "main", 10);
		spend(after, "main", 10);
		sketch_add(after, METRIC_TIME, 0, "main", 10);
		sketch_add(after, METRIC_RUNNABLE_TIME, 0, "main", 10);
		before->locations.items->core_count = 2;
		after->locations.items->core_count = cores;
		compare(&study, "summary", "text");
		assert_int_equal(exceeds(&study, 0.05), cores == 1);
	}
}

TEST(ranks_that_crowd_each_other_as_they_wait_excuse_no_regression)
{
	for (uint32_t cores = 1; cores <= 2; cores++) {
		scoped(study_release) struct study study = { 0 };
		struct result *before = add_run(&study, 0, 2, 10),
			      *after = add_run(&study, 1, 2, 20);
		spend(before, "main", 10);
		spend(after, "main", 10);
		spend(after, "main/MPI_Barrier", 10);
		sketch_add(after, METRIC_RUNNABLE_TIME, 0, "main/MPI_Barrier", 10);
		after->locations.items->host_core_count = cores;
		compare(&study, "summary", "text");
		assert_int_equal(exceeds(&study, 0.05), cores == 1);
	}
}

TEST(counts_are_exact)
{
	scoped(study_release) struct study study = { .request.shared.metric = "bytes_sent" };

	for (size_t side = 0; side < 2; side++) {
		struct result *result = add_run(&study, side, 1, 1);
		spend(result, "main", 1);
		sketch_add(result, METRIC_BYTES_SENT, 0, "main/MPI_Send", 1000 + side);
	}
	assert_contains(compare(&study, "summary", "text"), "1 B or 0.1 % more (exact)");
	assert_true(exceeds(&study, 0));
}

TEST(the_loss_of_strong_scaling_goes_to_what_does_not_shrink)
{
	scoped(study_release) struct study study = { .comparison.scaling = SCALING_INFER };

	for (uint32_t ranks = 16; ranks; ranks /= 4) {
		struct result *result = add_run(&study, 0, ranks, 96.0 / ranks + 4);
		spend(result, "main/shared", 96.0 / ranks);
		spend(result, "main/repeated", 4);
	}
	const char *text = compare(&study, "summary", "json");
	assert_contains(text, "\"scaling\": \"strong\"");
	assert_contains(text, "\"speedup\": 10, \"efficiency\": 0.625");
	assert_contains(text, "\"loss_16x1\": 0.375");
	assert_change(&study, "shared", 6, 6);
	assert_change(&study, "repeated", 0.25, 4);
}

TEST(the_loss_of_weak_scaling_goes_to_what_grows)
{
	scoped(study_release) struct study study = { .comparison.scaling = SCALING_INFER };

	for (uint32_t ranks = 2; ranks <= 8; ranks *= 2) {
		struct result *result = add_run(&study, 0, ranks, 8 + ranks);
		spend(result, "main/local", 8);
		spend(result, "main/MPI_Alltoall", ranks);
	}
	const char *text = compare(&study, "summary", "text");
	assert_contains(text, "Weak scaling of time from 2 ranks to 8 ranks");
	assert_contains(text, "16.7 %     37.5 %  2.00 s  8.00 s  MPI_Alltoall  in main");
	assert_lacks(text, "local");
}

TEST(an_unclear_kind_of_scaling_is_asked_for)
{
	scoped(study_release) struct study study = { .comparison.scaling = SCALING_INFER };

	spend(add_run(&study, 0, 1, 2), "main", 2);
	spend(add_run(&study, 0, 4, 1), "main", 1);
	assert_contains(compare(&study, "summary", "text"), "give --scaling strong or");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_slower_function_is_named_and_an_even_one_is_not),
		cmocka_unit_test(loops_are_paired_after_an_edit_has_moved_them),
		cmocka_unit_test(without_source_or_lines_loops_are_paired_in_order),
		cmocka_unit_test(changes_that_cancel_are_still_reached_from_the_top),
		cmocka_unit_test(scatter_between_repetitions_counts_as_noise),
		cmocka_unit_test(a_single_repetition_does_not_hide_a_clear_change),
		cmocka_unit_test(sampling_alone_raises_few_alarms),
		cmocka_unit_test(other_programs_on_the_cores_do_not_fail_the_limit),
		cmocka_unit_test(ranks_that_crowd_each_other_as_they_wait_excuse_no_regression),
		cmocka_unit_test(counts_are_exact),
		cmocka_unit_test(the_loss_of_strong_scaling_goes_to_what_does_not_shrink),
		cmocka_unit_test(the_loss_of_weak_scaling_goes_to_what_grows),
		cmocka_unit_test(an_unclear_kind_of_scaling_is_asked_for),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
