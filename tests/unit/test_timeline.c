/* The timeline that analysis leaves in a result, and the whole one that the server cuts from. */
#include "check.h"
#include "script.h"
#include "sketch.h"
#include "view/reel.h"

#define MICROSECOND 1e-6

static span_list layer_of(const struct span *spans, size_t count, location_id location,
			  enum layer layer)
{
	span_list list = { 0 };

	for (size_t i = 0; i < count; i++)
		if (spans[i].location == location && spans[i].layer == layer)
			vector_push(&list, spans[i]);
	return list;
}

#define LAYER(name, spans, location, layer)     \
	scoped(vector_release) span_list name = \
		layer_of((spans)->items, (spans)->count, location, LAYER_##layer)

static void assert_span(const span_list *list, size_t index, double begin_us, double end_us)
{
	struct span span = index < list->count ? list->items[index] : (struct span){ .end = -1 };

	assert_near(span.begin / MICROSECOND, begin_us, 1e-6);
	assert_near(span.end / MICROSECOND, end_us, 1e-6);
	assert_false(span.merged);
}

/* In microseconds: the spans that name the node, or all if that is ROOT_NODE. */
static double filled(const span_list *list, node_id node)
{
	double sum = 0;

	vector_each(span, list)
		if (!node || span->node == node)
			sum += span->share * (span->end - span->begin) / MICROSECOND;
	return sum;
}

TEST(a_late_sender_shows_in_every_layer)
{
	SCRIPT(2);

	script_work(s, 0, "main/solve", 100);
	script_call(s, 0, "main/MPI_Recv", 450, RECEIVE(1, 7));
	script_work(s, 1, "main/solve", 400);
	script_call(s, 1, "main/MPI_Send", 410, SEND(0, 7));
	script_analyze(s);

	LAYER(code, &s->result.spans, 0, CODE);
	LAYER(waits, &s->result.spans, 0, WAITS);
	LAYER(messages, &s->result.spans, 0, MESSAGES);
	LAYER(first_leg, &s->result.spans, 1, CRITICAL_PATH);
	LAYER(last_leg, &s->result.spans, 0, CRITICAL_PATH);
	assert_span(&code, 0, 0, 100);
	assert_span(&code, 1, 100, 450);
	assert_span(&waits, 0, 100, 400);
	assert_span(&messages, 0, 400, 450);
	assert_span(&first_leg, 0, 0, 400);
	assert_span(&last_leg, 0, 400, 450);
	vector_each(wait, &waits) {
		assert_int_equal(wait->partner, 1);
		assert_int_equal(wait->metric, METRIC_LATE_SENDER);
		assert_int_equal(wait->node, sketch_path(&s->result, "main/MPI_Recv"));
	}
}

TEST(a_wait_for_a_device_runs_from_the_start_of_its_call)
{
	scoped(script_free) struct script *s = script_new(1, 2);

	s->result.locations.items[1].kind = LOCATION_DEVICE_STREAM;
	script_kernel(s, 1, "kernel", NO_LAUNCHER, 400);
	script_work(s, 0, "main/solve", 100);
	script_call(s, 0, "main/cudaDeviceSynchronize", 410, DEVICE_WAIT(1));
	script_analyze(s);

	LAYER(waits, &s->result.spans, 0, WAITS);
	assert_span(&waits, 0, 100, 400);
	vector_each(wait, &waits)
		assert_int_equal(wait->partner, 1);
}

TEST(samples_keep_their_order_between_calls)
{
	SCRIPT(1);

	s->trace.sampled = true;
	script_work(s, 0, "main/read", UINT64_C(100) * SAMPLE_PERIOD);
	script_work(s, 0, "main/solve", UINT64_C(300) * SAMPLE_PERIOD);
	script_work(s, 0, "main/read", UINT64_C(400) * SAMPLE_PERIOD);
	script_analyze(s);

	node_id solve = sketch_path(&s->result, "main/solve");
	LAYER(code, &s->result.spans, 0, CODE);
	assert_near(filled(&code, solve), 200 * SAMPLE_PERIOD, 2 * SAMPLE_PERIOD);
	vector_each(span, &code)
		if (span->node == solve)
			assert_in_range(span->end / MICROSECOND / SAMPLE_PERIOD, 99, 301);
}

enum {
	STEPS = 60000,
	STEP_US = 100,
	ODD_STEP = 31234,
	ODD_WAIT_US = 50000,
};

/* In each step rank 0 works for 20 and waits for 70 microseconds. Once it waits far longer. */
static void script_steps(struct script *s)
{
	for (uint64_t step = 0, start = 0; step < STEPS; step++, start += STEP_US) {
		script_work(s, 0, "main/pack", start + 20);
		start += step == ODD_STEP ? ODD_WAIT_US : 0;
		script_call(s, 0, "main/MPI_Recv", start + STEP_US, RECEIVE(1, 0));
		script_work(s, 1, "main/solve", start + 90);
		script_call(s, 1, "main/MPI_Send", start + STEP_US, SEND(0, 0));
	}
	script_analyze(s);
}

TEST(a_long_run_is_merged_but_keeps_its_proportions_and_long_waits)
{
	SCRIPT(2);

	script_steps(s);
	LAYER(code, &s->result.spans, 0, CODE);
	LAYER(waits, &s->result.spans, 0, WAITS);
	assert_in_range(s->result.spans.count, 1000, 2 * (16384 + 3 * 8192));
	assert_near(filled(&code, ROOT_NODE), STEPS * STEP_US + ODD_WAIT_US, 1e-3);
	assert_near(filled(&code, sketch_path(&s->result, "main/pack")) / STEPS, 20, 1.5);
	assert_near(filled(&waits, ROOT_NODE), STEPS * 70 + ODD_WAIT_US, 5);

	size_t odd = 0;
	while (odd < waits.count && waits.items[odd].end < (ODD_STEP + 2) * STEP_US * MICROSECOND)
		odd++;
	assert_span(&waits, odd, ODD_STEP * STEP_US + 20, ODD_STEP * STEP_US + ODD_WAIT_US + 90);
}

static span_list cut(struct reel *reel, double from_us, double to_us)
{
	struct window window = {
		from_us * MICROSECOND, to_us * MICROSECOND, 500, { &(struct range){ 0, 0 }, 1 }
	};
	span_list spans = { 0 };

	assert_succeeds(reel_cut(reel, &window, &spans));
	return spans;
}

TEST(a_narrow_window_has_single_events)
{
	scoped(reel_free) struct reel *reel = reel_new();
	SCRIPT(2);

	s->options.observer = reel_observer(reel);
	script_steps(s);
	for (int i = 0; i < 200; i++) {
		double start = STEP_US * script_random(s, ODD_STEP - 2);
		scoped(vector_release) span_list spans = cut(reel, start + 5, start + 195);
		LAYER(code, &spans, 0, CODE);
		LAYER(waits, &spans, 0, WAITS);
		LAYER(messages, &spans, 0, MESSAGES);
		assert_int_equal(code.count, 4);
		assert_span(&code, 3, start + 120, start + 200);
		assert_span(&waits, 0, start + 20, start + 90);
		assert_span(&messages, 1, start + 190, start + 200);
	}
}

TEST(a_window_of_any_length_is_small_and_keeps_the_waiting)
{
	scoped(reel_free) struct reel *reel = reel_new();
	SCRIPT(2);

	s->options.observer = reel_observer(reel);
	script_steps(s);
	for (int steps = 100; steps < ODD_STEP; steps *= 3) {
		scoped(vector_release) span_list spans = cut(reel, 0, steps * STEP_US);
		LAYER(waits, &spans, 0, WAITS);
		assert_in_range(spans.count, 100, 8 * 500);
		assert_near(filled(&waits, ROOT_NODE) / steps, 70, 0.5);
	}
}

TEST(corrected_clocks_replace_what_an_observer_saw)
{
	scoped(reel_free) struct reel *reel = reel_new();
	SCRIPT(2);

	s->options.observer = reel_observer(reel);
	s->locations[1].clock_offset = 5000;
	script_call(s, 0, "main/MPI_Recv", 450, RECEIVE(1, 7));
	script_work(s, 1, "main/solve", 400);
	script_call(s, 1, "main/MPI_Send", 410, SEND(0, 7));
	script_analyze(s);

	scoped(vector_release) span_list spans = cut(reel, 0, 1e6);
	LAYER(messages, &spans, 0, MESSAGES);
	assert_true(script_warns(s, "Times were corrected"));
	assert_int_equal(messages.count, 1);
	vector_each(message, &messages)
		assert_true(message->begin <= message->end);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_late_sender_shows_in_every_layer),
		cmocka_unit_test(a_wait_for_a_device_runs_from_the_start_of_its_call),
		cmocka_unit_test(samples_keep_their_order_between_calls),
		cmocka_unit_test(a_long_run_is_merged_but_keeps_its_proportions_and_long_waits),
		cmocka_unit_test(a_narrow_window_has_single_events),
		cmocka_unit_test(a_window_of_any_length_is_small_and_keeps_the_waiting),
		cmocka_unit_test(corrected_clocks_replace_what_an_observer_saw),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
