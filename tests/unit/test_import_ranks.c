/* Which process and thread of an experiment becomes which location, and what is said of the run. */
#include <unistd.h>

#include "check.h"
#include "recording.h"

static const char *locations_of(struct imported *in, struct recording *r)
{
	imported_open(in, recording_finish(r), NULL);
	return imported_locations(in);
}

static void whole_rank(struct recording *r, uint64_t time, uint32_t rank, uint32_t size,
		       uint64_t world)
{
	record_file(r, "a", 1000);
	record_process(r, 1, time, "app", FIELDS(100));
	record_rank(r, rank, size, world);
	record_end(r, 900, THREAD_PROCESS_EXITED);
}

TEST(without_mpi_all_is_rank_0_whatever_the_launcher_says)
{
	FIXTURE;
	record_file(r, "a", 1000);
	record_process(r, 1, 0, "make", FIELDS(100, 1, PROCESS_STARTED, 6));
	record_thread(r, 1, 1, 500);
	record_process(r, 2, 100, "cc", FIELDS(101, 100, PROCESS_STARTED, 6));

	assert_string_equal(locations_of(&in, r), "0.0 0.1 0.2:cc");
	assert_int_equal(in.result.facts.rank_count, 1);
	assert_int_equal(in.result.locations.items[2].kind, LOCATION_CHILD_PROCESS);
	assert_string_equal(tree_text(&in.result.tree, in.result.facts.job), "slurm 7");
}

TEST(the_mpi_process_leads_its_wrapper_and_children)
{
	FIXTURE;
	whole_rank(r, 0, 0, 2, 1);
	record_file(r, "a", 1000);
	record_process(r, 1, 0, "sh", FIELDS(100, 1));
	record_process(r, 2, 10, "date", FIELDS(101, 100));
	record_process(r, 3, 20, "app", FIELDS(102, 100));
	record_thread(r, 3, 1, 50);
	record_rank(r, 1, 2, 1);
	record_process(r, 4, 30, "gzip", FIELDS(103, 102));

	assert_string_equal(locations_of(&in, r), "0.0 1.0 1.1 1.2:sh 1.3:date 1.4:gzip");
}

TEST(a_new_program_continues_the_location_but_a_reused_pid_does_not)
{
	FIXTURE;
	record_file(r, "a", 1000);
	record_process(r, 1, 0, "env", FIELDS(100, 1));
	record_sample(r, 50, record_name(r, 0, PATH_OWN_WORK, "before"), 1);
	record_end(r, 100, THREAD_REPLACED);
	record_thread(r, 1, 1, 20);
	record_process(r, 2, 150, "app", FIELDS(100, 1));
	record_sample(r, 200, record_name(r, 0, PATH_OWN_WORK, "after"), 1);
	record_end(r, 300, THREAD_PROCESS_EXITED);
	record_process(r, 3, 400, "other", FIELDS(100, 1));
	record_end(r, 500, THREAD_PROCESS_EXITED);

	assert_string_equal(locations_of(&in, r), "0.0 0.1 0.2:other");
	assert_string_equal(imported_events(&in, 0), "50 sample before cpu 1000\n"
						     "200 sample after cpu 1000\n");
	assert_true(in.result.locations.items[0].end == 300e-9);
	assert_true(in.result.locations.items[1].end == 100e-9);
	assert_false(in.result.locations.items[1].cut_short);
	assert_false(in.result.facts.incomplete);
}

TEST(a_process_that_died_before_init_has_the_launchers_rank_and_failed_first)
{
	FIXTURE;
	whole_rank(r, 0, 0, 3, 1);
	for (uint64_t rank = 1; rank < 3; rank++) {
		record_collector(r, "a", rank + 1);
		record_plain(r, RECORD_OUTCOME, FIELDS(700 - 100 * rank, 0, rank == 2 ? 11 : 15));
		record_process(r, 1, 0, "app", FIELDS(100));
	}
	assert_string_equal(locations_of(&in, r), "0.0 1.0 2.0");
	assert_int_equal(in.result.facts.failed_rank, 2);
	assert_int_equal(in.result.facts.fatal_signal, 11);
	assert_warns(&in, "ranks 1-2.");
}

TEST(the_rank_that_aborts_is_the_one_that_failed)
{
	FIXTURE;
	for (uint32_t rank = 0; rank < 2; rank++) {
		record_collector(r, "a", 0);
		record_plain(r, RECORD_CLOCK, FIELDS(0, RECORDING_START, 0));
		record_plain(r, RECORD_OUTCOME, FIELDS(500 + rank, 3 * rank, rank ? 0 : 15));
		record_process(r, 1, 0, "app", FIELDS(100));
		record_rank(r, rank, 2, 1);
		record_enter(r, 100,
			     record_name(r, 0, PATH_MPI_CALL, rank ? "MPI_Abort" : "MPI_Recv"));
	}
	imported_open(&in, recording_finish(r), NULL);
	assert_int_equal(in.result.facts.failed_rank, 1);
	assert_int_equal(in.result.facts.exit_status, 3);
	assert_true(in.result.locations.items[1].end == 501e-9);
}

TEST(worlds_stay_apart_even_with_one_identity)
{
	FIXTURE;
	for (uint32_t job = 0; job < 3; job++)
		for (uint32_t rank = 0; rank < 2; rank++)
			whole_rank(r, 100 * job + rank, 1 - rank, 2, job == 1);

	assert_string_equal(locations_of(&in, r), "0.0 1.0 2.0 3.0 4.0 5.0");
	assert_int_equal(in.trace.groups.count, 3);
	assert_memory_equal(in.trace.groups.items[2].ranks.items, ((uint32_t[]){ 4, 5 }), 8);
	assert_warns(&in, "0, 2, 4.");
}

TEST(absent_ranks_get_one_warning)
{
	FIXTURE;
	for (uint32_t rank = 0; rank < 20; rank += 3)
		whole_rank(r, 0, rank, 20, 1);
	imported_open(&in, recording_finish(r), NULL);

	assert_int_equal(in.result.facts.rank_count, 20);
	assert_true(in.result.facts.incomplete);
	assert_warns(&in, "ranks 1-2, 4-5, 7-8, 10-11 and 5 more.");
	assert_warns(&in, "No samples");
}

TEST(a_running_job_is_read_up_to_its_last_anchor)
{
	FIXTURE;
	record_collector(r, "a", 0);
	record_plain(r, RECORD_CLOCK, FIELDS(0, 0, 0));
	record_plain(r, RECORD_CLOCK, FIELDS(800, 800, 800));
	record_bytes(r, RECORD_NOTE, FIELDS(0), "Something is off.", 17);
	record_process(r, 1, 0, "app", FIELDS(100));
	record_bytes(r, RECORD_NOTE, FIELDS(0), "Something is off.", 17);
	record_flush(r);
	fputs("\xd4ry1 half a chunk", r->file);
	imported_open(&in, recording_finish(r), NULL);

	assert_true(in.result.facts.incomplete);
	assert_true(in.result.facts.wall_seconds == 800e-9);
	assert_warns(&in, "still runs");
	assert_warns(&in, "Something is off.");
	assert_int_equal(in.result.warnings.count, 3); /* and that it has no samples */
}

TEST(a_file_that_lost_its_clock_takes_that_of_its_host)
{
	FIXTURE;
	whole_rank(r, 0, 0, 2, 1);
	whole_rank(r, 40, 1, 2, 1);
	record_damage(r, 30);

	assert_string_equal(locations_of(&in, r), "0.0 1.0");
	assert_true(in.result.locations.items[1].begin == 40e-9);
	assert_int_equal(in.result.locations.items[1].host, in.result.locations.items[0].host);
	assert_warns(&in, "are damaged");
}

TEST(input_that_cannot_be_used_is_named)
{
	scoped(recording_free) struct recording *r = recording_new();
	assert_refused(r->directory, "it has no .data file");
	record_file(r, "a", 1000);
	assert_refused(recording_finish(r), "no process has written any");
	assert_refused(r->file_path, "one part of an experiment");
	whole_rank(r, 0, 0, UINT32_MAX, 1);
	assert_refused(recording_finish(r), "more than 4194304 ranks");
	assert_refused("/no/such/input", "No such file");
	assert_refused("/proc/self/exe", "a program, not a measurement");

	scoped(scratch_remove) char *empty = scratch_directory();
	assert_refused(empty, "is not a tarry experiment, or a trace or profile");
}

TEST(files_of_another_run_and_copies_are_left_out)
{
	FIXTURE;
	const char *own_launch = r->launch;

	r->launch = "another";
	whole_rank(r, 0, 0, 2, 1);
	assert_refused(recording_finish(r), "its data files are of another run");
	r->launch = own_launch;
	whole_rank(r, 0, 0, 2, 1);
	whole_rank(r, 0, 1, 2, 1);
	scoped(free_pointer) char *copy = text_format("%s/copy.data", recording_finish(r));
	assert_int_equal(link(r->file_path, copy), 0);

	assert_string_equal(locations_of(&in, r), "0.0 1.0");
	assert_warns(&in, "of another run are left out: a-");
	assert_warns(&in, "repeat others are left out: copy.data.");
	assert_false(in.result.facts.incomplete);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(without_mpi_all_is_rank_0_whatever_the_launcher_says),
		cmocka_unit_test(the_mpi_process_leads_its_wrapper_and_children),
		cmocka_unit_test(a_new_program_continues_the_location_but_a_reused_pid_does_not),
		cmocka_unit_test(
			a_process_that_died_before_init_has_the_launchers_rank_and_failed_first),
		cmocka_unit_test(the_rank_that_aborts_is_the_one_that_failed),
		cmocka_unit_test(worlds_stay_apart_even_with_one_identity),
		cmocka_unit_test(absent_ranks_get_one_warning),
		cmocka_unit_test(a_running_job_is_read_up_to_its_last_anchor),
		cmocka_unit_test(a_file_that_lost_its_clock_takes_that_of_its_host),
		cmocka_unit_test(input_that_cannot_be_used_is_named),
		cmocka_unit_test(files_of_another_run_and_copies_are_left_out),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
