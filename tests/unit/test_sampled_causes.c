/* Time and causes from samples, with steps far shorter than the sampling period. */
#include "check.h"
#include "script.h"
#include "sketch.h"

enum {
	SEEDS = 8,
	STEPS = 4000,
	BALANCED = 400,
	DELAY = 100,
};

static struct script *sampled_script(uint32_t ranks, uint64_t seed)
{
	struct script *s = script_new(ranks, 1);

	s->trace.sampled = true;
	s->random_state = seed << 32;
	return s;
}

/* Works for about that long, with a jitter of one part in a hundred. */
static void work_for(struct script *s, uint32_t rank, const char *path, uint64_t time)
{
	script_work(s, rank, path,
		    s->locations[rank].now + time + script_random(s, time / 100 + 1));
}

static void balanced_work(struct script *s, uint32_t rank)
{
	work_for(s, rank, "main/balanced/loop at a.c:3/a.c:4", BALANCED / 2);
	work_for(s, rank, "main/balanced/loop at a.c:3/a.c:5", BALANCED / 2);
}

static void assert_blamed(struct script *s, location_id who, const char *path, double least_share)
{
	double share = script_blame(s, who, path) / script_waiting(s);

	if (share < least_share)
		fail_msg("%s has %.3f of the blame", path, share);
}

TEST(a_segment_is_spread_over_the_samples_of_all_its_instances)
{
	scoped(script_free) struct script *s = sampled_script(1, 0);

	for (uint64_t now = 0; now < 1000 * STEPS; now += 1000) {
		script_work(s, 0, "main/large", now + 600);
		script_work(s, 0, "main/small", now + 800);
		script_call_with(s, 0, "main/first/MPI_Wait", now + 850, NULL, 0);
		script_work(s, 0, "main/other", now + 950);
		script_call_with(s, 0, "main/second/MPI_Wait", now + 1000, NULL, 0);
	}
	script_analyze(s);

	assert_value(s, TIME, 0, "", 1000 * STEPS);
	assert_value(s, TIME, 0, "main/first", 50 * STEPS);
	assert_value(s, TIME, 0, "main/other", 100 * STEPS);
	assert_near(script_value(s, METRIC_TIME, 0, "main/large"), 600 * STEPS, 40 * STEPS);
	assert_near(script_value(s, METRIC_SAMPLES, 0, ""), 1000.0 * STEPS / SAMPLE_PERIOD, 20);
}

TEST(a_segment_without_samples_goes_to_the_code_around_both_ends)
{
	scoped(script_free) struct script *s = sampled_script(1, 0);

	script_idle(s, 0, 5);
	script_call_with(s, 0, "main/step/first/MPI_Wait", 10, NULL, 0);
	script_idle(s, 0, 30);
	script_call_with(s, 0, "main/step/second/MPI_Wait", 40, NULL, 0);
	script_analyze(s);

	assert_value(s, TIME, 0, "main/step", 35);
	assert_value(s, TIME, 0, "main/step/first", 5);
	assert_value(s, TIME, 0, "main/step/second", 10);
	assert_value(s, TIME, 0, "", 40);
}

TEST(sleep_is_not_pinned_on_the_code_that_was_sampled)
{
	scoped(script_free) struct script *s = sampled_script(2, 0);

	for (uint32_t rank = 0; rank < 2; rank++)
		script_work(s, rank, "main/solve", 500000);
	script_idle(s, 0, 1500000);
	script_barrier(s);
	script_analyze(s);

	assert_near(script_value(s, METRIC_TIME, 0, "main/solve"), 500000, 20000);
	assert_near(script_blame(s, 0, "main/solve"), 0, 40000);
}

TEST(a_measured_sleep_is_named_as_the_cause)
{
	scoped(script_free) struct script *s = sampled_script(2, 0);
	struct event sleep = { .kind = EVENT_SAMPLE,
			       .role = SAMPLE_BLOCKED,
			       .node = sketch_path(&s->result, "main/usleep"),
			       .sample.cpu_ns = DELAY * 1000 };

	for (int step = 0; step < STEPS; step++) {
		balanced_work(s, 0);
		balanced_work(s, 1);
		script_idle(s, 1, s->locations[1].now + DELAY);
		script_event(s, 1, sleep);
		script_barrier(s);
	}
	script_analyze(s);

	assert_near(script_value(s, METRIC_TIME, 1, "main/usleep"), DELAY * STEPS, 1e-3);
	assert_near(script_value(s, METRIC_BLOCKED_TIME, 1, ""), DELAY * STEPS, 1e-3);
	assert_value(s, CPU_TIME, 1, "main/usleep", 0);
	assert_blamed(s, 1, "main/usleep", 0.95);
}

/* The timer and the scheduler share a tick, so a thread is sampled just where it loses its core. */
TEST(the_loss_of_a_core_is_not_blamed_on_the_code_that_was_running)
{
	scoped(script_free) struct script *s = sampled_script(2, 0);
	struct event sample = { .kind = EVENT_SAMPLE,
				.node = sketch_path(&s->result, "main/balanced"),
				.sample.cpu_ns = SAMPLE_PERIOD * 1000 };

	for (int step = 0; step < STEPS; step++) {
		balanced_work(s, 0);
		balanced_work(s, 1);
		if (step % 100 == 0) {
			script_idle(s, 1, s->locations[1].now + SAMPLE_PERIOD);
			sample.role = SAMPLE_TAKEN;
			script_event(s, 1, sample);
			sample.role = SAMPLE_RUNNABLE;
			script_event(s, 1, sample);
		}
		script_barrier(s);
	}
	script_analyze(s);

	assert_blamed(s, 1, "main", 0.95);
	assert_near(script_blame(s, 1, "main/balanced"), 0, 0.15 * script_waiting(s));
}

struct plant {
	uint32_t ranks;
	const char *balanced[2]; /* on the culprit's rank and on the others, if not the usual */
	const char *culprit;
	bool moves;
	int every; /* steps */
	uint64_t delay;
};

static struct script *plant_before_barriers(struct plant plant, uint64_t seed)
{
	struct script *s = sampled_script(plant.ranks, seed);

	for (int step = 0; step < STEPS; step++) {
		uint32_t late = plant.moves ? step / plant.every % plant.ranks : 1;
		for (uint32_t rank = 0; rank < plant.ranks; rank++)
			if (plant.balanced[0])
				work_for(s, rank, plant.balanced[rank != late], BALANCED);
			else
				balanced_work(s, rank);
		if (step % plant.every == 0)
			work_for(s, late, plant.culprit, plant.delay);
		script_barrier(s);
	}
	script_analyze(s);
	return s;
}

TEST(the_cost_lands_on_the_planted_code)
{
	static const struct plant plants[] = {
		{ 2, { 0 }, "main/culprit", false, 1, DELAY },
		{ 4, { 0 }, "main/culprit", true, 1, DELAY },
		{ 32, { 0 }, "main/culprit", true, 1, DELAY },
		{ 4, { 0 }, "main/culprit", false, 20, 20 * DELAY },
		{ 4, { 0 }, "main/culprit", false, 1, DELAY / 2 },
		{ 4, { 0 }, "main/balanced/loop at a.c:9", false, 1, DELAY },
		{ 4, { "main/even/spin", "main/even/spin" }, "main/odd/spin", true, 1, DELAY },
		{ 4, { "main/m.c:1/even", "main/m.c:2/even" }, "main/m.c:3/odd", false, 1, DELAY },
		{ 4,
		  { "main/loop at m.c:1/even", "main/loop at m.c:5/even" },
		  "main/loop at m.c:1/odd",
		  false,
		  1,
		  DELAY },
	};

	for (size_t i = 0; i < COUNT_OF(plants); i++)
		for (uint64_t seed = 0; seed < (plants[i].ranks > 4 ? 1 : SEEDS); seed++) {
			scoped(script_free) struct script *s =
				plant_before_barriers(plants[i], seed);
			assert_blamed(s, plants[i].moves ? ALL : 1, plants[i].culprit, 0.9);
		}
}

TEST(the_saving_is_the_delay_less_its_mean_even_if_it_moves)
{
	scoped(script_free) struct script *s = plant_before_barriers(
		(struct plant){ 4, { 0 }, "main/culprit", true, 1, DELAY }, 0);

	assert_near(script_value(s, METRIC_CRITICAL_IMBALANCE, ALL, "main/culprit"),
		    DELAY * STEPS * 3 / 4.0, DELAY * STEPS * 0.15);
}

TEST(more_of_the_same_work_is_told_from_a_larger_balanced_one)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		scoped(script_free) struct script *s = sampled_script(2, seed);
		for (int step = 0; step < 2 * STEPS; step++) {
			for (uint32_t rank = 0; rank < 2; rank++) {
				balanced_work(s, rank);
				work_for(s, rank, "main/uneven", DELAY + rank * DELAY);
			}
			script_barrier(s);
		}
		script_analyze(s);
		assert_blamed(s, 1, "main/uneven", 0.9);
	}
}

TEST(each_rank_is_blamed_for_its_own_culprit)
{
	scoped(script_free) struct script *s = sampled_script(3, 0);

	for (int step = 0; step < 2 * STEPS; step++) {
		for (uint32_t rank = 0; rank < 3; rank++)
			balanced_work(s, rank);
		work_for(s, step % 2, step % 2 ? "main/odd" : "main/even", DELAY);
		script_barrier(s);
	}
	script_analyze(s);

	assert_blamed(s, 0, "main/even", 0.45);
	assert_blamed(s, 1, "main/odd", 0.45);
}

TEST(a_chain_leads_to_the_culprit_although_each_rank_calls_from_elsewhere)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		scoped(script_free) struct script *s = sampled_script(4, seed);
		for (int step = 0; step < STEPS; step++) {
			uint64_t sent = 0;
			for (uint32_t rank = 0; rank < 4; rank++) {
				balanced_work(s, rank);
				if (rank == 0)
					work_for(s, rank, "main/culprit", DELAY);
				else
					script_call(s, rank, "main/MPI_Recv",
						    MAX(sent, s->locations[rank].now) + 1,
						    RECEIVE(rank - 1, 0));
				sent = s->locations[rank].now;
				if (rank < 3)
					script_call(s, rank, "main/MPI_Send", sent + 1,
						    SEND(rank + 1, 0));
			}
			script_barrier(s);
		}
		script_analyze(s);
		assert_blamed(s, 0, "main/culprit", 0.9);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_segment_is_spread_over_the_samples_of_all_its_instances),
		cmocka_unit_test(a_segment_without_samples_goes_to_the_code_around_both_ends),
		cmocka_unit_test(sleep_is_not_pinned_on_the_code_that_was_sampled),
		cmocka_unit_test(a_measured_sleep_is_named_as_the_cause),
		cmocka_unit_test(the_loss_of_a_core_is_not_blamed_on_the_code_that_was_running),
		cmocka_unit_test(the_cost_lands_on_the_planted_code),
		cmocka_unit_test(the_saving_is_the_delay_less_its_mean_even_if_it_moves),
		cmocka_unit_test(more_of_the_same_work_is_told_from_a_larger_balanced_one),
		cmocka_unit_test(each_rank_is_blamed_for_its_own_culprit),
		cmocka_unit_test(
			a_chain_leads_to_the_culprit_although_each_rank_calls_from_elsewhere),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
