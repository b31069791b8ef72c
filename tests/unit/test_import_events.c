/* From an experiment's records to events. */
#include "check.h"
#include "imported.h"
#include "recording.h"

/* Starts rank 0 of 4, and returns the path of an MPI call. */
static uint32_t start_rank(struct recording *r)
{
	record_file(r, "a", 10000);
	record_process(r, 1, 0, "app", FIELDS(100));
	record_rank(r, 0, 4, 1);
	return record_name(r, 0, PATH_MPI_CALL, "call");
}

static const char *events_of(struct imported *in, struct recording *r, location_id location)
{
	imported_open(in, recording_finish(r), NULL);
	return imported_events(in, location);
}

TEST(sends_happen_on_entering_and_completions_on_leaving)
{
	FIXTURE;
	uint32_t call = start_rank(r);
	record_enter(r, 100, call);
	record_plain(r, RECORD_SEND, FIELDS(1, 2, 8, 64));
	record_plain(r, RECORD_RECEIVE, FIELDS(1, 4, 1, 32));
	record_sample(r, 150, call, 4);
	record_leave(r, 200);
	record_enter(r, 300, call);
	record_plain(r, RECORD_COLLECTIVE, FIELDS(1, COLLECTIVE_ONE_TO_ALL, 3, 0, 16));
	record_leave(r, 400);

	assert_string_equal(events_of(&in, r, 0), "100 enter call\n"
						  "100 send to 1 tag 7 bytes 64\n"
						  "150 sample call cpu 4000\n"
						  "200 receive from 3 tag 0 bytes 32\n"
						  "200 leave\n"
						  "300 enter call\n"
						  "300 begin\n"
						  "400 end kind 3 root 2 sent 0 received 16\n"
						  "400 leave\n");
}

TEST(each_kind_of_request_ends_as_its_start_says)
{
	FIXTURE;
	record_enter(r, 100, start_rank(r));
	record_plain(r, RECORD_SEND_START, FIELDS(1, 2, 1, 8));
	record_plain(r, RECORD_RECEIVE_START, FIELDS(1, 0, 0));
	record_plain(r, RECORD_COLLECTIVE_START, FIELDS(1, COLLECTIVE_ALL_TO_ALL, 0, 4, 12));
	record_plain(r, RECORD_RECEIVE_START, FIELDS(1, 3, 6));
	record_plain(r, RECORD_RECEIVE_DONE, FIELDS(2, 0, 4, 10, 99));
	record_plain(r, RECORD_REQUEST_DONE, FIELDS(3));
	record_plain(r, RECORD_REQUEST_DONE, FIELDS(1));
	record_plain(r, RECORD_REQUEST_DONE, FIELDS(0, 0, REQUEST_CANCELLED));
	record_leave(r, 200);

	assert_string_equal(events_of(&in, r, 0),
			    "100 enter call\n"
			    "100 send to 1 tag 0 bytes 8 request 1\n"
			    "100 post for -1 tag -1 bytes 0 request 2\n"
			    "100 begin request 3\n"
			    "100 post for 2 tag 5 bytes 0 request 4\n"
			    "200 receive from 3 tag 9 bytes 99 request 2\n"
			    "200 sent request 1\n"
			    "200 end kind 1 root -1 sent 4 received 12 request 3\n"
			    "200 drop request 4\n"
			    "200 leave\n");
}

TEST(any_number_of_requests_may_be_open)
{
	enum {
		COUNT = 500,
		STEP = 7
	};
	FIXTURE;
	record_enter(r, 100, start_rank(r));
	for (int i = 0; i < COUNT; i++)
		record_plain(r, RECORD_RECEIVE_START, FIELDS(1, 2, 1));
	for (int i = 0; i < COUNT; i++)
		record_plain(r, RECORD_RECEIVE_DONE, FIELDS(i * STEP % COUNT, 0, 2, 1, i));
	record_leave(r, 200);

	const char *events = events_of(&in, r, 0);
	for (int i = 0; i < COUNT; i++) {
		scoped(free_pointer) char *line =
			text_format("200 receive from 1 tag 0 bytes %d request %d\n", i,
				    COUNT - i * STEP % COUNT);
		assert_non_null(strstr(events, line));
	}
}

static struct event first_event_of_kind(struct trace *trace, location_id location, uint8_t kind)
{
	struct event_stream *stream = trace->open(trace, location);
	struct event event;

	do
		assert_int_equal(trace->read(stream, &event, 1), 1);
	while (event.kind != kind);
	trace->close(stream);
	return event;
}

TEST(a_request_may_end_in_another_thread_with_that_ones_group)
{
	static const uint8_t reversed[] = { 3, 4, 1 }; /* from 3, four ranks, stride -1 */
	FIXTURE;
	record_enter(r, 300, start_rank(r));
	record_plain(r, RECORD_RECEIVE_DONE, FIELDS(1, 2, 1, 1, 8));
	record_leave(r, 400);
	record_thread(r, 1, 1, 50);
	record_bytes(r, RECORD_GROUP, FIELDS(2, 77, 4), reversed, sizeof reversed);
	record_enter(r, 100, record_name(r, 0, PATH_MPI_CALL, "MPI_Irecv"));
	record_plain(r, RECORD_RECEIVE_START, FIELDS(2, 0, 0));
	record_leave(r, 200);
	imported_open(&in, recording_finish(r), NULL);

	struct event post = first_event_of_kind(&in.trace, 1, EVENT_RECEIVE_POST);
	struct event receive = first_event_of_kind(&in.trace, 0, EVENT_RECEIVE);
	assert_int_equal(receive.message.request, post.message.request);
	assert_int_equal(receive.group, post.group);
	assert_int_equal(receive.message.peer, 3);
}

TEST(peers_in_an_intercommunicator_are_in_the_other_half)
{
	static const uint8_t halves[2][6] = { { 0, 1, 2, 1, 2, 2 }, { 1, 2, 2, 0, 1, 2 } };
	FIXTURE;
	for (uint32_t rank = 0; rank < 2; rank++) {
		record_file(r, "a", 1000);
		record_process(r, 1, 0, "app", FIELDS(100 + rank));
		record_rank(r, rank, 3, 1);
		record_bytes(r, RECORD_GROUP, FIELDS(5 + rank, 77, 1 + rank, 2 - rank),
			     halves[rank], 6);
		record_enter(r, 100, record_name(r, 0, PATH_MPI_CALL, "MPI_Send"));
		record_plain(r, RECORD_SEND, FIELDS(5 + rank, 2 - rank, 1, 8));
		record_leave(r, 200);
	}
	imported_open(&in, recording_finish(r), NULL);

	struct event first = first_event_of_kind(&in.trace, 0, EVENT_SEND);
	struct event second = first_event_of_kind(&in.trace, 1, EVENT_SEND);
	assert_int_equal(first.message.peer, 2);
	assert_int_equal(second.message.peer, 0);
	assert_int_equal(first.group, second.group);
	assert_int_equal(in.trace.groups.count, 2);
	assert_int_equal(first_event_of_kind(&in.trace, 0, EVENT_ENTER).role, CALL_SEND);
}

TEST(windows_and_files_name_their_partners_and_bytes)
{
	static const uint8_t odd_ranks[] = { 1, 2, 4 };
	FIXTURE;
	record_enter(r, 100, start_rank(r));
	record_bytes(r, RECORD_GROUP, FIELDS(2, 77, 2), odd_ranks, sizeof odd_ranks);
	record_plain(r, RECORD_WINDOW_STEP, FIELDS(1, WINDOW_START, 2));
	record_plain(r, RECORD_WINDOW_STEP, FIELDS(1, WINDOW_LOCK_EXCLUSIVE, 3));
	record_plain(r, RECORD_TRANSFER, FIELDS(1, 4, 8, 16));
	record_plain(r, RECORD_FILE_ACCESS, FIELDS(5, 6));
	record_leave(r, 200);

	assert_string_equal(events_of(&in, r, 0), "100 enter call\n"
						  "100 epoch 1 target -1 partner 1 partner 3\n"
						  "100 epoch 5 target 2\n"
						  "100 access put 3 bytes 8\n"
						  "100 access get 3 bytes 16\n"
						  "200 file read 5 written 6\n"
						  "200 leave\n");
}

TEST(a_grid_is_kept_once_and_neighbours_are_a_group)
{
	static const uint8_t two_by_two[] = { 2, 1, 2, 0 }, sources[] = { 1, 2, 2 };
	FIXTURE;
	record_enter(r, 100, start_rank(r));
	for (int i = 0; i < 2; i++)
		record_bytes(r, RECORD_GRID, FIELDS(1, 2), two_by_two, sizeof two_by_two);
	record_bytes(r, RECORD_GROUP, FIELDS(2, 77, 2), sources, sizeof sources);
	record_plain(r, RECORD_NEIGHBOURS, FIELDS(1, 2));
	record_plain(r, RECORD_COLLECTIVE, FIELDS(1, COLLECTIVE_NEIGHBOURS));
	record_leave(r, 200);
	imported_open(&in, recording_finish(r), NULL);

	struct grid_point third = { 0, 2, { 2, 2 }, { 1, 0 } };
	assert_int_equal(in.result.grid_points.count, 4);
	assert_memory_equal(&in.result.grid_points.items[2], &third, sizeof third);
	group_id group = first_event_of_kind(&in.trace, 0, EVENT_COLLECTIVE_END).collective.sources;
	assert_memory_equal(in.trace.groups.items[group].ranks.items, ((uint32_t[]){ 1, 2 }), 8);
}

TEST(ticks_are_calibrated_and_hosts_aligned_by_real_time)
{
	FIXTURE;
	for (uint64_t rank = 0; rank < 2; rank++) {
		uint64_t per_ns = 2 + 2 * rank, real = 5000000 + 300 * rank;
		record_collector(r, rank ? "b" : "a", 0);
		record_plain(r, RECORD_CLOCK, FIELDS(0, 70, real));
		record_plain(r, RECORD_CLOCK, FIELDS(1000 * per_ns, 1070, real + 1000));
		record_process(r, 1, 0, "app", FIELDS(100));
		record_rank(r, rank, 2, 1);
		record_plain(r, RECORD_POLLS,
			     FIELDS(500 * per_ns, record_name(r, 0, PATH_MPI_CALL, "MPI_Test"), 1,
				    40 * per_ns, 100 * per_ns));
	}
	assert_string_equal(events_of(&in, r, 0),
			    "500 polls MPI_Test count 1 inside 70 since 400\n");
	assert_string_equal(imported_events(&in, 1),
			    "800 polls MPI_Test count 1 inside 70 since 700\n");
	assert_int_equal(in.result.facts.start_unix_ns, 5000000);
	assert_int_equal(in.result.facts.calls, 2);
}

TEST(unsampled_time_goes_to_the_last_sampled_code_and_is_no_sample)
{
	FIXTURE;
	uint32_t call = start_rank(r);
	record_sample(r, 10, record_name(r, 0, PATH_UNSEEN, "<loading>"), 1);
	record_sample(r, 50, record_code(r, 0, 0, 0x1234), 2);
	record_enter(r, 100, call);
	record_sample(r, 150, call, 3);
	record_leave(r, 200);
	record_plain(r, RECORD_THREAD_END, FIELDS(300, 4, THREAD_PROCESS_EXITED));

	assert_string_equal(events_of(&in, r, 0), "10 sample <loading> cpu 1000 unsampled\n"
						  "50 sample <unknown code> cpu 2000\n"
						  "100 enter call\n"
						  "150 sample call cpu 3000\n"
						  "200 leave\n"
						  "300 sample <unknown code> cpu 4000 unsampled\n");
	assert_int_equal(in.result.facts.samples, 2);
}

TEST(unsampled_time_has_a_place_even_if_calls_nest)
{
	FIXTURE;
	uint32_t call = start_rank(r);
	record_enter(r, 10, call);
	record_enter(r, 20, call);
	record_leave(r, 30);
	record_sample(r, 40, record_code(r, 0, 0, 1), 1);
	record_leave(r, 50);
	record_plain(r, RECORD_THREAD_END, FIELDS(60, 4));

	assert_non_null(
		strstr(events_of(&in, r, 0), "60 sample <not sampled> cpu 4000 unsampled\n"));
}

TEST(a_path_that_is_defined_too_late_is_lost)
{
	FIXTURE;
	record_sample(r, 10, start_rank(r) + 1, 1);
	record_code(r, 0, 0, 1);

	assert_string_equal(events_of(&in, r, 0), "10 sample <call path lost> cpu 1000\n");
}

TEST(a_thread_without_samples_follows_the_others_of_its_routine)
{
	enum {
		THREADS = 100
	};
	FIXTURE;
	start_rank(r);
	for (uint32_t thread = 1; thread <= THREADS + 1; thread++) {
		record_thread(r, 1, thread, 10);
		uint32_t routine = record_code(r, 0, 0, 1);
		if (thread == 1) {
			uint32_t hot = record_code(r, routine, 0, 2);
			for (int i = 0; i < 4; i++)
				record_sample(r, 20, i ? hot : routine, 1);
		}
		record_plain(r, RECORD_THREAD_END, FIELDS(30, 1, THREAD_RETURNED, routine));
	}
	imported_open(&in, recording_finish(r), NULL);

	int in_callee = 0;
	for (location_id location = 2; location < THREADS + 2; location++)
		in_callee += strchr(imported_events(&in, location), ';') != NULL;
	assert_in_range(in_callee, 73, 77);
}

TEST(a_killed_process_leaves_its_open_call_when_it_is_gone)
{
	FIXTURE;
	record_collector(r, "a", 0);
	record_plain(r, RECORD_CLOCK, FIELDS(0, 0, 0));
	record_plain(r, RECORD_PROCESS_GONE, FIELDS(700, 1));
	record_plain(r, RECORD_CLOCK, FIELDS(900, 900, 900));
	record_plain(r, RECORD_OUTCOME, FIELDS(900, 0, 9));
	record_process(r, 1, 0, "app", FIELDS(100));
	record_rank(r, 0, 1, 1);
	record_enter(r, 100, record_name(r, 0, PATH_MPI_CALL, "MPI_Barrier"));
	record_plain(r, RECORD_COLLECTIVE, FIELDS(1, COLLECTIVE_BARRIER));

	assert_string_equal(events_of(&in, r, 0), "100 enter MPI_Barrier\n100 begin\n700 leave\n");
	assert_true(in.result.locations.items[0].cut_short);
	assert_true(in.result.facts.incomplete);
	assert_int_equal(in.result.facts.fatal_signal, 9);
	assert_warns(&in, "from outside or crashed: rank 0.");
}

TEST(a_call_whose_end_is_lost_to_damage_is_not_stretched)
{
	FIXTURE;
	record_enter(r, 100, start_rank(r));
	record_flush(r);
	record_leave(r, 200);
	record_damage(r, record_flush(r) + 24);
	record_thread(r, 1, 1, 0);

	assert_string_equal(events_of(&in, r, 0), "100 enter call\n100 leave\n");
	assert_warns(&in, "Records are lost");
}

TEST(after_a_lost_block_calls_and_samples_go_on_but_messages_do_not)
{
	FIXTURE;
	uint32_t call = start_rank(r);
	record_enter(r, 100, call);
	record_plain(r, RECORD_SEND, FIELDS(1, 2, 1, 8));
	record_new_block(r, 150);
	record_leave(r, 200);
	uint32_t lost = record_name(r, 0, PATH_MPI_CALL, "lost");
	record_damage(r, record_flush(r) + 30);
	record_new_block(r, 300);
	record_sample(r, 350, lost, 1);
	record_enter(r, 400, record_name(r, 0, PATH_MPI_CALL, "later"));
	record_plain(r, RECORD_SEND, FIELDS(1, 2, 1, 8));
	record_leave(r, 500);
	record_end(r, 600, THREAD_PROCESS_EXITED);

	assert_string_equal(events_of(&in, r, 0), "100 enter call\n"
						  "100 send to 1 tag 0 bytes 8\n"
						  "100 leave\n"
						  "350 sample <call path lost> cpu 1000\n"
						  "400 enter later\n"
						  "500 leave\n");
	assert_int_equal(in.result.facts.broken_samples, 1);
	assert_true(in.result.facts.incomplete);
	assert_warns(&in, "Records are lost");
	assert_warns(&in, "are damaged");
}

TEST(starting_and_ending_mpi_are_calls_and_no_further_operations)
{
	FIXTURE;
	record_enter(r, 100, start_rank(r));
	record_plain(r, RECORD_COLLECTIVE, FIELDS(1, COLLECTIVE_INIT));
	record_plain(r, RECORD_COLLECTIVE, FIELDS(1, COLLECTIVE_FINALIZE));
	record_leave(r, 200);

	assert_string_equal(events_of(&in, r, 0), "100 enter call\n200 leave\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sends_happen_on_entering_and_completions_on_leaving),
		cmocka_unit_test(each_kind_of_request_ends_as_its_start_says),
		cmocka_unit_test(any_number_of_requests_may_be_open),
		cmocka_unit_test(a_request_may_end_in_another_thread_with_that_ones_group),
		cmocka_unit_test(peers_in_an_intercommunicator_are_in_the_other_half),
		cmocka_unit_test(windows_and_files_name_their_partners_and_bytes),
		cmocka_unit_test(a_grid_is_kept_once_and_neighbours_are_a_group),
		cmocka_unit_test(ticks_are_calibrated_and_hosts_aligned_by_real_time),
		cmocka_unit_test(unsampled_time_goes_to_the_last_sampled_code_and_is_no_sample),
		cmocka_unit_test(unsampled_time_has_a_place_even_if_calls_nest),
		cmocka_unit_test(a_path_that_is_defined_too_late_is_lost),
		cmocka_unit_test(a_thread_without_samples_follows_the_others_of_its_routine),
		cmocka_unit_test(a_killed_process_leaves_its_open_call_when_it_is_gone),
		cmocka_unit_test(a_call_whose_end_is_lost_to_damage_is_not_stretched),
		cmocka_unit_test(after_a_lost_block_calls_and_samples_go_on_but_messages_do_not),
		cmocka_unit_test(starting_and_ending_mpi_are_calls_and_no_further_operations),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
