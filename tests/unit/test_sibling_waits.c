/* Waits between the threads and devices of a rank, on traces small enough to work out by hand. */
#include "analysis/findings/efficiency.h"
#include "check.h"
#include "script.h"
#include "sketch.h"

#define THREADS(ranks, threads) scoped(script_free) struct script *s = script_new(ranks, threads)
#define REGION "main/omp parallel"
#define INNER REGION "/omp parallel inside"
#define EVENT(...) ((struct event)__VA_ARGS__)

/* The master forks where it stands, and all begin at once. */
static void open_team(struct script *s, const char *path, location_id master, uint32_t size)
{
	script_fork(s, master, path, 1 + master * 100 + strlen(path));
	for (location_id who = master; who < master + size; who++) {
		script_idle(s, who, s->locations[master].now);
		script_begin(s, who, path, 1 + master * 100 + strlen(path));
	}
}

static void close_team(struct script *s, const char *path, location_id master, uint32_t size)
{
	uint64_t last = 0;

	for (location_id who = master; who < master + size; who++) {
		script_end(s, who, path);
		last = MAX(last, s->locations[who].now);
	}
	script_join(s, master, last);
	for (location_id who = master; who < master + size; who++)
		script_idle(s, who, last);
}

static void wait_in(struct script *s, location_id who, const char *path, uint64_t until)
{
	script_enter(s, who, path);
	script_leave(s, who, until);
}

static char *summary(struct script *s)
{
	return sketch_report(&s->result, (struct question){ .format = "json" });
}

TEST(a_barrier_is_blamed_on_what_the_last_thread_did_since_the_previous_one)
{
	THREADS(1, 2);

	script_work(s, 0, "main/setup", 10);
	open_team(s, REGION, 0, 2);
	script_work(s, 0, REGION "/first", 300);
	script_work(s, 1, REGION "/first", 100);
	wait_in(s, 0, REGION "/omp barrier", 300);
	wait_in(s, 1, REGION "/omp barrier", 300);
	script_work(s, 0, REGION "/common", 400);
	script_work(s, 1, REGION "/extra", 800);
	script_work(s, 1, REGION "/common", 900);
	close_team(s, REGION, 0, 2);
	script_analyze(s);

	assert_value(s, TEAM_BARRIER_WAIT, 1, "", 200);
	assert_value(s, IMPLICIT_BARRIER_WAIT, 0, "", 500);
	assert_value(s, DELAY_TEAM_BARRIER, 0, REGION "/first", 200);
	assert_value(s, DELAY_TEAM_BARRIER, 1, REGION "/extra", 500);
	assert_value(s, CRITICAL_PATH, 0, "", 300);
	assert_value(s, CRITICAL_PATH, 1, "", 600);
	script_assert_balance(s);
}

TEST(workers_are_idle_in_serial_code_and_in_teams_that_lack_them)
{
	THREADS(1, 4);

	script_work(s, 0, "main/read", 100);
	open_team(s, REGION, 0, 4);
	for (location_id who = 0; who < 4; who++)
		script_work(s, who, REGION "/wide", 200);
	close_team(s, REGION, 0, 4);
	open_team(s, REGION, 0, 2);
	for (location_id who = 0; who < 2; who++)
		script_work(s, who, REGION "/narrow", 600);
	close_team(s, REGION, 0, 2);
	script_work(s, 0, "main/write", 800);
	script_analyze(s);

	assert_value(s, IDLE_THREADS, 1, "main/read", 100);
	assert_value(s, IDLE_THREADS, 1, "", 300);
	assert_value(s, IDLE_THREADS, 3, "", 700);
	assert_value(s, LIMITED_PARALLELISM, ALL, REGION "/narrow", 800);
	assert_value(s, DELAY_IDLE_THREADS, 0, "main/write", 600);
	script_assert_balance(s);

	struct efficiency e = efficiency_of(&s->result, &(struct selection){ 0 });
	assert_near(e.parallel, 1500.0 / 3200, 1e-9);
	assert_near(e.serial_code, e.parallel, 1e-9);
	scoped(free_pointer) char *text = summary(s);
	assert_contains(
		text, "Threads 1-3 are idle for 300 us each, while one thread runs write and read. "
		      "Running that code on all threads would save up to 225 us of 800 us.");
	assert_contains(text,
			"Threads 2-3 are idle for 400 us each, while a smaller team runs narrow. "
			"Running that code on all threads would save up to 200 us");
}

TEST(a_slow_thread_is_the_cause_of_a_wait_on_another_rank)
{
	THREADS(2, 2);

	for (location_id master = 0; master < 4; master += 2) {
		script_work(s, master, "main/setup", 10);
		open_team(s, REGION, master, 2);
		script_work(s, master, REGION "/common", 100);
		script_work(s, master + 1, REGION "/common", 100);
		if (master)
			script_work(s, 3, REGION "/extra", 900);
		close_team(s, REGION, master, 2);
		script_call(s, master, "main/MPI_Barrier", 900, BARRIER(WORLD));
	}
	script_analyze(s);

	assert_value(s, BARRIER_WAIT, 0, "", 800);
	assert_value(s, DELAY_BARRIER_LONG_TERM, 3, REGION "/extra", 800);
	assert_value(s, DELAY_IDLE_THREADS_LONG_TERM, 3, REGION "/extra", 800);
	assert_value(s, CRITICAL_PATH, 3, "", 890);
	script_assert_balance(s);

	struct efficiency e = efficiency_of(&s->result, &(struct selection){ 0 });
	assert_near(e.parallel, (2 * 10 + 4 * 90 + 800) / 3600.0, 1e-9);
	assert_near(e.parallel,
		    e.load_balance * e.communication * e.serial_code * e.thread_balance *
			    e.synchronisation,
		    1e-9);
	scoped(free_pointer) char *text = summary(s);
	assert_contains(text, "because thread 1 of rank 1 spends 800 us longer in extra. "
			      "Spreading that work evenly would save up to 600 us");
}

TEST(a_nested_team_passes_the_wait_of_the_outer_one_on)
{
	THREADS(1, 3);

	script_work(s, 0, "main/setup", 10);
	open_team(s, REGION, 0, 2);
	script_work(s, 0, REGION "/common", 100);
	script_work(s, 1, REGION "/common", 100);
	open_team(s, INNER, 1, 2);
	script_work(s, 2, INNER "/extra", 500);
	close_team(s, INNER, 1, 2);
	close_team(s, REGION, 0, 2);
	script_analyze(s);

	assert_value(s, IMPLICIT_BARRIER_WAIT, 0, "", 400);
	assert_value(s, IMPLICIT_BARRIER_WAIT, 1, INNER, 400);
	assert_near(script_blame(s, 2, INNER "/extra"), 800, 1e-6);
	assert_value(s, CRITICAL_PATH, 2, "", 400);
	assert_value(s, CRITICAL_PATH, ALL, "", 500);
}

TEST(a_barrier_waits_for_tasks_to_be_made_and_to_end_but_not_while_it_runs_them)
{
	THREADS(1, 2);

	script_work(s, 0, "main/setup", 10);
	open_team(s, REGION, 0, 2);
	script_end(s, 1, REGION);
	script_work(s, 0, REGION "/produce", 200);
	script_mark(s, 0, REGION "/omp task", EVENT(SIGNAL(TASK_READY, 0)));
	script_end(s, 0, REGION);
	script_idle(s, 1, 205);
	script_task(s, 1, REGION "/long", 900);
	script_task(s, 0, REGION "/short", 300);
	script_join(s, 0, 900);
	script_analyze(s);

	assert_value(s, IMPLICIT_BARRIER_WAIT, 1, "", 190);
	assert_value(s, IMPLICIT_BARRIER_WAIT, 0, "", 600);
	assert_true(script_blame(s, 0, REGION "/produce") > 190);
	assert_value(s, CRITICAL_PATH, 0, REGION "/produce", 190);
	assert_value(s, CRITICAL_PATH, 1, REGION "/long", 695);
	script_assert_balance(s);
}

TEST(a_task_waits_for_the_one_it_depends_on_and_a_taskwait_for_its_own)
{
	THREADS(1, 3);

	script_work(s, 0, "main/setup", 10);
	open_team(s, REGION, 0, 3);
	script_end(s, 1, REGION);
	script_end(s, 2, REGION);
	script_task(s, 1, REGION "/first", 400);
	script_idle(s, 2, 401);
	script_mark(s, 2, REGION "/child", (struct event){ .kind = EVENT_TASK_BEGIN });
	script_idle(s, 2, 600);
	script_event(s, 2, EVENT(SIGNAL(TASK_DONE, 7)));
	script_event(s, 2, (struct event){ .kind = EVENT_TASK_END });
	script_task(s, 1, REGION "/stranger", 605);
	script_call(s, 0, REGION "/omp taskwait", 610, AWAIT(TASK_DONE, 7));
	script_end(s, 0, REGION);
	script_join(s, 0, 610);
	script_analyze(s);

	assert_value(s, TASK_WAIT, 0, "", 590);
	assert_value(s, DELAY_TASKS, 2, REGION "/child", 199);
	assert_value(s, DELAY_TASKS_LONG_TERM, 1, REGION "/first", 390);
	assert_value(s, CRITICAL_PATH, ALL, REGION "/stranger", 0);
	assert_value(s, CRITICAL_PATH, 1, REGION "/first", 390);
	script_assert_balance(s);
}

TEST(a_wait_for_a_lock_is_split_among_its_holders)
{
	THREADS(1, 3);

	script_work(s, 1, "outside", 50);
	script_work(s, 1, "large", 500);
	script_call(s, 1, "pthread_mutex_unlock", 501, SIGNAL(MUTEX, 9));
	script_work(s, 2, "outside", 500);
	script_work(s, 2, "small", 600);
	script_call(s, 2, "pthread_mutex_unlock", 601, SIGNAL(MUTEX, 9));
	script_work(s, 0, "outside", 100);
	script_call(s, 0, "pthread_mutex_lock", 610, AWAIT(MUTEX, 9));
	script_call(s, 0, "free/pthread_mutex_lock", 620, AWAIT(MUTEX, 9));
	script_analyze(s);

	assert_value(s, MUTEX_WAIT, 0, "", 500);
	assert_value(s, DELAY_LOCK, 1, "large", 400);
	assert_value(s, DELAY_LOCK, 2, "small", 100);
	assert_int_equal(s->result.wait_statistics.items->count, 1);
	assert_near(s->result.worst_waits.items->seconds, 500e-6, 1e-12);
	script_assert_balance(s);
}

TEST(a_holder_that_waits_passes_on_only_what_lies_in_the_wait)
{
	THREADS(2, 2);

	script_work(s, 2, "main/late", 1000);
	script_call(s, 2, "main/MPI_Send", 1001, SEND(0, 0));
	script_call(s, 0, "main/MPI_Recv", 1000, RECEIVE(1, 0));
	script_work(s, 0, "main/unpack", 1100);
	script_call(s, 0, "main/pthread_mutex_unlock", 1101, SIGNAL(MUTEX, 9));
	script_work(s, 1, "other", 700);
	script_call(s, 1, "pthread_mutex_lock", 1100, AWAIT(MUTEX, 9));
	script_analyze(s);

	assert_value(s, DELAY_LOCK, 0, "main/unpack", 100);
	assert_value(s, DELAY_LOCK_LONG_TERM, 2, "main/late", 300);
	script_assert_balance(s);
}

/* The holder's own call to lock is not recorded, so only the times of its samples can tell. */
TEST(samples_tell_the_code_that_holds_a_lock_from_that_before)
{
	THREADS(1, 2);

	s->trace.sampled = true;
	for (uint64_t start = 0; start < 2000000; start += 1000) {
		script_work(s, 1, "main/outside", start + 700);
		script_work(s, 1, "main/inside", start + 1000);
		script_mark(s, 1, "main/pthread_mutex_unlock", EVENT(SIGNAL(MUTEX, 9)));
		script_work(s, 0, "main/outside", start + 750);
		script_call(s, 0, "main/pthread_mutex_lock", start + 1000, AWAIT(MUTEX, 9));
	}
	script_analyze(s);

	assert_value(s, MUTEX_WAIT, 0, "", 2000 * 250);
	assert_true(script_value(s, METRIC_DELAY_LOCK, 1, "main/inside") > 0.99 * 2000 * 250);
	assert_value(s, CRITICAL_PATH, ALL, "", 2000000);
}

TEST(waits_that_are_only_summed_are_contention_without_a_cause)
{
	THREADS(1, 2);

	s->trace.sampled = true;
	for (location_id who = 0; who < 2; who++) {
		script_work(s, who, "main/update", 100000);
		script_mark(s, who, "main/pthread_mutex_lock",
			    (struct event){ .kind = EVENT_BRIEF_WAITS,
					    .role = HANDOVER_MUTEX,
					    .polls = { 5000, 40000, 0 } });
	}
	script_analyze(s);

	assert_value(s, MUTEX_WAIT, 1, "", 40000);
	assert_value(s, DELAY_UNEXPLAINED, ALL, "", 80000);
	assert_value(s, VISITS, 0, "", 5000);
	scoped(free_pointer) char *text = summary(s);
	assert_contains(text,
			"Threads 0-1 wait 40.0 ms each in pthread_mutex_lock, called from main. "
			"Removing that contention would save up to 40.0 ms");
}

TEST(samples_in_the_runtime_between_calls_are_management)
{
	THREADS(1, 2);

	s->trace.sampled = true;
	open_team(s, REGION, 0, 2);
	for (location_id who = 0; who < 2; who++) {
		script_work(s, who, REGION "/body", 1000000);
		script_work(s, who, REGION "/<OpenMP runtime>", 4000000);
	}
	close_team(s, REGION, 0, 2);
	script_analyze(s);

	assert_near(script_value(s, METRIC_OPENMP_TIME, ALL, ""), 6000000, 100000);
	assert_near(efficiency_of(&s->result, &(struct selection){ 0 }).synchronisation, 0.25,
		    0.02);
}

TEST(a_thread_that_hurries_to_the_next_round_of_a_barrier_delays_nobody_in_this_one)
{
	THREADS(1, 2);

	script_work(s, 0, "slow", 300);
	script_call(s, 0, "pthread_barrier_wait", 301, SIGNAL(BARRIER, 4), AWAIT(BARRIER, 4));
	script_call(s, 0, "pthread_barrier_wait", 500, SIGNAL(BARRIER, 4), AWAIT(BARRIER, 4));
	script_work(s, 1, "slow", 100);
	script_call(s, 1, "pthread_barrier_wait", 350, SIGNAL(BARRIER, 4), AWAIT(BARRIER, 4));
	script_work(s, 1, "later", 500);
	script_call(s, 1, "pthread_barrier_wait", 500, SIGNAL(BARRIER, 4), AWAIT(BARRIER, 4));
	script_analyze(s);

	assert_value(s, THREAD_BARRIER_WAIT, 1, "", 200);
	assert_value(s, THREAD_BARRIER_WAIT, 0, "", 199);
	assert_value(s, DELAY_THREAD_BARRIER, 0, "slow", 200);
	assert_value(s, DELAY_THREAD_BARRIER, 1, "later", 199);
}

static void run_two_threads(struct script *s, uint64_t extra)
{
	script_work(s, 0, "main/setup", 10);
	for (location_id who = 1; who <= 2; who++) {
		script_call(s, 0, "main/pthread_create", 10, SIGNAL(THREAD_START, who));
		script_idle(s, who, 10);
		script_event(s, who, EVENT(AWAIT(THREAD_START, who)));
		if (who == 2)
			script_work(s, who, "work/extra", 10 + extra);
		script_work(s, who, "work/common", s->locations[who].now + 990);
		script_event(s, who, EVENT(SIGNAL(THREAD_END, who)));
	}
	for (location_id who = 1; who <= 2; who++)
		script_call(s, 0, "main/pthread_join", s->locations[who].now,
			    AWAIT(THREAD_END, who));
	script_analyze(s);
}

TEST(the_critical_path_runs_through_a_thread_from_its_creation_to_its_join)
{
	THREADS(1, 3);

	run_two_threads(s, 1000);

	assert_value(s, JOIN_WAIT, 0, "", 1990);
	assert_value(s, CRITICAL_PATH, 2, "", 1990);
	assert_value(s, CRITICAL_PATH, 0, "main/setup", 10);
	scoped(free_pointer) char *text = summary(s);
	assert_contains(text, "and thread 2 spends 500 us longer in extra than the average thread. "
			      "Spreading that work evenly would save up to 500 us");
}

TEST(joining_threads_of_even_work_is_no_finding)
{
	THREADS(1, 3);

	run_two_threads(s, 0);

	scoped(free_pointer) char *text = summary(s);
	assert_near(efficiency_of(&s->result, &(struct selection){ 0 }).parallel, 0.99, 1e-9);
	assert_lacks(text, "would save");
}

TEST(a_pool_that_waits_for_work_is_no_finding)
{
	THREADS(1, 4);

	for (uint64_t end = 1000; end <= 10000; end += 1000) {
		script_work(s, 0, "main/prepare", end);
		script_call(s, 0, "main/pthread_cond_broadcast", end, SIGNAL(CONDITION, 3));
		for (location_id who = 1; who < 4; who++) {
			script_call(s, who, "serve/pthread_cond_wait", end, AWAIT(CONDITION, 3));
			script_work(s, who, "serve/job", MIN(end + 100, 10000));
		}
	}
	script_analyze(s);

	assert_value(s, CONDITION_WAIT, 1, "", 9100);
	assert_value(s, CRITICAL_PATH, 0, "", 10000);
	scoped(free_pointer) char *text = summary(s);
	assert_lacks(text, "would save");
}

/* Both ranks wait long for their devices, but only one kernel differs. */
TEST(a_wait_in_mpi_is_blamed_on_the_kernel_that_the_other_rank_has_more_of)
{
	THREADS(2, 2);

	for (location_id host = 0; host < 4; host += 2) {
		script_call(s, host, "main/cudaLaunchKernel", 10, LAUNCH);
		script_idle(s, host + 1, 10);
		script_kernel(s, host + 1, "main/cudaLaunchKernel/kernel_common", host, 5000);
		if (host)
			script_kernel(s, 3, "main/cudaLaunchKernel/kernel_extra", NO_LAUNCHER,
				      6000);
		script_call(s, host, "main/cudaDeviceSynchronize", s->locations[host + 1].now,
			    DEVICE_WAIT(host + 1));
		script_call(s, host, "main/MPI_Barrier", 6000, BARRIER(WORLD));
		script_call(s, host, "main/cudaLaunchKernel", 6010, LAUNCH);
		script_idle(s, host + 1, 6010);
		script_kernel(s, host + 1, "main/cudaLaunchKernel/kernel_common", host, 7000);
		script_call(s, host, "main/cudaDeviceSynchronize", 7000, DEVICE_WAIT(host + 1));
	}
	script_analyze(s);

	assert_value(s, DELAY_BARRIER, 3, "main/cudaLaunchKernel/kernel_extra", 1000);
	assert_value(s, GPU_IDLE, 0, "main/MPI_Barrier", 1000);
	assert_value(s, DELAY_GPU_IDLE_LONG_TERM, 3, "main/cudaLaunchKernel/kernel_extra", 1000);
	assert_value(s, CRITICAL_PATH, 3, "", 5990);
	assert_value(s, CRITICAL_PATH, ALL, "", 7000);
	script_assert_balance(s);
	scoped(free_pointer) char *text = summary(s);
	assert_contains(
		text,
		"Rank 0 waits 1.00 ms for rank 1 in MPI_Barrier, called from main, because the "
		"GPU of rank 1 spends 1.00 ms longer in kernel_extra");
	assert_contains(text, "Spreading that work evenly would save up to 500 us");
	assert_lacks(text, "has no work");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_barrier_is_blamed_on_what_the_last_thread_did_since_the_previous_one),
		cmocka_unit_test(workers_are_idle_in_serial_code_and_in_teams_that_lack_them),
		cmocka_unit_test(a_slow_thread_is_the_cause_of_a_wait_on_another_rank),
		cmocka_unit_test(a_nested_team_passes_the_wait_of_the_outer_one_on),
		cmocka_unit_test(
			a_barrier_waits_for_tasks_to_be_made_and_to_end_but_not_while_it_runs_them),
		cmocka_unit_test(a_task_waits_for_the_one_it_depends_on_and_a_taskwait_for_its_own),
		cmocka_unit_test(a_wait_for_a_lock_is_split_among_its_holders),
		cmocka_unit_test(a_holder_that_waits_passes_on_only_what_lies_in_the_wait),
		cmocka_unit_test(samples_tell_the_code_that_holds_a_lock_from_that_before),
		cmocka_unit_test(samples_in_the_runtime_between_calls_are_management),
		cmocka_unit_test(waits_that_are_only_summed_are_contention_without_a_cause),
		cmocka_unit_test(
			a_thread_that_hurries_to_the_next_round_of_a_barrier_delays_nobody_in_this_one),
		cmocka_unit_test(
			the_critical_path_runs_through_a_thread_from_its_creation_to_its_join),
		cmocka_unit_test(joining_threads_of_even_work_is_no_finding),
		cmocka_unit_test(a_pool_that_waits_for_work_is_no_finding),
		cmocka_unit_test(
			a_wait_in_mpi_is_blamed_on_the_kernel_that_the_other_rank_has_more_of),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
