/* Laws that hold for any program of ranks, threads and devices, on seeded random ones. */
#include "check.h"
#include "script.h"

enum {
	SEEDS = 40,
	THREADS = 4,
	QUEUE = THREADS, /* the last location of each rank */
	PER_RANK,
};

/* A rank as it is played, with the waits that the play has brought about. */
struct cast {
	struct script *s;
	location_id master;
	uint32_t size; /* of the team */
	double *waits; /* by metric */
};

static uint64_t now(const struct cast *cast, uint32_t thread)
{
	return cast->s->locations[cast->master + thread].now;
}

static void work(const struct cast *cast, uint32_t thread)
{
	script_work_anywhere(cast->s, cast->master + thread, 1 + script_random(cast->s, 3000));
}

static uint64_t latest(const struct cast *cast)
{
	uint64_t last = 0;

	for (uint32_t thread = 0; thread < cast->size; thread++)
		last = MAX(last, now(cast, thread));
	return last;
}

static void all_work(const struct cast *cast)
{
	for (uint32_t thread = 0; thread < cast->size; thread++)
		work(cast, thread);
}

static void meet(const struct cast *cast)
{
	uint64_t last = latest(cast);
	bool of_team = script_random(cast->s, 2);

	for (uint32_t thread = 0; thread < cast->size; thread++) {
		uint64_t leave = last + 1 + script_random(cast->s, 5);
		cast->waits[of_team ? METRIC_TEAM_BARRIER_WAIT : METRIC_THREAD_BARRIER_WAIT] +=
			last - now(cast, thread);
		if (of_team)
			script_call_with(cast->s, cast->master + thread, "main/omp barrier", leave,
					 NULL, 0);
		else
			script_call(cast->s, cast->master + thread, "main/pthread_barrier_wait",
				    leave, SIGNAL(BARRIER, 1), AWAIT(BARRIER, 1));
	}
}

/* The lock goes round in an order that is not that of arrival. */
static void contend(const struct cast *cast)
{
	uint64_t lock = 1 + script_random(cast->s, UINT32_MAX), released = 0;
	uint32_t first = script_random(cast->s, cast->size);

	for (uint32_t i = 0; i < cast->size; i++) {
		uint32_t thread = (first + i) % cast->size;
		location_id who = cast->master + thread;
		if (released > now(cast, thread)) {
			cast->waits[METRIC_MUTEX_WAIT] += released - now(cast, thread);
			script_call(cast->s, who, "main/pthread_mutex_lock", released + 1,
				    AWAIT(MUTEX, lock));
		}
		work(cast, thread);
		script_mark(cast->s, who, "main/pthread_mutex_unlock",
			    (struct event)SIGNAL(MUTEX, lock));
		released = now(cast, thread);
	}
}

/* The master makes a task for each worker, which runs it in the closing barrier. */
static void end_with_tasks(const struct cast *cast)
{
	for (uint32_t thread = 1; thread < cast->size; thread++) {
		location_id who = cast->master + thread;
		script_end(cast->s, who, "main/omp parallel");
		work(cast, 0);
		script_mark(cast->s, cast->master, "main/omp task",
			    (struct event)SIGNAL(TASK_READY, 0));
		cast->waits[METRIC_IMPLICIT_BARRIER_WAIT] +=
			now(cast, 0) - MIN(now(cast, thread), now(cast, 0));
		script_idle(cast->s, who, MAX(now(cast, thread), now(cast, 0)));
		script_task(cast->s, who, "main/task",
			    now(cast, thread) + 1 + script_random(cast->s, 3000));
	}
	script_end(cast->s, cast->master, "main/omp parallel");
}

static void run_region(struct cast *cast)
{
	static void (*const moves[])(const struct cast *) = { all_work, meet, contend };
	struct script *s = cast->s;

	cast->size = 1 + script_random(s, THREADS);
	script_fork(s, cast->master, "main/omp parallel", 1);
	for (uint32_t thread = cast->size; thread--;) {
		script_idle(s, cast->master + thread, now(cast, 0) + 1 + script_random(s, 20));
		script_begin(s, cast->master + thread, "main/omp parallel", 1);
	}
	for (uint64_t count = script_random(s, 8); count; count--)
		moves[script_random(s, COUNT_OF(moves))](cast);
	if (script_random(s, 2))
		end_with_tasks(cast);
	else
		for (uint32_t thread = 0; thread < cast->size; thread++)
			script_end(s, cast->master + thread, "main/omp parallel");
	uint64_t last = latest(cast);
	for (uint32_t thread = 0; thread < cast->size; thread++) {
		cast->waits[METRIC_IMPLICIT_BARRIER_WAIT] += last - now(cast, thread);
		script_idle(s, cast->master + thread, last + 1);
	}
	script_join(s, cast->master, last + 1);
}

static void use_device(struct cast *cast)
{
	location_id queue = cast->master + QUEUE;

	script_call(cast->s, cast->master, "main/cudaLaunchKernel", now(cast, 0) + 5, LAUNCH);
	script_idle(cast->s, queue, now(cast, 0) + script_random(cast->s, 3));
	script_kernel(cast->s, queue, "main/kernel_a", cast->master,
		      now(cast, QUEUE) + 1 + script_random(cast->s, 2000));
	script_kernel(cast->s, queue, "main/kernel_b", NO_LAUNCHER,
		      now(cast, QUEUE) + 1 + script_random(cast->s, 2000));
	work(cast, 0);
	cast->waits[METRIC_GPU_WAIT] += now(cast, QUEUE) - MIN(now(cast, 0), now(cast, QUEUE));
	script_call(cast->s, cast->master, "main/cudaDeviceSynchronize",
		    MAX(now(cast, 0), now(cast, QUEUE)) + 1, DEVICE_WAIT(queue));
}

static void ranks_meet(struct script *s, double *waits)
{
	uint64_t last = 0;

	for (location_id who = 0; who < s->result.locations.count; who += PER_RANK)
		last = MAX(last, s->locations[who].now);
	for (location_id who = 0; who < s->result.locations.count; who += PER_RANK) {
		waits[METRIC_BARRIER_WAIT] += last - s->locations[who].now;
		script_call(s, who, "main/MPI_Barrier", last + 1, BARRIER(WORLD));
	}
}

static struct script *play(uint64_t seed, uint32_t rounds, double *waits)
{
	uint32_t ranks = 1 + seed % 3;
	struct script *s = script_new(ranks, PER_RANK);

	s->random_state = seed << 32;
	s->trace.sampled = seed % 2;
	for (uint32_t round = 0; round < rounds * ranks; round++) {
		struct cast cast = { s, script_random(s, ranks) * PER_RANK, .waits = waits };
		work(&cast, 0);
		if (script_random(s, 4))
			run_region(&cast);
		else
			use_device(&cast);
		if (!script_random(s, 2 * ranks))
			ranks_meet(s, waits);
	}
	ranks_meet(s, waits);
	return s;
}

TEST(every_wait_is_found_and_explained_and_the_critical_path_is_the_run)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		double waits[BUILTIN_METRIC_COUNT] = { 0 };
		scoped(script_free) struct script *s = play(seed, 150, waits);
		script_analyze(s);

		assert_int_equal(s->result.warnings.count, 0);
		for (metric_id metric = 0; metric < BUILTIN_METRIC_COUNT; metric++)
			if (waits[metric] > 0)
				assert_near(script_value(s, metric, ALL, ""), waits[metric], 1e-3);
		script_assert_balance(s);
		assert_true(script_value(s, METRIC_DELAY_UNEXPLAINED, ALL, "") <
			    0.01 * script_waiting(s));
		assert_value(s, CRITICAL_PATH, ALL, "", s->locations[0].now);
	}
}

TEST(the_result_is_the_same_on_any_number_of_threads)
{
	double waits[BUILTIN_METRIC_COUNT];
	scoped(script_free) struct script *one = play(5, 4000, memset(waits, 0, sizeof waits));
	scoped(script_free) struct script *many = play(5, 4000, waits);

	script_assert_same_on_threads(one, many, 3);
}

TEST(threads_and_devices_keep_step_with_a_rank_whose_clock_is_corrected)
{
	for (uint64_t seed = 1; seed < 6; seed += 3) {
		double waits[BUILTIN_METRIC_COUNT] = { 0 };
		scoped(script_free) struct script *s = play(seed, 150, waits);
		for (location_id who = PER_RANK; who < 2 * PER_RANK; who++) {
			s->locations[who].clock_offset = 3000;
			vector_each(event, &s->locations[who].events)
				event->ticks += 3000;
		}
		s->options = (struct analysis_options){ .classic = seed > 1 };
		script_analyze(s);

		assert_true(script_warns(s, "Times were corrected."));
		assert_near(script_value(s, METRIC_TEAM_BARRIER_WAIT, ALL, ""),
			    waits[METRIC_TEAM_BARRIER_WAIT],
			    0.02 * waits[METRIC_TEAM_BARRIER_WAIT]);
	}
}

TEST(lost_and_repeated_events_never_stop_the_analysis)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		double waits[BUILTIN_METRIC_COUNT] = { 0 };
		scoped(script_free) struct script *s = play(seed, 100, waits);
		script_damage(s, 40);
		assert_succeeds(analyze(&s->trace, &s->options));
		script_assert_balance(s);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			every_wait_is_found_and_explained_and_the_critical_path_is_the_run),
		cmocka_unit_test(the_result_is_the_same_on_any_number_of_threads),
		cmocka_unit_test(
			threads_and_devices_keep_step_with_a_rank_whose_clock_is_corrected),
		cmocka_unit_test(lost_and_repeated_events_never_stop_the_analysis),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
