#include "check.h"
#include "sketch.h"

#define TREE_HEADER(first, second) "share\t" first "\t" second "\tmin\tmean\tmax\tdepth\tname"

static void assert_report(char *text, const char *expected)
{
	assert_string_equal(text, expected);
	free(text);
}

static void assert_reports(char *text, const char *part)
{
	assert_contains(text, part);
	free(text);
}

/* `f` recurses through `g`, and is also inlined into `h`. Rank 1 never runs `h`. */
static void sketch_recursive(struct result *result)
{
	sketch_init(result, 2, 1, 8);
	sketch_add(result, METRIC_TIME, 0, "main/f", 1);
	sketch_add(result, METRIC_TIME, 0, "main/f/g/f", 2);
	sketch_add(result, METRIC_TIME, 1, "main/f/g/f", 3);
	sketch_add(result, METRIC_TIME, 0, "main/h/~f", 4);
}

TEST(cells_merge_the_paths_that_a_detail_cannot_tell_apart)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 1, 2, 1);
	sketch_add(&result, METRIC_TIME, 1, "main/a.c:1/f/loop at a.c:5/a.c:6", 0.123456789012);
	sketch_add(&result, METRIC_TIME, 1, "main/a.c:2/~f/a.c:9", 1);
	assert_report(REPORT(&result, .format = "tsv"),
		      "metric\tcallpath\trank\tthread\tvalue\ntime\tmain;f\t0\t1\t1.12345678901\n");
	assert_report(REPORT(&result, .format = "folded", .detail = "loops"),
		      "main;f 1000000\nmain;f;loop at a.c:5 123457\n");
	assert_report(REPORT(&result, .format = "folded", .detail = "lines"),
		      "main;f;loop at a.c:5;a.c:6 123457\nmain;f;a.c:9 1000000\n");
}

TEST(folded_prefers_cpu_time_and_sums_over_threads)
{
	scoped(result_release) struct result result;

	sketch_imbalanced(&result);
	assert_report(REPORT(&result, .format = "folded"), "main;force 8000000\n");
	assert_report(REPORT(&result, .format = "folded", .request.metric = "visits"),
		      "main;exchange;MPI_Send 200\n");
	assert_report(REPORT(&result, .format = "folded", .request.metric = "communicating"),
		      "main;exchange;MPI_Send 1000000\n");
}

TEST(top_down_includes_callees_and_spreads_over_ranks)
{
	scoped(result_release) struct result result;

	sketch_recursive(&result);
	assert_report(REPORT(&result, "top-down", "tsv"),
		      TREE_HEADER("total", "self") "\n"
						   "1\t10\t0\t3\t5\t7\t0\tmain\n"
						   "0.6\t6\t1\t3\t3\t3\t1\tf\n"
						   "0.5\t5\t0\t2\t2.5\t3\t2\tg\n"
						   "0.5\t5\t5\t2\t2.5\t3\t3\tf\n"
						   "0.4\t4\t0\t0\t2\t4\t1\th\n"
						   "0.4\t4\t4\t0\t2\t4\t2\tf\n");
}

TEST(flat_counts_recursion_once_and_inlined_code_as_real)
{
	scoped(result_release) struct result result;

	sketch_recursive(&result);
	assert_report(REPORT(&result, "flat", "tsv"),
		      TREE_HEADER("self", "total") "\tsimd\n"
						   "1\t10\t10\t3\t5\t7\t0\tf\t\n"
						   "0\t0\t10\t0\t0\t0\t0\tmain\t\n"
						   "0\t0\t5\t0\t0\t0\t0\tg\t\n"
						   "0\t0\t4\t0\t0\t0\t0\th\t\n");
}

TEST(flat_keeps_namesakes_from_different_binaries_apart)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 1, 1, 4);
	sketch_add(&result, METRIC_TIME, 0, "init", 3);
	sketch_add(&result, METRIC_TIME, 0, "$init", 1);
	assert_reports(REPORT(&result, "flat", "csv"),
		       "0.75,3,3,3,3,3,0,init,\n0.25,1,1,1,1,1,0,init,\n");
	assert_report(REPORT(&result, .format = "folded"), "init 4000000\n");
}

TEST(flat_puts_loops_under_their_function_with_their_vector_width)
{
	scoped(result_release) struct result result;

	sketch_imbalanced(&result);
	assert_reports(REPORT(&result, "flat", "csv", "loops"),
		       "0.4,8,8,1,4,7,0,force,\n0.4,8,8,1,4,7,1,loop at a.c:8,scalar\n");
	vector_each(frame, &result.tree.frames)
		frame->vector_bits = 256;
	assert_reports(REPORT(&result, "flat", "csv", "loops"), "loop at a.c:8,256-bit\n");
}

TEST(bottom_up_leaves_a_recursion_by_its_outermost_call)
{
	scoped(result_release) struct result result;

	sketch_recursive(&result);
	assert_report(REPORT(&result, "bottom-up", "csv"),
		      "share,self,min,mean,max,depth,name,place\n"
		      "1,10,3,5,7,0,f,\n"
		      "0.6,6,3,3,3,1,main,\n"
		      "0.4,4,0,2,4,1,h,\n"
		      "0.4,4,0,2,4,2,main,\n");
}

TEST(selection_by_rank_subtree_threshold_and_depth)
{
	scoped(result_release) struct result result;

	sketch_recursive(&result);
	assert_report(REPORT(&result, .format = "folded", .ranks = "1-"), "main;f;g;f 3000000\n");
	assert_report(REPORT(&result, .format = "folded", .request.subtree = "h"),
		      "main;h;f 4000000\n");
	assert_report(REPORT(&result, "top-down", "csv",
			     .request = { .has_threshold = true, .threshold = 0.45, .depth = 2 }),
		      "share,total,self,min,mean,max,depth,name\n"
		      "1,10,0,3,5,7,0,main\n0.6,6,1,3,3,3,1,f\n");
}

TEST(a_subtree_is_found_without_scopes_parameters_or_template_arguments)
{
	static const char *const patterns[] = { "solve", "Grid::solve", "app::Grid<3>::solve",
						"*sol*" };
	scoped(result_release) struct result result;

	sketch_init(&result, 1, 1, 3);
	sketch_add(&result, METRIC_TIME, 0, "app::Grid<3>::solve(int) const/f", 1);
	sketch_add(&result, METRIC_TIME, 0, "reve(int)", 2);
	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		assert_report(REPORT(&result, .format = "folded", .request.subtree = patterns[i]),
			      "app::Grid<3>::solve(int) const;f 1000000\n");
}

TEST(what_is_unknown_gets_a_list_or_a_suggestion)
{
	scoped(result_release) struct result result;

	sketch_imbalanced(&result);
	assert_reports(REPORT(&result, "topdown"),
		       "unknown view 'topdown'; did you mean top-down?");
	assert_reports(REPORT(&result, .format = "xml"), "choose text, json, tsv, csv or folded");
	assert_reports(REPORT(&result, .request.metric = "cputime"), "did you mean cpu_time?");
	assert_report(REPORT(&result, .ranks = "0,2-5"),
		      "error: there is no rank 2-5; there is data for ranks 0-1");
	assert_reports(REPORT(&result, .threads = "1"), "there is no thread 1");
	assert_reports(REPORT(&result, .ranks = "3-1"), "not a list of numbers");
	assert_report(REPORT(&result, .request.subtree = "exchnge"),
		      "error: unknown function 'exchnge'; did you mean exchange?");
	assert_reports(REPORT(&result, "waits", .request.metric = "time"), "needs a kind of wait");
	assert_reports(REPORT(&result, "flat", "folded"), "takes no --view");
}

TEST(waits_and_causes_name_both_sides)
{
	scoped(result_release) struct result result;

	sketch_imbalanced(&result);
	assert_reports(REPORT(&result, "waits", "tsv"),
		       "\n1\t6\t100\trank 1\trank 0\tmpi_latereceiver\tmain;exchange;MPI_Send\n");
	assert_reports(REPORT(&result, "causes", "tsv"),
		       "\n1\t6\trank 0\tmain;force\tmain;exchange;MPI_Send\n");
	assert_reports(REPORT(&result, "worst-waits", "tsv"), "\n0.25\t4.5\trank 1\trank 0\t");
	assert_reports(REPORT(&result, "waits", .ranks = "0"), "Nothing waits here.");
}

TEST(causes_show_the_call_into_the_kernel_and_no_idle_footnote)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	sketch_wait(&result, METRIC_BARRIER_WAIT, 1, 0, "main/MPI_Barrier", 10);
	sketch_blame(&result, METRIC_BARRIER_WAIT, "main/MPI_Barrier", 0,
		     "main/save/$write/%vfs_write/%copy_page", 9.99);
	sketch_blame(&result, METRIC_BARRIER_WAIT, "main/MPI_Barrier", 0, "", 0.01);

	scoped(free_pointer) char *text = REPORT(&result, "causes");
	assert_contains(text, "  write < save");
	assert_lacks(text, "no code explains");
	assert_reports(REPORT(&result, "causes", "tsv"), "write;vfs_write;copy_page");
}

TEST(causes_in_one_function_keep_the_loops_that_tell_them_apart)
{
	static const char *const loops[] = { "loop at a.c:10", "loop at a.c:20" };
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	sketch_wait(&result, METRIC_BARRIER_WAIT, 1, 0, "main/MPI_Barrier", 6);
	for (size_t i = 0; i < COUNT_OF(loops); i++) {
		scoped(free_pointer) char *path =
			text_format("main/symGaussSeidelSmoother::smooth/%s", loops[i]);
		sketch_blame(&result, METRIC_BARRIER_WAIT,
			     "main/Stream::waitForAllRequests/MPI_Barrier", 0, path, 3);
	}

	scoped(free_pointer) char *text = REPORT(&result, "causes", .screen.width = 104);
	assert_contains(text, loops[0]);
	assert_contains(text, loops[1]);
}

TEST(the_summary_tells_what_a_short_run_without_symbols_hides)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	for (location_id id = 0; id < 2; id++) {
		sketch_add(&result, METRIC_TIME, id, "main/MPI_Init", 4);
		sketch_add(&result, METRIC_TIME, id, "main/<app+0x10>", 5.4);
		sketch_add(&result, METRIC_TIME, id, "main/MPI_Send", 0.6);
	}

	scoped(free_pointer) char *text = REPORT(&result, "summary");
	assert_contains(text, "parallel efficiency 0.54");
	assert_contains(text, "without starting and ending MPI it is 0.90");
	assert_contains(text, "app has no symbols");
}

TEST(a_device_stream_goes_by_its_label)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 1, 2, 1);
	result.locations.items[1].kind = LOCATION_DEVICE_STREAM;
	result.locations.items[1].label = tree_string(&result.tree, "GPU 0 stream 7");
	sketch_wait(&result, METRIC_LATE_SENDER, 0, 1, "main/sync", 1);
	assert_reports(REPORT(&result, "waits", "csv"), ",thread 0,GPU 0 stream 7,");
	assert_reports(REPORT(&result, "waits"), "input    1 device stream, 1.00 s");
}

TEST(the_critical_path_shows_its_excess_over_the_mean)
{
	scoped(result_release) struct result result;

	sketch_imbalanced(&result);
	assert_reports(REPORT(&result, "critical-path", "csv"),
		       "\n0.7,7,4,3,rank 0,force,\n0.25,2.5,2.5,0,rank 0,update,\n");
}

TEST(the_critical_path_says_that_it_covers_only_the_last_job)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	result.locations.items[0].end = 4;
	result.locations.items[1].begin = 5;
	sketch_add(&result, METRIC_CRITICAL_PATH, 1, "main", 5);
	assert_reports(REPORT(&result, "critical-path"), "2 jobs ran one after another");
}

TEST(efficiencies_follow_their_definitions)
{
	scoped(result_release) struct result result;

	sketch_imbalanced(&result);
	assert_report(REPORT(&result, "efficiency", "csv"),
		      "value,depth,efficiency\n0.65,0,parallel\n0.684210526316,1,load balance\n"
		      "0.95,1,communication\n1,2,serialisation\n0.95,2,transfer\n");
}

TEST(ranks_split_their_time)
{
	scoped(result_release) struct result result;

	sketch_imbalanced(&result);
	assert_reports(REPORT(&result, "ranks", "csv"),
		       "\n0,0,10,9.5,0.5,0,0,0,0,7,,\n1,0,10,3.5,0.5,6,0,0,0,1,,\n");
	assert_reports(REPORT(&result, "ranks"), "  ####......\n");
}

TEST(time_off_the_cpu_is_not_computing)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 1, 1, 10);
	sketch_add(&result, METRIC_TIME, 0, "main/read", 3);
	sketch_add(&result, METRIC_BLOCKED_TIME, 0, "main/read", 2);
	sketch_add(&result, METRIC_BLOCKED_TIME, 0, "main/misplaced", 5);
	sketch_add(&result, METRIC_TIME, 0, "main/" OFF_CPU_MARKER, 7);
	sketch_add(&result, METRIC_RUNNABLE_TIME, 0, "main/" OFF_CPU_MARKER, 6);
	assert_reports(REPORT(&result, "summary"), "\ncomputing 10 %   off CPU 90 %\n");
}

TEST(traffic_by_pair_size_and_place)
{
	scoped(result_release) struct result result;

	sketch_imbalanced(&result);
	assert_reports(REPORT(&result, "matrix", "csv"), "\n0,1,100,3000\n1,0,100,6000\n");
	assert_reports(REPORT(&result, "matrix"), "\n0        -  3.00 kB\n1  6.00 kB        -\n");
	assert_reports(REPORT(&result, "message-sizes", "csv"), "\n16,31,100,0.5,3000,");
	assert_reports(REPORT(&result, "topology", "tsv"), "\n0\t1x2\t0,1\t1\t3.5\n");
	assert_reports(REPORT(&result, "topology"), "\n0  9.50 s  3.50 s\n");
}

TEST(a_large_matrix_is_drawn_in_blocks_that_keep_its_peaks)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 1000, 1, 1);
	vector_push(&result.traffic, (struct traffic){ 0, 17, 1, 900 });
	vector_push(&result.traffic, (struct traffic){ 1, 18, 1, 1 });
	vector_push(&result.traffic, (struct traffic){ 2, 40, 1, 1 });
	assert_reports(REPORT(&result, "matrix"), "\n  0   @.\n");
}

TEST(source_and_instructions_stand_beside_their_cost)
{
	scoped(result_release) struct result result;

	sketch_imbalanced(&result);
	assert_reports(REPORT(&result, "source", "tsv"),
		       "a.c\t0\t0\t0\t8\tfor (i = 0; i < n; i++)\n"
		       "a.c\t0.4\t8\t8\t9\t        f[i] = x[i] * k;\n"
		       "a.c\t0\t0\t7\t14\t\n");
	assert_reports(REPORT(&result, "disassembly", "tsv"),
		       "force, loop at a.c:8, scalar\t1\t8\t0x1230\tmulsd xmm0, xmm1\ta.c:9\n");
}

TEST(sleeping_threads_are_left_out_for_people_only)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 1, 2, 1);
	sketch_add(&result, METRIC_TIME, 0, "main", 1);
	sketch_add(&result, METRIC_CPU_TIME, 0, "main", 1);
	sketch_add(&result, METRIC_TIME, 1, "listen", 1);

	scoped(free_pointer) char *text = REPORT(&result, "flat");
	assert_contains(text, "1 sleeping thread left out");
	assert_lacks(text, "listen");
	assert_reports(REPORT(&result, "flat", .threads = "0-"), "listen");
	assert_reports(REPORT(&result, "flat", "tsv"), "listen");
}

TEST(a_path_of_100000_frames_needs_no_stack)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 1, 1, 1e5);
	node_id node = sketch_path(&result, "main/even/odd");
	const frame_id frames[] = { result.tree.nodes.items[node - 1].frame,
				    result.tree.nodes.items[node].frame };
	for (size_t i = 0; i < 100000; i++) {
		node = tree_child(&result.tree, node, frames[i % 2]);
		result_add(&result, METRIC_TIME, 0, node, 1);
	}
	result_add(&result, METRIC_VISITS, 0, node, 7);
	assert_reports(REPORT(&result, "flat", "csv"),
		       "\n0.5,50000,100000,50000,50000,50000,0,even,\n");
	assert_reports(REPORT(&result, "bottom-up", "csv"),
		       "\n0.5,50000,50000,50000,50000,2,main,\n");
	assert_reports(REPORT(&result, "top-down", "csv"), ",100002,odd\n");
	assert_reports(REPORT(&result, "top-down"), "Callees are shown to 250 levels");
	assert_reports(REPORT(&result, .format = "folded", .request.metric = "visits"),
		       "even;odd 7\n");
	assert_reports(REPORT(&result, "summary"), "50 % of the computing");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cells_merge_the_paths_that_a_detail_cannot_tell_apart),
		cmocka_unit_test(folded_prefers_cpu_time_and_sums_over_threads),
		cmocka_unit_test(top_down_includes_callees_and_spreads_over_ranks),
		cmocka_unit_test(flat_counts_recursion_once_and_inlined_code_as_real),
		cmocka_unit_test(flat_keeps_namesakes_from_different_binaries_apart),
		cmocka_unit_test(flat_puts_loops_under_their_function_with_their_vector_width),
		cmocka_unit_test(bottom_up_leaves_a_recursion_by_its_outermost_call),
		cmocka_unit_test(selection_by_rank_subtree_threshold_and_depth),
		cmocka_unit_test(
			a_subtree_is_found_without_scopes_parameters_or_template_arguments),
		cmocka_unit_test(what_is_unknown_gets_a_list_or_a_suggestion),
		cmocka_unit_test(waits_and_causes_name_both_sides),
		cmocka_unit_test(causes_show_the_call_into_the_kernel_and_no_idle_footnote),
		cmocka_unit_test(causes_in_one_function_keep_the_loops_that_tell_them_apart),
		cmocka_unit_test(the_summary_tells_what_a_short_run_without_symbols_hides),
		cmocka_unit_test(a_device_stream_goes_by_its_label),
		cmocka_unit_test(the_critical_path_shows_its_excess_over_the_mean),
		cmocka_unit_test(the_critical_path_says_that_it_covers_only_the_last_job),
		cmocka_unit_test(efficiencies_follow_their_definitions),
		cmocka_unit_test(ranks_split_their_time),
		cmocka_unit_test(time_off_the_cpu_is_not_computing),
		cmocka_unit_test(traffic_by_pair_size_and_place),
		cmocka_unit_test(a_large_matrix_is_drawn_in_blocks_that_keep_its_peaks),
		cmocka_unit_test(source_and_instructions_stand_beside_their_cost),
		cmocka_unit_test(sleeping_threads_are_left_out_for_people_only),
		cmocka_unit_test(a_path_of_100000_frames_needs_no_stack),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
