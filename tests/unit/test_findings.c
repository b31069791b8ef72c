#include "analysis/check.h"
#include "analysis/findings/efficiency.h"
#include "analysis/findings/findings.h"
#include "check.h"
#include "sketch.h"

#define BARRIER "main/step/MPI_Barrier"

static finding_list findings_of(struct result *result)
{
	scoped(code_roles_release) struct code_roles roles;

	result_seal(result);
	code_roles_find(&roles, &result->tree, DETAIL_LOOPS);
	return findings_make(result, &(struct selection){ 0 }, &roles);
}

static void work_everywhere(struct result *result, const char *path, double seconds)
{
	for (location_id id = 0; id < result->locations.count; id++)
		sketch_add(result, METRIC_TIME, id, path, seconds);
}

/* One location works longer, and all others wait for it. */
static void plant_delay(struct result *result, location_id slow, const char *path, const char *call,
			double seconds)
{
	sketch_add(result, METRIC_TIME, slow, path, seconds);
	for (location_id id = 0; id < result->locations.count; id++) {
		if (id == slow)
			continue;
		sketch_wait(result, METRIC_BARRIER_WAIT, id, slow, call, seconds);
		sketch_blame(result, METRIC_BARRIER_WAIT, call, slow, path, seconds);
	}
}

TEST(an_imbalance_names_who_waits_where_for_which_loop)
{
	scoped(result_release) struct result result;

	sketch_imbalanced(&result);
	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_int_equal(findings.count, 1);
	assert_string_equal(
		findings.items[0].text,
		"Rank 1 waits 6.00 s for rank 0 in MPI_Send, called from exchange "
		"(a.c:14), because rank 0 spends 6.00 s longer in force (loop at a.c:8). "
		"Spreading that work evenly would save up to 3.00 s of 10.0 s.");
	assert_float_equal(findings.items[0].saving, 7 - (7 + 1) / 2.0, 1e-6);
}

TEST(findings_that_a_warning_pushes_off_the_screen_are_counted)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 4, 1, 10);
	work_everywhere(&result, "main/step/big", 4);
	plant_delay(&result, 0, "main/step/read_input", "main/step/MPI_Bcast", 2);
	plant_delay(&result, 3, "main/step/refine", BARRIER, 4);
	scoped(free_pointer) char *roomy = REPORT(&result, "summary");
	assert_contains(roomy, "\n2. ");
	assert_lacks(roomy, "more finding");

	for (int i = 0; i < 5; i++)
		result_warn(&result, "Trouble %d.", i);
	scoped(free_pointer) char *crowded = REPORT(&result, "summary");
	assert_lacks(crowded, "\n2. ");
	assert_contains(crowded, "\n1 more finding would save up to 1.50 s");
}

TEST(findings_are_ranked_by_the_excess_over_the_mean)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 4, 1, 10);
	work_everywhere(&result, "main/step/big", 4);
	plant_delay(&result, 0, "main/step/read_input", "main/step/MPI_Bcast", 2);
	plant_delay(&result, 3, "main/step/refine", BARRIER, 4);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_int_equal(findings.count, 2);
	assert_contains(findings.items[0].text,
			"Ranks 0-2 wait 4.00 s each for rank 3 in MPI_Barrier");
	assert_float_equal(findings.items[0].saving, 4 - 4 / 4.0, 1e-6);
	assert_contains(findings.items[1].text, "rank 0 spends 2.00 s longer in read_input.");
	assert_float_equal(findings.items[1].saving, 2 - 2 / 4.0, 1e-6);
}

TEST(uneven_work_is_found_though_nobody_waits_for_it)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	result.facts.calls = 2;
	work_everywhere(&result, "main/step/big", 6);
	sketch_add(&result, METRIC_TIME, 0, "main/postprocess", 4);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_int_equal(findings.count, 1);
	assert_contains(findings.items[0].text, "2.00 s longer in postprocess");
	assert_float_equal(findings.items[0].saving, 2, 1e-6);
}

TEST(groups_that_wait_at_one_call_are_told_apart_by_whom_they_await)
{
	static const char *const causes[] = { "main/step/ocean", "main/step/atmosphere" };
	scoped(result_release) struct result result;

	sketch_init(&result, 4, 1, 10);
	for (location_id slow = 0; slow < 2; slow++) {
		double seconds = slow ? 1 : 8;
		sketch_add(&result, METRIC_TIME, slow, causes[slow], seconds);
		sketch_wait(&result, METRIC_BARRIER_WAIT, slow + 2, slow, BARRIER, seconds);
		sketch_blame(&result, METRIC_BARRIER_WAIT, BARRIER, slow, causes[slow], seconds);
	}

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(findings.items[0].text, "Rank 2 waits 8.00 s for rank 0");
	assert_contains(findings.items[1].text, "Rank 3 waits 1.00 s for rank 1");
}

TEST(a_call_is_placed_in_the_programs_code_and_not_in_a_standard_header)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	plant_delay(&result, 0, "main/step/force", "main/step/std::invoke/MPI_Barrier", 4);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(findings.items[0].text, "in MPI_Barrier, called from step,");
}

TEST(traffic_off_the_critical_path_promises_no_saving)
{
	for (int on_path = 0; on_path < 2; on_path++) {
		scoped(result_release) struct result result;
		sketch_init(&result, 2, 1, 10);
		work_everywhere(&result, "main/step/big", 6);
		work_everywhere(&result, "main/step/MPI_Wait", 4);
		sketch_add(&result, METRIC_CRITICAL_PATH, 0,
			   on_path ? "main/step/MPI_Wait" : "main/step/big", 3);

		scoped(findings_release) finding_list findings = findings_of(&result);
		assert_float_equal(findings.items[0].saving, 3 * on_path, 1e-6);
	}
}

TEST(starting_mpi_is_neither_a_wait_in_finalize_nor_saved_by_more_cores)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	work_everywhere(&result, "main/MPI_Init", 3);
	work_everywhere(&result, "main/big", 6);
	sketch_add(&result, METRIC_TIME, 0, "main/big", 1);
	sketch_wait(&result, METRIC_FINALIZE_WAIT, 1, 0, "main/MPI_Finalize", 1);
	for (location_id id = 0; id < 2; id++) {
		sketch_add(&result, METRIC_RUNNABLE_TIME, id, "main/big", 3);
		result.locations.items[id].host_core_count = 1;
	}

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_float_equal(efficiency_of(&result, &(struct selection){ 0 }).startup, 3, 1e-6);
	assert_string_equal(findings.items[0].kind, "cores");
	assert_float_equal(findings.items[0].saving, 10 - 3 - 4, 1e-6);
}

TEST(more_cores_do_not_shorten_a_sleep)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	sketch_add(&result, METRIC_TIME, 0, "main/usleep", 8);
	sketch_add(&result, METRIC_BLOCKED_TIME, 0, "main/usleep", 8);
	sketch_add(&result, METRIC_CRITICAL_PATH, 0, "main/usleep", 8);
	sketch_add(&result, METRIC_TIME, 1, BARRIER, 10);
	sketch_add(&result, METRIC_RUNNABLE_TIME, 1, BARRIER, 10);
	sketch_add(&result, METRIC_CRITICAL_PATH, 1, BARRIER, 5);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_string_equal(findings.items[0].kind, "cores");
	assert_float_equal(findings.items[0].saving, 10 - 8, 1e-6);
}

TEST(waits_for_a_windows_lock_are_contention)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	sketch_add(&result, METRIC_TIME, 0, "main/update", 4);
	sketch_wait(&result, METRIC_SYNC_LOCK_WAIT, 1, 0, "main/MPI_Win_lock", 4);
	sketch_blame(&result, METRIC_SYNC_LOCK_WAIT, "main/MPI_Win_lock", 0, "main/update", 4);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(findings.items[0].text, "rank 0 holds the lock during update");
}

TEST(causes_of_the_same_wait_make_one_finding)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	work_everywhere(&result, "main/step/big", 4.9);
	plant_delay(&result, 0, "main/step/force", BARRIER, 4);
	plant_delay(&result, 0, "main/step/neighbours", BARRIER, 1);
	plant_delay(&result, 0, "main/step/noise", BARRIER, 0.1);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_int_equal(findings.count, 1);
	assert_contains(findings.items[0].text,
			"4.00 s longer in force and 1.00 s longer in neighbours.");
	assert_float_equal(findings.items[0].saving, 5.1 / 2, 1e-6);
}

TEST(a_shared_helper_passes_the_blame_to_its_special_caller)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	work_everywhere(&result, "main/step/balanced/spin/loop at a.c:3/$clock_gettime", 7);
	plant_delay(&result, 1, "main/step/culprit/spin/loop at a.c:3/$clock_gettime", BARRIER, 3);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(findings.items[0].text,
			"longer in culprit (mostly in spin, loop at a.c:3).");
	assert_lacks(findings.items[0].text, "balanced");
}

TEST(time_in_the_kernel_is_blamed_on_the_code_that_went_there)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	plant_delay(&result, 0, "main/save/$write/%vfs_write/%copy_page", BARRIER, 6);
	plant_delay(&result, 0, "main/save/$write/%vfs_write", BARRIER, 4);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(findings.items[0].text, "rank 0 spends 10.0 s longer in save.");
}

TEST(code_without_a_symbol_is_the_programs_own)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	plant_delay(&result, 1, "main/<app+0x10>", "main/<app+0x20>/MPI_Barrier", 10);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(findings.items[0].text, "called from <app+0x20>, because");
	assert_contains(findings.items[0].text, "longer in <app+0x10>.");
}

TEST(code_without_a_symbol_goes_by_the_function_that_calls_it)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	work_everywhere(&result, "main/step/big", 4);
	plant_delay(&result, 1, "main/step/pairs/omp parallel at 0x10/<app+0x10>/kernel",
		    "main/step/exchange/<app+0x20>/MPI_Barrier", 4);
	plant_delay(&result, 1, "main/step/lists/<app+0x30>",
		    "main/step/exchange/<app+0x20>/MPI_Barrier", 2);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(
		findings.items[0].text,
		"called from <app+0x20> under exchange, because rank 1 spends 4.00 s longer in "
		"pairs (mostly in kernel) and 2.00 s longer in lists.");
}

TEST(a_wait_in_a_shared_wrapper_is_placed_by_the_code_that_uses_it)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	work_everywhere(&result, "main/step/setup/sum/reduce/MPI_Allreduce", 0.1);
	work_everywhere(&result, "main/step/solve", 3.9);
	plant_delay(&result, 0, "main/step/solve/smooth",
		    "main/step/solve/sum/reduce/MPI_Allreduce", 6);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(findings.items[0].text,
			"in MPI_Allreduce, called from reduce under solve,");
}

TEST(a_culprit_that_moves_is_said_to)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 3, 1, 10);
	work_everywhere(&result, "main/step/big", 4);
	for (location_id slow = 0; slow < 3; slow++)
		plant_delay(&result, slow, "main/step/wander", BARRIER, 2);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(findings.items[0].text,
			"because they take turns spending 4.00 s longer in wander");
	assert_float_equal(findings.items[0].saving, 3 * (2 - 2 / 3.0), 1e-6);
}

/* Ranks `slow` and `slow + 1` of 4 work longer, and the other two wait. */
static void plant_slow_pair(struct result *result, location_id slow, const char *path,
			    const char *call, double seconds)
{
	for (location_id id = slow; id < slow + 2; id++) {
		sketch_add(result, METRIC_TIME, id, path, seconds);
		sketch_wait(result, METRIC_BARRIER_WAIT, id ^ 2, id, call, seconds);
		sketch_blame(result, METRIC_BARRIER_WAIT, call, id, path, seconds);
	}
}

static void assert_own_waiters(const char *first_site, const char *second_site)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 4, 1, 10);
	plant_slow_pair(&result, 0, "main/ocean", first_site, 6);
	plant_slow_pair(&result, 2, "main/ice", second_site, 4);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(findings.items[0].text, "Ranks 2-3 wait 6.00 s each");
	assert_contains(findings.items[0].text, "ranks 0-1 spend 6.00 s longer in ocean");
	assert_contains(findings.items[1].text, "Ranks 0-1 wait 4.00 s each");
	assert_contains(findings.items[1].text, "ranks 2-3 spend 4.00 s longer in ice");
}

TEST(two_sites_that_share_a_wrapper_have_their_own_waiters)
{
	assert_own_waiters("main/a.c:1/join/MPI_Barrier", "main/a.c:2/join/MPI_Barrier");
	assert_own_waiters("main/a.c:1/join/MPI_Barrier", "main/a.c:1/join/MPI_Barrier");
}

TEST(an_imbalance_off_the_critical_path_saves_nothing)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 3, 1, 10);
	sketch_add(&result, METRIC_TIME, 0, "main/ocean", 10);
	sketch_add(&result, METRIC_CRITICAL_PATH, 0, "main/ocean", 10);
	sketch_add(&result, METRIC_TIME, 1, "main/ice", 2);
	sketch_wait(&result, METRIC_BARRIER_WAIT, 2, 1, BARRIER, 2);
	sketch_blame(&result, METRIC_BARRIER_WAIT, BARRIER, 1, "main/ice", 2);

	scoped(findings_release) finding_list findings = findings_of(&result);
	vector_each(finding, &findings)
		assert_lacks(finding->text, "ice");
}

TEST(a_balanced_run_has_little_to_gain_and_shows_its_hottest_loop)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	work_everywhere(&result, "main/step/force/loop at a.c:8/~square", 9.7);
	plant_delay(&result, 0, "main/step/noise", BARRIER, 0.3);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_int_equal(findings.count, 2);
	assert_contains(findings.items[0].text, "little to gain");
	assert_float_equal(findings.items[0].saving, 0.15, 1e-6);
	assert_contains(
		findings.items[1].text,
		"98 % of the computing, is force (loop at a.c:8). That loop is not vectorised.");
}

TEST(a_run_with_a_small_imbalance_is_not_also_called_balanced)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	work_everywhere(&result, "main/step/force", 9.4);
	plant_delay(&result, 0, "main/step/extra", BARRIER, 0.6);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(findings.items[0].text, "longer in extra");
	vector_each(finding, &findings)
		assert_lacks(finding->text, "well balanced");
}

/* Two ranks on one core, which they hand over at each barrier. */
static void sketch_shared_core(struct result *result, double first_work, double second_work)
{
	sketch_init(result, 2, 1, first_work + second_work);
	for (location_id id = 0; id < 2; id++) {
		double own = id ? second_work : first_work, other = first_work + second_work - own;
		sketch_add(result, METRIC_TIME, id, "main/step/force", own);
		sketch_add(result, METRIC_CPU_TIME, id, "main/step/force", own);
		sketch_wait(result, METRIC_BARRIER_WAIT, id, !id, BARRIER, other);
		sketch_add(result, METRIC_RUNNABLE_TIME, id, BARRIER, other);
		sketch_blame(result, METRIC_BARRIER_WAIT, BARRIER, !id, "main/step/force", other);
	}
}

TEST(a_lack_of_cores_is_not_taken_for_uneven_work)
{
	scoped(result_release) struct result result;

	sketch_shared_core(&result, 5, 5);
	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_int_equal(findings.count, 1);
	assert_contains(findings.items[0].text, "ranks 0-1 were ready to run but had no core");
	assert_contains(findings.items[0].text, "The work itself is even.");
	assert_float_equal(findings.items[0].saving, 5, 1e-6);
}

TEST(a_stopped_rank_is_still_found_when_cores_are_short)
{
	scoped(result_release) struct result result;

	sketch_shared_core(&result, 1, 1);
	result.facts.wall_seconds += 8;
	plant_delay(&result, 0, "main/input/" OFF_CPU_MARKER, "main/input/MPI_Bcast", 8);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(findings.items[0].text, "8.00 s longer in input (mostly off the CPU");
}

TEST(a_core_for_a_rank_that_only_waits_saves_nothing)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 4, 1, 10);
	plant_delay(&result, 0, "main/step/load", BARRIER, 10);
	sketch_add(&result, METRIC_BLOCKED_TIME, 0, "main/step/load", 10);
	sketch_add(&result, METRIC_CRITICAL_PATH, 0, "main/step/load", 10);
	for (location_id id = 1; id < 4; id++)
		sketch_add(&result, METRIC_RUNNABLE_TIME, id, BARRIER, 9);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_float_equal(findings.items[0].saving, 7.5, 1e-6);
	vector_each(finding, &findings)
		assert_string_not_equal(finding->kind, "cores");
}

TEST(a_culprit_that_moves_is_still_found_when_cores_are_short)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 3, 1, 9);
	for (location_id slow = 0; slow < 3; slow++) {
		plant_delay(&result, slow, "main/step/load", BARRIER, 3);
		sketch_add(&result, METRIC_BLOCKED_TIME, slow, "main/step/load", 3);
		sketch_add(&result, METRIC_CRITICAL_PATH, slow, "main/step/load", 3);
		sketch_add(&result, METRIC_RUNNABLE_TIME, slow, BARRIER, 5);
	}

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(findings.items[0].text, "take turns spending 6.00 s longer in load");
	assert_float_equal(findings.items[0].saving, 9 - 3, 1e-6);
}

static void assert_diagnosis(uint32_t allowed, uint32_t host_cores, const char *words)
{
	scoped(result_release) struct result result;

	sketch_shared_core(&result, 5, 5);
	vector_each(location, &result.locations) {
		location->core_count = allowed;
		location->host_core_count = host_cores;
	}
	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(findings.items[0].text, words);
}

TEST(oversubscription_pinning_and_other_programs_are_told_apart)
{
	assert_diagnosis(1, 1, "the machine is oversubscribed, with 2 busy threads on 1 core.");
	assert_diagnosis(
		1, 8, "bad pinning leaves 2 busy threads oversubscribed on 1 of the machine's 8");
	assert_diagnosis(8, 8, "other programs");
}

/* Two jobs of two ranks and 10 s on two cores. In each, the second rank waits 6 s. */
static void sketch_two_jobs(struct result *result)
{
	sketch_init(result, 4, 1, 21);
	work_everywhere(result, "main/step/big", 4);
	for (location_id id = 0; id < 4; id++) {
		struct location *location = &result->locations.items[id];
		location->begin = id < 2 ? 0 : 11;
		location->end = location->begin + 10;
		location->core_count = location->host_core_count = 2;
		sketch_add(result, METRIC_RUNNABLE_TIME, id, "main/step/big", 2.5);
	}
	for (location_id slow = 0; slow < 4; slow += 2) {
		sketch_add(result, METRIC_TIME, slow, "main/step/force", 6);
		sketch_wait(result, METRIC_BARRIER_WAIT, slow + 1, slow, BARRIER, 6);
		sketch_blame(result, METRIC_BARRIER_WAIT, BARRIER, slow, "main/step/force", 6);
	}
}

TEST(jobs_that_follow_each_other_are_judged_each_by_itself)
{
	scoped(result_release) struct result result;

	sketch_two_jobs(&result);
	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_float_equal(findings.items[0].saving, 3 + 3, 1e-6);
	assert_contains(findings.items[1].text, "other programs");
	assert_float_equal(findings.items[1].saving, 2.5 + 2.5, 1e-6);

	struct efficiency efficiency = efficiency_of(&result, &(struct selection){ 0 });
	assert_float_equal(efficiency.load_balance, 0.7, 1e-6);
	assert_float_equal(efficiency.communication, 1, 1e-6);
}

TEST(threads_that_spin_on_each_others_cores_lose_more_than_one_of_them_lacks)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 1, 2, 10);
	vector_each(location, &result.locations)
		location->core_count = location->host_core_count = 1;
	work_everywhere(&result, "main/force", 1);
	work_everywhere(&result, "main/omp barrier", 9);
	for (location_id id = 0; id < 2; id++)
		sketch_add(&result, METRIC_RUNNABLE_TIME, id, "main/omp barrier", 5);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_string_equal(findings.items[0].kind, "cores");
	assert_float_equal(findings.items[0].saving, 10 - 1, 1e-6);
}

/* Thread 1 is in a loop of these instructions for 8 s, while thread 0 computes. */
static bool counts_as_spinning(const char *instructions)
{
	scoped(result_release) struct result result;
	scoped(free_pointer) char *list = text_copy(instructions);

	sketch_init(&result, 1, 2, 10);
	work_everywhere(&result, "main/force", 2);
	sketch_add(&result, METRIC_TIME, 0, "main/force", 8);
	sketch_add(&result, METRIC_TIME, 1, "main/await/loop at a.c:3", 8);

	node_id loop = sketch_path(&result, "main/await/loop at a.c:3");
	for (char *rest = list, *text; (text = strsep(&rest, ";"));)
		vector_push(&result.instructions,
			    (struct instruction){ .loop = result.tree.nodes.items[loop].frame,
						  .text = tree_string(&result.tree, text) });

	scoped(findings_release) finding_list findings = findings_of(&result);
	if (strcmp(findings.items[0].kind, "spinning") != 0)
		return false;
	assert_contains(findings.items[0].text, "Thread 1 spins for 8.00 s in await");
	assert_contains(findings.items[0].text, "4.00 s longer in force.");
	assert_float_equal(findings.items[0].saving, 10 - (10 + 2) / 2.0, 1e-6);
	return true;
}

TEST(a_loop_that_only_reads_the_same_memory_is_spinning)
{
	assert_true(counts_as_spinning("pause;mov eax, [rdi+0x40];test eax, eax;jz 0x10"));
	assert_true(counts_as_spinning(
		"lock or qword ptr [rsp], 0x00;mov r8d, [rdi+0x40];cmp [rdi], r8d;jle 0x10"));
	assert_true(counts_as_spinning("ldar w1, [x0];cbz w1, #0x10"));
	assert_true(counts_as_spinning("yield;ldr w1, [x0, #8];cmp w1, w2;b.ne #0x10"));
	assert_true(counts_as_spinning("lwz r9, 0(r3);cmpwi r9, 0;beq 0x10"));
}

TEST(a_loop_that_gets_on_is_not_spinning)
{
	assert_false(counts_as_spinning("mov rdi, [rdi+0x08];test rdi, rdi;jnz 0x10"));
	assert_false(counts_as_spinning("mov eax, [rdi+rax*4];test eax, eax;jnz 0x10"));
	assert_false(counts_as_spinning("add rdi, 0x01;cmp byte ptr [rdi], 0x00;jnz 0x10"));
	assert_false(counts_as_spinning("mov [rdi], eax;cmp [rsi], eax;jnz 0x10"));
	assert_false(counts_as_spinning("ldr w1, [x0], #4;cbnz w1, #0x10"));
	assert_false(counts_as_spinning("ldr x0, [x0, #8];cbnz x0, #0x10"));
	assert_false(counts_as_spinning("ld r3, 8(r3);cmpdi r3, 0;bne 0x10"));
}

TEST(the_work_of_the_c_library_and_the_kernel_counts_for_the_call_that_asked_for_it)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 1, 1, 10);
	work_everywhere(&result, "main/solve", 4);
	work_everywhere(&result, "main/grow/$malloc/$_int_malloc", 2);
	work_everywhere(&result, "main/grow/$malloc/$sysmalloc/%page_fault/%clear_page", 4);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_string_equal(
		findings.items[0].text,
		"The hottest code, with 60 % of the computing, is malloc, called from grow. "
		"Most of that is in the kernel.");
}

TEST(many_small_causes_leave_out_the_one_that_was_named)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	plant_delay(&result, 0, "main/input", "main/share/MPI_Bcast", 0.8);
	for (int i = 0; i < 10; i++) {
		scoped(free_pointer) char *work = text_format("main/part%d/work%d", i, i);
		scoped(free_pointer) char *call = text_format("main/part%d/MPI_Barrier", i);
		plant_delay(&result, 1, work, call, 0.3);
	}

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(
		findings.items[0].text,
		"The other waits have many small causes, and 10 % of their time is in MPI_Barrier");
	assert_float_equal(findings.items[0].saving, 10 * 0.3 / 2, 1e-6);
	assert_float_equal(findings.items[1].saving, 0.8 / 2, 1e-6);
}

TEST(a_call_that_never_returned_is_no_toll)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 1, 2, 10);
	sketch_add(&result, METRIC_TIME, 0, "main/pthread_join", 10);
	sketch_add(&result, METRIC_TIME, 1, "worker/crash", 10);
	vector_push(&result.last_places,
		    (struct last_place){ 0, sketch_path(&result, "main/pthread_join"),
					 LAST_PLACE_EXACT });

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_int_equal(findings.count, 1);
	assert_string_equal(findings.items[0].kind, "hot spot");
}

TEST(a_culprit_is_only_said_to_be_off_the_cpu_if_most_of_it_is)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	plant_delay(&result, 0, "main/solve/" OFF_CPU_MARKER, BARRIER, 4);
	plant_delay(&result, 0, "main/solve/loop at a.c:3", BARRIER, 3);
	plant_delay(&result, 0, "main/solve/loop at a.c:9", BARRIER, 3);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(findings.items[0].text, "10.0 s longer in solve");
	assert_lacks(findings.items[0].text, "off the CPU");
}

TEST(a_run_that_mostly_sleeps_says_where)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 1, 1, 10);
	sketch_add(&result, METRIC_TIME, 0, "main/load/a.c:7/$read", 10);
	sketch_add(&result, METRIC_BLOCKED_TIME, 0, "main/load/a.c:7/$read", 9);
	sketch_add(&result, METRIC_BLOCKED_TIME, 0, "main/misplaced", 20);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(findings.items[0].text, "For 90 % of the time");
	assert_contains(findings.items[0].text, "in read, called from load (a.c:7).");
}

TEST(uneven_work_is_still_found_when_cores_are_short)
{
	scoped(result_release) struct result result;

	sketch_shared_core(&result, 9, 1);
	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_int_equal(findings.count, 2);
	assert_contains(findings.items[0].text, "longer in force");
	assert_float_equal(findings.items[0].saving, 4, 1e-6);
	assert_string_equal(findings.items[1].kind, "cores");
	assert_float_equal(findings.items[1].saving, 1, 1e-6);
}

TEST(without_causes_a_finding_still_says_who_waits_for_whom)
{
	scoped(result_release) struct result result;

	sketch_imbalanced(&result);
	result.blames.count = 0;
	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(findings.items[0].text, "Rank 1 waits 6.00 s for rank 0 in MPI_Send");
	assert_lacks(findings.items[0].text, "because");
}

TEST(time_in_mpi_that_is_no_wait_is_a_finding_unless_it_is_startup)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	work_everywhere(&result, "main/MPI_Init", 6);
	work_everywhere(&result, "main/transpose/MPI_Alltoall", 4);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_contains(findings.items[0].text, "MPI_Alltoall, called from transpose");
	assert_float_equal(findings.items[0].saving, 4, 1e-6);
}

TEST(a_run_that_only_starts_and_ends_is_not_called_balanced)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 2, 1, 10);
	work_everywhere(&result, "main/MPI_Init", 9.9);
	work_everywhere(&result, "main", 0.1);

	scoped(findings_release) finding_list findings = findings_of(&result);
	assert_int_equal(findings.count, 1);
	assert_contains(findings.items[0].text, "Starting and ending MPI takes 99 % of this run");
}

static struct error *check_after_adding(metric_id metric, const char *path, double value)
{
	scoped(result_release) struct result result;

	sketch_imbalanced(&result);
	sketch_add(&result, metric, 0, path, value);
	result_seal(&result);
	return result_check(&result);
}

TEST(the_check_names_the_rule_that_is_broken)
{
	assert_succeeds(check_after_adding(METRIC_VISITS, "main", 1));
	assert_fails_with(check_after_adding(METRIC_VISITS, "main", -1), "visits is negative");
	assert_fails_with(check_after_adding(METRIC_LATE_SENDER, "main/MPI_Recv", 1),
			  "in MPI_Recv on rank 0, thread 0: waiting is 1, but time");
	assert_fails_with(check_after_adding(METRIC_WRONG_ORDER, "main", 1), "mpi_latesender,");
	assert_fails_with(check_after_adding(METRIC_LATE_SENDER_COUNT, "main", 1), "comms_recv,");
	assert_fails_with(check_after_adding(METRIC_TIME, "main", 1),
			  "11 s of time in a life of 10");
	assert_fails_with(check_after_adding(METRIC_DELAY_BARRIER, "main", 7), "cost of delays");
	assert_fails_with(check_after_adding(METRIC_CRITICAL_PATH, "main", 1), "critical path");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_imbalance_names_who_waits_where_for_which_loop),
		cmocka_unit_test(findings_that_a_warning_pushes_off_the_screen_are_counted),
		cmocka_unit_test(findings_are_ranked_by_the_excess_over_the_mean),
		cmocka_unit_test(uneven_work_is_found_though_nobody_waits_for_it),
		cmocka_unit_test(groups_that_wait_at_one_call_are_told_apart_by_whom_they_await),
		cmocka_unit_test(
			a_call_is_placed_in_the_programs_code_and_not_in_a_standard_header),
		cmocka_unit_test(traffic_off_the_critical_path_promises_no_saving),
		cmocka_unit_test(
			starting_mpi_is_neither_a_wait_in_finalize_nor_saved_by_more_cores),
		cmocka_unit_test(more_cores_do_not_shorten_a_sleep),
		cmocka_unit_test(waits_for_a_windows_lock_are_contention),
		cmocka_unit_test(causes_of_the_same_wait_make_one_finding),
		cmocka_unit_test(a_shared_helper_passes_the_blame_to_its_special_caller),
		cmocka_unit_test(time_in_the_kernel_is_blamed_on_the_code_that_went_there),
		cmocka_unit_test(code_without_a_symbol_is_the_programs_own),
		cmocka_unit_test(code_without_a_symbol_goes_by_the_function_that_calls_it),
		cmocka_unit_test(a_wait_in_a_shared_wrapper_is_placed_by_the_code_that_uses_it),
		cmocka_unit_test(a_culprit_that_moves_is_said_to),
		cmocka_unit_test(two_sites_that_share_a_wrapper_have_their_own_waiters),
		cmocka_unit_test(an_imbalance_off_the_critical_path_saves_nothing),
		cmocka_unit_test(a_balanced_run_has_little_to_gain_and_shows_its_hottest_loop),
		cmocka_unit_test(a_run_with_a_small_imbalance_is_not_also_called_balanced),
		cmocka_unit_test(a_lack_of_cores_is_not_taken_for_uneven_work),
		cmocka_unit_test(a_stopped_rank_is_still_found_when_cores_are_short),
		cmocka_unit_test(a_core_for_a_rank_that_only_waits_saves_nothing),
		cmocka_unit_test(a_culprit_that_moves_is_still_found_when_cores_are_short),
		cmocka_unit_test(oversubscription_pinning_and_other_programs_are_told_apart),
		cmocka_unit_test(jobs_that_follow_each_other_are_judged_each_by_itself),
		cmocka_unit_test(
			threads_that_spin_on_each_others_cores_lose_more_than_one_of_them_lacks),
		cmocka_unit_test(a_loop_that_only_reads_the_same_memory_is_spinning),
		cmocka_unit_test(a_loop_that_gets_on_is_not_spinning),
		cmocka_unit_test(
			the_work_of_the_c_library_and_the_kernel_counts_for_the_call_that_asked_for_it),
		cmocka_unit_test(many_small_causes_leave_out_the_one_that_was_named),
		cmocka_unit_test(a_call_that_never_returned_is_no_toll),
		cmocka_unit_test(a_culprit_is_only_said_to_be_off_the_cpu_if_most_of_it_is),
		cmocka_unit_test(a_run_that_mostly_sleeps_says_where),
		cmocka_unit_test(uneven_work_is_still_found_when_cores_are_short),
		cmocka_unit_test(without_causes_a_finding_still_says_who_waits_for_whom),
		cmocka_unit_test(time_in_mpi_that_is_no_wait_is_a_finding_unless_it_is_startup),
		cmocka_unit_test(a_run_that_only_starts_and_ends_is_not_called_balanced),
		cmocka_unit_test(the_check_names_the_rule_that_is_broken),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
