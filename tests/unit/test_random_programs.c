/* Laws that hold for any program, on seeded random ones; and clocks that are wrong. */
#include "check.h"
#include "script.h"

enum {
	SEEDS = 40,
	LATENCY = 3,
};

static uint64_t now(const struct script *s, uint32_t rank)
{
	return s->locations[rank].now;
}

static uint32_t rank_count(const struct script *s)
{
	return s->result.facts.rank_count;
}

static void compute(struct script *s)
{
	for (uint32_t rank = 0; rank < rank_count(s); rank++)
		script_work_anywhere(s, rank, script_random(s, 2000));
}

static void exchange_in_pair(struct script *s)
{
	uint32_t from = script_random(s, rank_count(s)), tag = script_random(s, 3);
	uint32_t to = (from + 1 + script_random(s, rank_count(s) - 1)) % rank_count(s);
	uint64_t done = MAX(now(s, from), now(s, to) + 1) + LATENCY;
	uint64_t style = script_random(s, 4);

	script_call(s, from, "main/MPI_Send", style ? now(s, from) + 1 : done, SEND(to, tag));
	if (style == 2) {
		script_call(s, to, "main/MPI_Irecv", now(s, to) + 1, POST(ANY_PEER, tag, 9));
		script_polls(s, to, "main/MPI_Test", (done - now(s, to)) / 2, done);
		script_call(s, to, "main/MPI_Test", done + 1, RECEIVED(from, tag, 9));
		return;
	}
	if (style == 3)
		script_call(s, to, "main/MPI_Probe", done, PROBE(from, tag));
	script_call(s, to, "main/MPI_Recv", done, RECEIVE(from, tag));
}

static void exchange_in_ring(struct script *s)
{
	uint32_t ranks = rank_count(s);
	scoped(free_pointer) uint64_t *started = allocate(ranks, sizeof *started);

	for (uint32_t rank = 0; rank < ranks; rank++) {
		started[rank] = now(s, rank);
		script_call(s, rank, "main/MPI_Startall", now(s, rank) + 1,
			    POST((rank + ranks - 1) % ranks, 5, 1),
			    START_SEND((rank + 1) % ranks, 5, 2));
	}
	for (uint32_t rank = 0; rank < ranks; rank++) {
		uint32_t left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;
		uint64_t done = MAX(MAX(started[left], started[right]), now(s, rank)) + LATENCY;
		script_call(s, rank, "main/MPI_Waitall", done, RECEIVED(left, 5, 1), SENT(2));
	}
}

static void gather(struct script *s)
{
	static const enum collective_kind kinds[] = {
		COLLECTIVE_BARRIER,    COLLECTIVE_ALL_TO_ALL, COLLECTIVE_ALL_TO_ALL_VARYING,
		COLLECTIVE_ONE_TO_ALL, COLLECTIVE_ALL_TO_ONE, COLLECTIVE_SCAN,
	};
	enum collective_kind kind = kinds[script_random(s, COUNT_OF(kinds))];
	group_id id = script_random(s, s->trace.groups.count);
	const struct group *group = &s->trace.groups.items[id];
	uint32_t root = group->ranks.items[script_random(s, group->ranks.count)];
	uint64_t last = 0, last_so_far = 0, root_came = now(s, root);

	vector_each(rank, &group->ranks)
		last = MAX(last, now(s, *rank));
	vector_each(rank, &group->ranks) {
		uint64_t ready = last;
		last_so_far = MAX(last_so_far, now(s, *rank));
		if (kind == COLLECTIVE_ONE_TO_ALL)
			ready = MAX(root_came, now(s, *rank));
		else if (kind == COLLECTIVE_ALL_TO_ONE && *rank != root)
			ready = now(s, *rank);
		else if (kind == COLLECTIVE_SCAN)
			ready = last_so_far;
		script_call(s, *rank, "main/MPI_Collective", ready + LATENCY + script_random(s, 3),
			    COLLECTIVE(kind, id, root, 8, 8));
	}
}

static struct script *cast(uint64_t seed)
{
	struct script *s = script_new(4 + seed % 5, 1);

	s->random_state = seed << 32;
	s->trace.sampled = seed % 2;
	script_group(s, 3, 1, 0);
	script_group(s, 2, 3);
	return s;
}

static void play(struct script *s, int rounds)
{
	static void (*const moves[])(struct script *) = { compute,	    compute,
							  exchange_in_pair, exchange_in_pair,
							  exchange_in_ring, gather };

	for (int round = 0; round < rounds; round++)
		moves[script_random(s, COUNT_OF(moves))](s);
	script_barrier(s);
}

TEST(costs_add_up_to_the_waiting_and_the_critical_path_to_the_run)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		scoped(script_free) struct script *s = cast(seed);
		play(s, 600);
		script_analyze(s);

		assert_int_equal(s->result.warnings.count, 0);
		script_assert_balance(s);
		assert_true(script_value(s, METRIC_DELAY_UNEXPLAINED, ALL, "") <
			    0.05 * script_waiting(s));
		assert_true(s->result.facts.ideal_seconds < s->result.facts.wall_seconds);
		if (s->trace.sampled)
			assert_value(s, CRITICAL_PATH, ALL, "", now(s, 0));
	}
}

TEST(the_result_is_the_same_on_any_number_of_threads)
{
	scoped(script_free) struct script *one = cast(3), *many = cast(3);

	play(one, 30000);
	play(many, 30000);
	script_assert_same_on_threads(one, many, 5);
}

TEST(an_unusable_temporary_directory_is_an_error)
{
	scoped(script_free) struct script *s = cast(0);

	play(s, 30000);
	setenv("TMPDIR", "/no/such/place", true);
	struct error *err = analyze(&s->trace, &s->options);
	unsetenv("TMPDIR");
	assert_fails_with(err, "/no/such/place");
}

TEST(lost_and_repeated_events_never_stop_the_analysis)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		scoped(script_free) struct script *s = cast(seed);
		play(s, 600);
		script_damage(s, 20);
		s->options.time_correction = seed % 3;
		assert_succeeds(analyze(&s->trace, &s->options));
		script_assert_balance(s);
	}
}

static void assert_clocks_are_mended(uint64_t seed, uint64_t offset, double drift, double tolerance)
{
	scoped(script_free) struct script *right = cast(seed), *wrong = cast(seed);

	for (uint32_t rank = 0; rank < rank_count(wrong); rank++) {
		wrong->locations[rank].clock_offset = offset * (rank * 7 % 5);
		wrong->locations[rank].clock_drift = drift * (rank % 3);
	}
	play(right, 6000);
	play(wrong, 6000);
	script_analyze(right);
	script_analyze(wrong);

	assert_true(script_warns(wrong, "Times were corrected."));
	for (uint32_t rank = 0; rank < rank_count(wrong); rank++) {
		double expected = script_value(right, METRIC_LATE_SENDER, rank, "");
		assert_near(script_value(wrong, METRIC_LATE_SENDER, rank, ""), expected,
			    tolerance * expected);
	}
	assert_near(script_waiting(wrong), script_waiting(right),
		    tolerance * script_waiting(right));
	assert_near(wrong->result.facts.wall_seconds, right->result.facts.wall_seconds,
		    tolerance * right->result.facts.wall_seconds);
}

TEST(clocks_are_aligned_from_the_traffic)
{
	for (uint64_t seed = 0; seed < 4; seed++) {
		assert_clocks_are_mended(seed, 700, 0, 0.005);
		assert_clocks_are_mended(seed, 60000000, 0, 0.005);
		assert_clocks_are_mended(seed, 5000, 5e-5, 0.02);
	}
}

TEST(ranks_of_one_host_are_never_moved_against_each_other)
{
	SCRIPT(2);

	s->trace.clock_per_host = true;
	script_call(s, 0, "main/MPI_Recv", 100, RECEIVE(1, 0));
	script_work(s, 1, "main/solve", 500);
	script_call(s, 1, "main/MPI_Send", 510, SEND(0, 0));
	script_analyze(s);

	assert_value(s, TIME, 0, "", 100);
	assert_false(script_warns(s, "clocks"));
}

TEST(the_logical_clock_puts_a_receive_after_its_send)
{
	SCRIPT(2);

	s->options = (struct analysis_options){ .classic = true,
						.time_correction = TIME_CORRECT_ALWAYS };
	script_work(s, 0, "main/before", 1000);
	script_call(s, 0, "main/MPI_Recv", 2000, RECEIVE(1, 0));
	script_work(s, 0, "main/after", 3000);
	script_work(s, 1, "main/solve", 2399);
	script_call(s, 1, "main/MPI_Send", 2400, SEND(0, 0));
	script_analyze(s);

	/* The receive ends a microsecond after the send, and the jump of 400 is spread evenly. */
	assert_value(s, TIME, 0, "main/before", 1200);
	assert_value(s, TIME, 0, "main/MPI_Recv", 1200);
	assert_value(s, TIME, 0, "main/after", 1000);
	assert_value(s, LATE_SENDER, 0, "", 1199);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(costs_add_up_to_the_waiting_and_the_critical_path_to_the_run),
		cmocka_unit_test(the_result_is_the_same_on_any_number_of_threads),
		cmocka_unit_test(an_unusable_temporary_directory_is_an_error),
		cmocka_unit_test(lost_and_repeated_events_never_stop_the_analysis),
		cmocka_unit_test(clocks_are_aligned_from_the_traffic),
		cmocka_unit_test(ranks_of_one_host_are_never_moved_against_each_other),
		cmocka_unit_test(the_logical_clock_puts_a_receive_after_its_send),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
