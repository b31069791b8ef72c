/* Each kind of wait, on traces small enough to work out by hand. */
#include "check.h"
#include "script.h"
#include "sketch.h"

TEST(a_receive_waits_until_its_send_begins)
{
	SCRIPT(2);

	script_work(s, 0, "main/solve", 100);
	script_call(s, 0, "main/MPI_Recv", 450, RECEIVE(1, 7));
	script_work(s, 1, "main/solve", 400);
	script_call(s, 1, "main/MPI_Send", 410, SEND(0, 7));
	script_analyze(s);

	assert_value(s, LATE_SENDER, 0, "main/MPI_Recv", 300);
	assert_value(s, DELAY_LATE_SENDER, 1, "main/solve", 300);
	assert_value(s, CRITICAL_PATH, 1, "main/solve", 400);
	assert_value(s, CRITICAL_PATH, 0, "", 50);
	assert_value(s, CRITICAL_IMBALANCE, 1, "main/solve", 150);
	assert_value(s, BYTES_SENT, 1, "", 8);
	assert_value(s, BYTES_RECEIVED, 0, "", 8);
	assert_near(s->result.facts.ideal_seconds, 400e-6, 1e-12);
	assert_int_equal(s->result.wait_links.count, 1);
	assert_int_equal(s->result.wait_links.items[0].awaited, 1);
	assert_int_equal(s->result.traffic.items[0].sender, 1);
	assert_int_equal(s->result.message_sizes.items[0].size_bits, 4);
	assert_int_equal(s->result.warnings.count, 0);
}

TEST(only_a_send_that_is_still_blocked_waits_for_its_receive)
{
	SCRIPT(2);

	script_call(s, 0, "main/small/MPI_Send", 10, SEND(1, 0));
	script_call(s, 0, "main/large/MPI_Send", 320, SEND(1, 1));
	script_work(s, 1, "main/solve", 300);
	script_call(s, 1, "main/MPI_Recv", 320, RECEIVE(0, 1));
	script_call(s, 1, "main/MPI_Recv", 330, RECEIVE(0, 0));
	script_analyze(s);

	assert_value(s, LATE_RECEIVER, 0, "main/small", 0);
	assert_value(s, LATE_RECEIVER, 0, "main/large", 290);
	assert_value(s, DELAY_LATE_RECEIVER, 1, "main/solve", 290);
}

TEST(an_exchange_waits_for_a_receiver_who_is_far_later_than_its_sender)
{
	for (int classic = 0; classic < 2; classic++) {
		SCRIPT(3);
		s->options.classic = classic;
		script_work(s, 0, "main/solve", 10);
		script_call(s, 0, "main/MPI_Send", 15, SEND(1, 0));
		script_call(s, 1, "main/MPI_Sendrecv", 310, SEND(2, 0), RECEIVE(0, 0));
		script_work(s, 2, "main/solve", 300);
		script_call(s, 2, "main/MPI_Recv", 310, RECEIVE(1, 0));
		script_analyze(s);

		assert_value(s, LATE_SENDER, 1, "", classic ? 10 : 0);
		assert_value(s, LATE_RECEIVER, 1, "", classic ? 0 : 300);
	}
}

TEST(receives_match_in_the_order_they_were_posted)
{
	SCRIPT(2);

	script_call(s, 0, "main/MPI_Irecv", 1, POST(ANY_PEER, ANY_TAG, 1));
	script_call(s, 0, "main/MPI_Irecv", 10, POST(1, 0, 2));
	script_call(s, 0, "main/second/MPI_Wait", 510, RECEIVED(1, 0, 2));
	script_call(s, 0, "main/first/MPI_Wait", 520, RECEIVED(1, 0, 1));
	script_work(s, 1, "main/solve", 100);
	script_call(s, 1, "main/MPI_Send", 101, SEND(0, 0));
	script_work(s, 1, "main/solve", 500);
	script_call(s, 1, "main/MPI_Send", 501, SEND(0, 0));
	script_analyze(s);

	assert_value(s, LATE_SENDER, 0, "main/second", 490);
	assert_value(s, WRONG_ORDER_SAME, 0, "main/second", 490);
	assert_value(s, LATE_SENDER, 0, "main/first", 0);
}

TEST(a_waitall_waits_for_the_last_message_only)
{
	SCRIPT(3);

	script_call(s, 0, "main/MPI_Startall", 10, POST(1, 0, 1), POST(2, 0, 2));
	script_call(s, 0, "main/MPI_Waitall", 310, RECEIVED(1, 0, 1), RECEIVED(2, 0, 2));
	for (uint32_t rank = 1; rank < 3; rank++) {
		script_work(s, rank, "main/solve", 400 - 100 * rank);
		script_call(s, rank, "main/MPI_Send", 401 - 100 * rank, SEND(0, 0));
	}
	script_analyze(s);

	assert_value(s, LATE_SENDER, 0, "", 290);
	assert_value(s, LATE_SENDER_COUNT, 0, "", 1);
	assert_near(script_blame(s, 1, "main/solve"), 290, 1e-6);
}

TEST(a_cancelled_request_takes_no_message)
{
	SCRIPT(2);
	struct event cancel = { .kind = EVENT_REQUEST_DROP,
				.role = REQUEST_CANCELLED,
				.message.request = 1 };

	script_call(s, 0, "main/MPI_Irecv", 10, POST(1, 0, 1));
	script_call(s, 0, "main/MPI_Wait", 20, cancel);
	script_call(s, 0, "main/MPI_Recv", 110, RECEIVE(1, 0));
	script_call(s, 1, "main/MPI_Isend", 10, START_SEND(0, 0, 1));
	script_call(s, 1, "main/MPI_Wait", 100, cancel);
	script_call(s, 1, "main/MPI_Send", 101, SEND(0, 0));
	script_analyze(s);

	assert_value(s, LATE_SENDER, 0, "", 80);
	assert_value(s, SENDS, 1, "", 1);
	assert_int_equal(s->result.warnings.count, 0);
}

TEST(one_thread_may_finish_the_request_of_another)
{
	scoped(script_free) struct script *s = script_new(2, 2);

	script_call(s, 1, "main/MPI_Irecv", 10, POST(ANY_PEER, 0, 1));
	script_idle(s, 0, 50);
	script_call(s, 0, "helper/MPI_Wait", 210, RECEIVED(1, 0, 1));
	script_work(s, 3, "helper/solve", 200);
	script_call(s, 3, "helper/MPI_Send", 201, SEND(0, 0));
	script_analyze(s);

	assert_value(s, LATE_SENDER, 0, "helper/MPI_Wait", 150);
	assert_near(script_blame(s, 3, "helper/solve"), 150, 1e-6);
}

TEST(a_delay_is_followed_down_a_chain)
{
	SCRIPT(4);

	for (uint32_t rank = 0; rank < 4; rank++) {
		script_work(s, rank, "main/even", 1000);
		if (rank == 0)
			script_work(s, rank, "main/slow", 1300);
		else
			script_call(s, rank, "main/MPI_Recv", 1300, RECEIVE(rank - 1, 0));
		if (rank < 3)
			script_call(s, rank, "main/MPI_Send", 1300, SEND(rank + 1, 0));
	}
	script_analyze(s);

	assert_value(s, DELAY_LATE_SENDER, 0, "main/slow", 300);
	assert_value(s, DELAY_LATE_SENDER_LONG_TERM, 0, "main/slow", 600);
	assert_value(s, LATE_SENDER_DIRECT, ALL, "", 300);
	assert_value(s, LATE_SENDER_INDIRECT, ALL, "", 600);
	assert_value(s, LATE_SENDER_PROPAGATING, ALL, "", 600);
	assert_value(s, LATE_SENDER_TERMINAL, 3, "", 300);
	assert_near(script_blame(s, 0, "main/slow"), 900, 1e-6);
}

/* Each worker's interval on the master holds the turns of all the others. */
TEST(a_master_with_many_workers_is_blamed_in_exact_proportion)
{
	enum {
		WORKERS = 150,
		ROUNDS = 4
	};
	SCRIPT(1 + WORKERS);

	for (uint64_t turn = 0; turn < WORKERS * ROUNDS; turn++) {
		uint32_t worker = 1 + turn % WORKERS;
		script_work(s, 0, "main/pack", 10 * turn + 7);
		script_work(s, 0, "main/choose", 10 * turn + 10);
		script_call(s, 0, "main/MPI_Send", 10 * turn + 10, SEND(worker, 0));
		script_call(s, worker, "main/MPI_Recv", 10 * turn + 10, RECEIVE(0, 0));
	}
	script_analyze(s);

	assert_value(s, DELAY_LATE_SENDER, 0, "main/pack", 0.7 * script_waiting(s));
	assert_value(s, DELAY_LATE_SENDER, 0, "main/choose", 0.3 * script_waiting(s));
}

TEST(a_wait_that_no_work_explains_is_said_to_be_so)
{
	SCRIPT(2);

	script_call(s, 0, "main/MPI_Recv", 110, RECEIVE(1, 0));
	script_work(s, 1, "main/solve", 30);
	script_idle(s, 1, 100);
	script_call(s, 1, "main/MPI_Send", 101, SEND(0, 0));
	script_analyze(s);

	assert_value(s, DELAY_LATE_SENDER, 1, "main/solve", 30);
	assert_value(s, DELAY_UNEXPLAINED, 0, "main/MPI_Recv", 70);
}

/* The ranks come at 100, 300 and 200. Each sends and receives, and the root is rank 2. */
static void gather_unevenly(struct script *s, enum collective_kind kind, uint64_t first_leaves)
{
	static const uint64_t arrivals[] = { 100, 300, 200 };

	for (uint32_t rank = 0; rank < 3; rank++) {
		script_work(s, rank, "main/solve", arrivals[rank]);
		script_call(s, rank, "main/MPI_Collective", rank ? 310 : first_leaves,
			    COLLECTIVE(kind, WORLD, 2, 8, 8));
	}
	script_analyze(s);
}

TEST(each_collective_has_its_own_rule)
{
	static const struct {
		enum collective_kind kind;
		metric_id metric;
		uint64_t first_leaves;
		double waits[3];
		bool classic;
	} cases[] = {
		{ COLLECTIVE_BARRIER, METRIC_BARRIER_WAIT, 305, { 200, 0, 100 }, true },
		{ COLLECTIVE_ALL_TO_ALL, METRIC_ALL_TO_ALL_WAIT, 305, { 200, 0, 100 }, true },
		{ COLLECTIVE_ONE_TO_ALL, METRIC_LATE_BROADCAST, 205, { 100, 0, 0 }, true },
		{ COLLECTIVE_ALL_TO_ONE, METRIC_EARLY_REDUCE, 105, { 0, 0, 100 }, true },
		{ COLLECTIVE_SCAN, METRIC_EARLY_SCAN, 105, { 0, 0, 100 }, true },
		{ COLLECTIVE_WINDOW_FENCE, METRIC_FENCE_WAIT, 305, { 200, 0, 100 }, true },
		{ COLLECTIVE_WINDOW_FENCE, METRIC_FENCE_WAIT, 205, { 0, 0, 0 }, true },
		{ COLLECTIVE_ALL_TO_ALL_VARYING,
		  METRIC_VARYING_ALL_TO_ALL_WAIT,
		  305,
		  { 200, 0, 100 } },
		{ COLLECTIVE_ALL_TO_ALL_VARYING,
		  METRIC_VARYING_ALL_TO_ALL_WAIT,
		  205,
		  { 100, 0, 100 } },
		{ COLLECTIVE_MANAGEMENT, METRIC_MANAGEMENT_WAIT, 305, { 200, 0, 100 } },
	};

	for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
		SCRIPT(3);
		__typeof__(cases[0]) row = cases[i / 2];
		s->options.classic = i % 2;
		gather_unevenly(s, row.kind, row.first_leaves);
		for (uint32_t rank = 0; rank < 3; rank++)
			assert_near(script_value(s, row.metric, rank, ""),
				    row.classic || !s->options.classic ? row.waits[rank] : 0, 1e-6);
		if (!s->options.classic)
			assert_near(script_blame(s, ALL, "main/solve"), script_waiting(s), 1e-6);
	}
}

TEST(a_member_is_held_up_by_one_from_whom_it_needs_no_data)
{
	static const struct {
		enum collective_kind kind;
		uint64_t first_leaves;
		double waits[3];
	} cases[] = {
		{ COLLECTIVE_ONE_TO_ALL, 305, { 0, 0, 100 } }, /* rank 0's wait for the root stands
								*/
		{ COLLECTIVE_ALL_TO_ONE, 305, { 200, 0, 0 } },
		{ COLLECTIVE_ALL_TO_ONE, 205, { 100, 0, 0 } },
		{ COLLECTIVE_ALL_TO_ONE, 105, { 0, 0, 0 } },
		{ COLLECTIVE_SCAN, 305, { 200, 0, 0 } },
	};

	for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
		SCRIPT(3);
		s->options.classic = i % 2;
		gather_unevenly(s, cases[i / 2].kind, cases[i / 2].first_leaves);
		for (uint32_t rank = 0; rank < 3; rank++)
			assert_value(s, HELD_UP_WAIT, rank, "",
				     s->options.classic ? 0 : cases[i / 2].waits[rank]);
		if (!s->options.classic)
			assert_near(script_blame(s, ALL, "main/solve"), script_waiting(s), 1e-6);
	}
}

TEST(the_worst_instance_of_a_collective_sums_its_members)
{
	SCRIPT(3);

	gather_unevenly(s, COLLECTIVE_BARRIER, 305);
	const struct wait_instance *worst = s->result.worst_waits.items;
	assert_near(worst->seconds, 300e-6, 1e-12);
	assert_near(worst->begin, 100e-6, 1e-12);
	assert_int_equal(worst->waiter, 0);
	assert_int_equal(worst->awaited, 1);

	const struct wait_statistics *statistics = s->result.wait_statistics.items;
	assert_int_equal(statistics->metric, METRIC_BARRIER_WAIT);
	assert_int_equal(statistics->count, 2);
	assert_near(statistics->lower_quartile, 100e-6, 5e-6);
	assert_near(statistics->most, 200e-6, 1e-12);
	assert_value(s, BARRIER_COMPLETION, ALL, "", 10);
}

TEST(in_an_intercommunicator_each_half_waits_for_the_other)
{
	SCRIPT(3);

	s->trace.groups.items[WORLD].first_half = 2;
	gather_unevenly(s, COLLECTIVE_ALL_TO_ALL, 205);
	assert_value(s, ALL_TO_ALL_WAIT, 0, "", 100);
	assert_value(s, ALL_TO_ALL_WAIT, 2, "", 100);
}

TEST(a_rank_waits_only_for_its_own_neighbours)
{
	SCRIPT(3);
	group_id sources[] = { script_group(s, 1), script_group(s, 0, 2), script_group(s, 1) };

	for (uint32_t rank = 0; rank < 3; rank++) {
		script_work(s, rank, "main/solve", 100 + 100 * rank);
		script_call(s, rank, "main/MPI_Neighbor_alltoall", 310,
			    COLLECTIVE(COLLECTIVE_NEIGHBOURS, WORLD, sources[rank], 8, 8));
	}
	script_analyze(s);

	assert_value(s, NEIGHBOUR_WAIT, 0, "", 100);
	assert_value(s, NEIGHBOUR_WAIT, 1, "", 100);
}

TEST(a_nonblocking_collective_waits_where_it_is_completed)
{
	SCRIPT(2);

	for (uint32_t rank = 0; rank < 2; rank++) {
		script_work(s, rank, "main/solve", 100 + 300 * rank);
		script_call(s, rank, "main/MPI_Iallreduce", 101 + 300 * rank, BEGIN(5));
		script_work(s, rank, "main/overlap", 150 + 300 * rank);
		script_call(s, rank, "main/MPI_Wait", 460,
			    END(COLLECTIVE_ALL_TO_ALL, WORLD, NO_ROOT, 8, 8, 5));
	}
	script_analyze(s);

	assert_value(s, NONBLOCKING_COLLECTIVE_WAIT, 0, "main/MPI_Wait", 250);
	assert_near(script_blame(s, 1, "main/solve"), 250, 1e-6);
}

TEST(a_probe_waits_in_place_of_the_receive)
{
	SCRIPT(2);

	script_call(s, 0, "main/MPI_Probe", 205, PROBE(1, 0));
	script_call(s, 0, "main/MPI_Recv", 210, RECEIVE(1, 0));
	script_work(s, 1, "main/solve", 200);
	script_call(s, 1, "main/MPI_Send", 201, SEND(0, 0));
	script_analyze(s);

	assert_value(s, PROBE_WAIT, 0, "main/MPI_Probe", 200);
	assert_near(script_waiting(s), 200, 1e-6);
	assert_int_equal(s->result.warnings.count, 0);
}

TEST(a_probe_that_names_no_message_waits_for_the_one_received_next)
{
	SCRIPT(2);

	script_call_with(s, 0, "main/MPI_Probe", 205, NULL, 0);
	script_call(s, 0, "main/MPI_Recv", 210, RECEIVE(1, 0));
	script_work(s, 1, "main/solve", 200);
	script_call(s, 1, "main/MPI_Send", 201, SEND(0, 0));
	script_analyze(s);

	assert_value(s, PROBE_WAIT, 0, "main/MPI_Probe", 200);
}

TEST(a_rank_that_works_between_rare_polls_stays_on_the_critical_path)
{
	SCRIPT(2);

	s->trace.sampled = true;
	script_polls(s, 0, "main/MPI_Iprobe", 10, 1000);
	script_call(s, 0, "main/MPI_Iprobe", 1001, PROBE(1, 0));
	script_call(s, 0, "main/MPI_Recv", 1010, RECEIVE(1, 0));
	script_work(s, 1, "main/solve", 900);
	script_call(s, 1, "main/MPI_Send", 901, SEND(0, 0));
	script_analyze(s);

	assert_value(s, POLLING_WAIT, 0, "", 9);
	assert_value(s, CRITICAL_PATH, 0, "", 1010);
}

TEST(jobs_that_run_one_after_the_other_do_not_wait_for_each_other)
{
	SCRIPT(2);

	for (uint32_t rank = 0; rank < 2; rank++) {
		script_work(s, rank, "main/start", 1000 * rank);
		script_call_with(s, rank, "main/MPI_Init", 1000 * rank + 10, NULL, 0);
		script_work(s, rank, "main/solve", 1000 * rank + 500);
		script_call_with(s, rank, "main/MPI_Finalize", 1000 * rank + 510, NULL, 0);
	}
	script_work(s, 0, "main/output", 1400);
	script_analyze(s);

	assert_near(script_waiting(s), 0, 0);
	assert_near(s->result.facts.ideal_seconds, 1490e-6, 1e-12);
}

TEST(only_the_time_inside_polls_before_the_send_is_waiting)
{
	for (int classic = 0; classic < 2; classic++) {
		SCRIPT(2);
		s->trace.sampled = true;
		s->options.classic = classic;
		script_call(s, 0, "main/MPI_Irecv", 100, POST(1, 0, 1));
		script_polls(s, 0, "main/MPI_Test", 300, 600);
		script_polls(s, 0, "main/MPI_Test", 300, 1100);
		script_call(s, 0, "main/MPI_Test", 1110, RECEIVED(1, 0, 1));
		script_work(s, 1, "main/solve", 850);
		script_call(s, 1, "main/MPI_Send", 851, SEND(0, 0));
		script_analyze(s);

		assert_value(s, TIME, 0, "main/MPI_Test", 610);
		assert_value(s, VISITS, 0, "main/MPI_Test", 601);
		assert_near(script_waiting(s), classic ? 0 : 450, 1e-6);
		assert_value(s, CRITICAL_PATH, ALL, "", 1110);
	}
}

/* Ten rounds of 100: a poll of 10, then 90 off the CPU, of which `asleep` in a sleep. */
static void poll_and_pause(struct script *s, const char *path, uint64_t asleep)
{
	struct event pause = { .kind = EVENT_SAMPLE, .node = sketch_path(&s->result, path) };

	s->trace.sampled = true;
	for (uint64_t now = 0; now < 1000; now += 100) {
		script_polls(s, 0, "main/MPI_Iprobe", 10, now + 10);
		script_idle(s, 0, now + 100);
		pause.role = SAMPLE_BLOCKED;
		pause.sample.cpu_ns = asleep * 1000;
		script_event(s, 0, pause);
		pause.role = SAMPLE_RUNNABLE;
		pause.sample.cpu_ns = (90 - asleep) * 1000;
		script_event(s, 0, pause);
	}
	script_work(s, 1, "main/solve", 950);
	script_call(s, 1, "main/MPI_Send", 951, SEND(0, 0));
}

TEST(sleep_for_a_file_between_polls_is_work)
{
	SCRIPT(2);

	poll_and_pause(s, "main/fsync", 80);
	script_call(s, 0, "main/MPI_Iprobe", 1001, PROBE(1, 0));
	script_call(s, 0, "main/MPI_Recv", 1010, RECEIVE(1, 0));
	script_analyze(s);

	assert_value(s, POLLING_WAIT, 0, "", 95);
	assert_value(s, TIME, 0, "main/fsync", 900);
}

TEST(a_loop_that_polls_at_two_places_waits_at_both)
{
	SCRIPT(2);

	script_polls(s, 0, "main/MPI_Test", 300, 300);
	script_polls(s, 0, "main/MPI_Iprobe", 700, 1000);
	script_call(s, 0, "main/MPI_Iprobe", 1001, PROBE(1, 0));
	script_call(s, 0, "main/MPI_Recv", 1010, RECEIVE(1, 0));
	script_work(s, 1, "main/solve", 1000);
	script_call(s, 1, "main/MPI_Send", 1001, SEND(0, 0));
	script_analyze(s);

	assert_value(s, POLLING_WAIT, 0, "main/MPI_Test", 300);
	assert_value(s, POLLING_WAIT, 0, "main/MPI_Iprobe", 700);
	assert_value(s, DELAY_POLLING, 1, "main/solve", 1000);
}

TEST(sleep_between_polls_that_end_in_a_success_is_waiting)
{
	static const struct {
		bool classic, succeeds;
		uint64_t asleep;
		double waiting, in_usleep, partner_on_path;
	} cases[] = { { false, true, 80, 950, 0, 950 },
		      { false, true, 0, 95, 900, 0 },
		      { false, false, 80, 0, 900, 0 },
		      { true, true, 80, 0, 900, 0 } };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		SCRIPT(2);
		s->options.classic = cases[i].classic;
		poll_and_pause(s, "main/usleep", cases[i].asleep);
		if (cases[i].succeeds)
			script_call(s, 0, "main/MPI_Iprobe", 1001, PROBE(1, 0));
		script_call(s, 0, "main/MPI_Recv", 1010, RECEIVE(1, 0));
		script_analyze(s);

		assert_value(s, POLLING_WAIT, 0, "main/MPI_Iprobe", cases[i].waiting);
		assert_value(s, TIME, 0, "main/usleep", cases[i].in_usleep);
		assert_value(s, CRITICAL_PATH, 1, "", cases[i].partner_on_path);
		assert_near(script_blame(s, 1, ""), cases[i].waiting, 1e-6);
	}
}

TEST(a_rank_that_works_longer_until_the_end_is_blamed)
{
	SCRIPT(2);

	for (uint32_t rank = 0; rank < 2; rank++) {
		script_call_with(s, rank, "main/MPI_Init", 10, NULL, 0);
		script_work(s, rank, "main/solve", 100 + 400 * rank);
		script_call_with(s, rank, "main/MPI_Finalize", 510, NULL, 0);
	}
	script_analyze(s);

	assert_value(s, FINALIZE_WAIT, 0, "", 400);
	assert_value(s, DELAY_FINALIZE, 1, "main/solve", 400);
}

TEST(switches_leave_passes_out)
{
	SCRIPT(3);

	s->options.skip_causes = s->options.skip_critical_path = true;
	gather_unevenly(s, COLLECTIVE_BARRIER, 305);
	assert_value(s, BARRIER_WAIT, ALL, "", 300);
	assert_value(s, DELAY_BARRIER, ALL, "", 0);
	assert_value(s, CRITICAL_PATH, ALL, "", 0);
}

#define EPOCH(step, target, partners)                                                     \
	{                                                                                 \
		.kind = EVENT_WINDOW_EPOCH, .role = (step), .epoch = { target, partners } \
	}
#define PUT(target) MESSAGE(EVENT_WINDOW_ACCESS, target, 0, 0)

TEST(an_origin_waits_for_the_post_and_a_target_for_the_complete)
{
	SCRIPT(2);
	group_id target = script_group(s, 0), origin = script_group(s, 1);

	script_work(s, 0, "main/prepare", 200);
	script_call(s, 0, "main/MPI_Win_post", 210, EPOCH(EPOCH_POST, ANY_PEER, origin));
	script_call(s, 0, "main/MPI_Win_wait", 510, EPOCH(EPOCH_WAIT, ANY_PEER, NO_GROUP));
	script_call(s, 1, "main/MPI_Win_start", 20, EPOCH(EPOCH_START, ANY_PEER, target));
	script_call(s, 1, "main/MPI_Put", 250, PUT(0));
	script_work(s, 1, "main/solve", 500);
	script_call(s, 1, "main/MPI_Win_complete", 505, EPOCH(EPOCH_COMPLETE, ANY_PEER, NO_GROUP));
	script_analyze(s);

	assert_value(s, TRANSFER_LATE_POST, 1, "main/MPI_Put", 180);
	assert_value(s, EARLY_WAIT, 0, "", 290);
	assert_value(s, LATE_COMPLETE, 0, "", 250);
	assert_value(s, PAIR_SYNCS, ALL, "", 2);
	assert_value(s, UNNEEDED_PAIR_SYNCS, ALL, "", 0);
	assert_value(s, BYTES_PUT, 1, "", 8);
	assert_near(script_blame(s, 0, "main/prepare"), 180, 1e-6);
}

TEST(a_lock_waits_for_a_conflicting_holder_only)
{
	for (int exclusive = 0; exclusive < 2; exclusive++) {
		SCRIPT(3);
		enum window_epoch lock = exclusive ? EPOCH_LOCK_EXCLUSIVE : EPOCH_LOCK_SHARED;
		script_call(s, 1, "main/MPI_Win_lock", 10, EPOCH(lock, 0, NO_GROUP));
		script_work(s, 1, "main/update", 300);
		script_call(s, 1, "main/MPI_Win_unlock", 310, EPOCH(EPOCH_UNLOCK, 0, NO_GROUP));
		script_idle(s, 2, 50);
		script_call(s, 2, "main/MPI_Win_lock", 315, EPOCH(EPOCH_LOCK_SHARED, 0, NO_GROUP));
		script_call(s, 2, "main/MPI_Win_unlock", 320, EPOCH(EPOCH_UNLOCK, 0, NO_GROUP));
		script_analyze(s);
		assert_value(s, SYNC_LOCK_WAIT, 2, "main/MPI_Win_lock", exclusive ? 260 : 0);
	}
}

TEST(an_unlock_waits_for_its_target_to_call_mpi)
{
	SCRIPT(2);

	for (uint32_t rank = 0; rank < 2; rank++)
		script_call(s, rank, "main/MPI_Win_create", 10,
			    COLLECTIVE(COLLECTIVE_WINDOW_CREATE, WORLD, NO_ROOT, 0, 0));
	script_work(s, 0, "main/solve", 400);
	script_call(s, 1, "main/MPI_Win_lock", 20, EPOCH(EPOCH_LOCK_SHARED, 0, NO_GROUP));
	script_call(s, 1, "main/MPI_Win_unlock", 405, EPOCH(EPOCH_UNLOCK, 0, NO_GROUP));
	script_barrier(s);
	script_analyze(s);

	assert_value(s, SYNC_PROGRESS_WAIT, 1, "main/MPI_Win_unlock", 380);
}

TEST(what_has_no_partner_is_counted_and_the_rest_is_analysed)
{
	SCRIPT(3);

	script_call(s, 0, "main/lost/MPI_Recv", 10, RECEIVE(1, 9));
	script_call(s, 0, "main/lost/MPI_Send", 20, SEND(2, 9));
	script_call(s, 0, "main/lost/MPI_Send", 30, SEND(1, 8));
	script_call(s, 0, "main/MPI_Barrier", 110, BARRIER(WORLD));
	script_work(s, 1, "main/solve", 100);
	script_call(s, 1, "main/MPI_Barrier", 110, BARRIER(WORLD));
	script_analyze(s);

	assert_value(s, BARRIER_WAIT, 0, "", 70);
	assert_true(script_warns(s, "whose receive is not in the trace: 2."));
	assert_true(script_warns(s, "whose send is not in the trace: 1."));
	assert_true(script_warns(s, "lack some of their ranks: 1."));
}

TEST(a_lost_send_does_not_hold_up_a_long_run)
{
	enum {
		STEPS = 100000
	};
	SCRIPT(2);

	script_call(s, 0, "main/lost/MPI_Recv", 0, RECEIVE(1, 9));
	for (uint64_t now = 0; now < 10 * STEPS; now += 10) {
		script_call(s, 0, "main/MPI_Recv", now + 10, RECEIVE(1, 0));
		script_work(s, 1, "main/solve", now + 10);
		script_call(s, 1, "main/MPI_Send", now + 10, SEND(0, 0));
	}
	script_analyze(s);

	assert_near(script_blame(s, 1, "main/solve"), 10 * STEPS, 1e-3);
}

TEST(a_cycle_of_waits_ends_and_the_books_balance)
{
	SCRIPT(2);

	s->options.time_correction = TIME_CORRECT_NEVER;
	for (uint32_t rank = 0; rank < 2; rank++) {
		script_call(s, rank, "main/MPI_Recv", 100, RECEIVE(!rank, 0));
		script_call(s, rank, "main/MPI_Send", 110, SEND(!rank, 0));
	}
	script_analyze(s);

	assert_value(s, LATE_SENDER, ALL, "", 200);
	assert_value(s, DELAY_UNEXPLAINED, ALL, "", 200);
}

TEST(hours_between_two_events_lose_no_tick)
{
	const uint64_t long_time = (UINT64_C(5) << 32) + 3;
	SCRIPT(2);

	script_work(s, 0, "main/solve", long_time);
	script_barrier(s);
	script_analyze(s);

	assert_near(script_value(s, METRIC_DELAY_BARRIER, 0, "main/solve"), long_time, 0.01);
	assert_near(script_value(s, METRIC_CRITICAL_PATH, ALL, ""), long_time + 1, 0.01);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_receive_waits_until_its_send_begins),
		cmocka_unit_test(only_a_send_that_is_still_blocked_waits_for_its_receive),
		cmocka_unit_test(an_exchange_waits_for_a_receiver_who_is_far_later_than_its_sender),
		cmocka_unit_test(receives_match_in_the_order_they_were_posted),
		cmocka_unit_test(a_waitall_waits_for_the_last_message_only),
		cmocka_unit_test(a_cancelled_request_takes_no_message),
		cmocka_unit_test(one_thread_may_finish_the_request_of_another),
		cmocka_unit_test(a_delay_is_followed_down_a_chain),
		cmocka_unit_test(a_master_with_many_workers_is_blamed_in_exact_proportion),
		cmocka_unit_test(a_wait_that_no_work_explains_is_said_to_be_so),
		cmocka_unit_test(each_collective_has_its_own_rule),
		cmocka_unit_test(a_member_is_held_up_by_one_from_whom_it_needs_no_data),
		cmocka_unit_test(the_worst_instance_of_a_collective_sums_its_members),
		cmocka_unit_test(in_an_intercommunicator_each_half_waits_for_the_other),
		cmocka_unit_test(a_rank_waits_only_for_its_own_neighbours),
		cmocka_unit_test(a_nonblocking_collective_waits_where_it_is_completed),
		cmocka_unit_test(a_probe_waits_in_place_of_the_receive),
		cmocka_unit_test(a_probe_that_names_no_message_waits_for_the_one_received_next),
		cmocka_unit_test(a_rank_that_works_between_rare_polls_stays_on_the_critical_path),
		cmocka_unit_test(jobs_that_run_one_after_the_other_do_not_wait_for_each_other),
		cmocka_unit_test(only_the_time_inside_polls_before_the_send_is_waiting),
		cmocka_unit_test(sleep_for_a_file_between_polls_is_work),
		cmocka_unit_test(a_loop_that_polls_at_two_places_waits_at_both),
		cmocka_unit_test(sleep_between_polls_that_end_in_a_success_is_waiting),
		cmocka_unit_test(a_rank_that_works_longer_until_the_end_is_blamed),
		cmocka_unit_test(switches_leave_passes_out),
		cmocka_unit_test(an_origin_waits_for_the_post_and_a_target_for_the_complete),
		cmocka_unit_test(a_lock_waits_for_a_conflicting_holder_only),
		cmocka_unit_test(an_unlock_waits_for_its_target_to_call_mpi),
		cmocka_unit_test(what_has_no_partner_is_counted_and_the_rest_is_analysed),
		cmocka_unit_test(a_lost_send_does_not_hold_up_a_long_run),
		cmocka_unit_test(a_cycle_of_waits_ends_and_the_books_balance),
		cmocka_unit_test(hours_between_two_events_lose_no_tick),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
