/* From a device's log and the host's calls to GPU time, waits and idleness. */
#include "analysis/analyze.h"
#include "analysis/check.h"
#include "check.h"
#include "recording.h"

/* Times here are microseconds. */
#define US UINT64_C(1000)

struct script {
	struct recording *r;
	uint64_t ticket, start; /* the previous ones in the block */
};

static struct script begin_host(struct recording *r)
{
	record_file(r, "a", 10000 * US);
	record_process(r, 1, 0, "app", FIELDS(100));
	return (struct script){ r };
}

static void enter(struct script *s, const char *name, uint64_t time)
{
	record_enter(s->r, time * US, record_name(s->r, 0, PATH_CUDA_CALL, name));
}

static uint64_t step(uint64_t *previous, uint64_t value)
{
	uint64_t difference = value - *previous;

	*previous = value;
	return zigzag_encode((int64_t)difference);
}

static void launch(struct script *s, const char *name, uint64_t time, uint64_t ticket)
{
	enter(s, name, time);
	record_plain(s->r, RECORD_DEVICE_LAUNCH, FIELDS(step(&s->ticket, ticket)));
	record_leave(s->r, (time + 2) * US);
}

/* `fields` are those of RECORD_DEVICE_WAIT. */
static void synchronise(struct script *s, const char *name, uint64_t from, uint64_t to,
			struct record_fields fields)
{
	enter(s, name, from);
	record_plain(s->r, RECORD_DEVICE_WAIT, fields);
	record_leave(s->r, to * US);
}

static void begin_log(struct script *s)
{
	record_end(s->r, 10000 * US, THREAD_PROCESS_EXITED);
	record_device_log(s->r, 1, 1);
	s->ticket = s->start = 0;
}

static void kernel(struct script *s, const char *symbol, uint64_t from, uint64_t to,
		   uint64_t ticket, uint64_t queue)
{
	uint32_t name = record_name(s->r, 0, PATH_KERNEL, symbol);

	record_plain(s->r, RECORD_DEVICE_WORK,
		     FIELDS(step(&s->start, RECORDING_START + from * US), (to - from) * US, name,
			    step(&s->ticket, ticket), queue));
}

static void analyse(struct imported *in, struct recording *r)
{
	imported_open(in, recording_finish(r), NULL);
	assert_null(analyze(&in->trace, &(struct analysis_options){ .jobs = 1 }));
	assert_null(result_check(&in->result));
}

/* Microseconds at the nodes of that name. `parent` may be NULL. */
static long amount(const struct imported *in, metric_id metric, const char *parent,
		   const char *name)
{
	const struct tree *tree = &in->result.tree;
	struct cell_span cells = result_cells(&in->result, metric);
	double sum = 0;

	vector_each(cell, &cells)
		if (strcmp(node_name(tree, cell->node), name) == 0 &&
		    (!parent ||
		     strcmp(node_name(tree, node_parent(tree, cell->node)), parent) == 0))
			sum += cell->value;
	return __builtin_lround(sum * 1e6);
}

#define A device_queue(MODEL_CUDA, 0, 7)
#define B device_queue(MODEL_CUDA, 0, 8)
#define OTHER_DEVICE device_queue(MODEL_CUDA, 1, 9)

TEST(work_that_is_logged_in_any_order_finds_its_launch)
{
	FIXTURE;
	struct script s = begin_host(r);
	launch(&s, "first", 100, 5);
	record_new_block(r, 150 * US);
	s.ticket = 0;
	launch(&s, "graph", 200, UINT64_C(5) + UINT32_MAX + 1);
	begin_log(&s);
	kernel(&s, "_Z5relaxl", 400, 500, UINT64_C(5) + UINT32_MAX + 1, A);
	kernel(&s, "_Z5relaxl", 300, 390, UINT64_C(5) + UINT32_MAX + 1, A);
	record_new_block(r, 0);
	s.ticket = s.start = 0;
	kernel(&s, "_Z5relaxl", 105, 135, 5, OTHER_DEVICE);
	kernel(&s, "stray", 600, 601, 3, A);
	analyse(&in, r);

	assert_int_equal(amount(&in, METRIC_GPU_TIME, "first", "relax"), 30);
	assert_int_equal(amount(&in, METRIC_GPU_TIME, "graph", "relax"), 190);
	assert_int_equal(amount(&in, METRIC_GPU_TIME, "<unknown launch>", "stray"), 1);
	assert_string_equal(imported_locations(&in), "0.0 0.1:GPU 0 stream 7 0.2:GPU 1 stream 9");
}

TEST(kernels_that_overlap_in_one_queue_keep_their_lengths)
{
	FIXTURE;
	struct script s = begin_host(r);
	launch(&s, "launch", 100, 1);
	begin_log(&s);
	kernel(&s, "outer", 110, 300, 1, A);
	kernel(&s, "inner", 200, 250, 1, A);
	kernel(&s, "after", 280, 400, 1, A);
	analyse(&in, r);

	assert_int_equal(amount(&in, METRIC_GPU_TIME, NULL, "outer"), 190);
	assert_int_equal(amount(&in, METRIC_GPU_TIME, NULL, "inner"), 50);
	assert_int_equal(amount(&in, METRIC_GPU_TIME, NULL, "after"), 120);
}

TEST(a_wait_covers_only_the_work_in_its_scope)
{
	FIXTURE;
	struct script s = begin_host(r);
	launch(&s, "launch", 100, 1);
	launch(&s, "launch", 110, 2);
	launch(&s, "launch", 120, 3);
	enter(&s, "mark", 130);
	record_plain(r, RECORD_DEVICE_MARK, FIELDS(4, 0xe, A));
	record_leave(r, 131 * US);
	launch(&s, "launch", 140, 5);
	synchronise(&s, "event", 200, 1005, FIELDS(6, SCOPE_OF_MARK, 0xe));
	synchronise(&s, "stream", 1010, 1025, FIELDS(7, SCOPE_OF_QUEUE, A));
	synchronise(&s, "device", 2000, 3005,
		    FIELDS(8, SCOPE_OF_DEVICE, device_queue(MODEL_CUDA, 0, 0)));
	synchronise(&s, "needless", 4000, 4100,
		    FIELDS(9, SCOPE_OF_DEVICE, device_queue(MODEL_CUDA, 0, 0)));
	begin_log(&s);
	kernel(&s, "elsewhere", 105, 3004, 1, OTHER_DEVICE);
	kernel(&s, "long", 115, 3000, 2, B);
	kernel(&s, "marked", 125, 1000, 3, A);
	kernel(&s, "unmarked", 1001, 1020, 5, A);
	analyse(&in, r);

	assert_int_equal(amount(&in, METRIC_GPU_WAIT, NULL, "event"), 800);
	assert_int_equal(amount(&in, METRIC_GPU_WAIT, NULL, "stream"), 10);
	assert_int_equal(amount(&in, METRIC_GPU_WAIT, NULL, "device"), 1000);
	assert_int_equal(amount(&in, METRIC_GPU_WAIT, NULL, "needless"), 0);
	assert_int_equal(amount(&in, METRIC_DELAY_GPU, NULL, "marked"), 800);
	assert_int_equal(amount(&in, METRIC_DELAY_GPU, NULL, "unmarked"), 10);
	assert_int_equal(amount(&in, METRIC_DELAY_GPU, NULL, "long"), 1000);
	assert_int_equal(amount(&in, METRIC_DELAY_GPU, NULL, "elsewhere"), 0);
}

TEST(a_wait_is_followed_back_through_the_work_ahead)
{
	FIXTURE;
	struct script s = begin_host(r);
	for (uint64_t ticket = 1; ticket <= 4; ticket++)
		launch(&s, "launch", 100 + 10 * ticket, ticket);
	synchronise(&s, "stream", 200, 1300, FIELDS(5, SCOPE_OF_QUEUE, A));
	begin_log(&s);
	kernel(&s, "producer", 115, 1000, 1, B);
	kernel(&s, "consumer", 1003, 1100, 2, A);
	kernel(&s, "bystander", 1001, 1101, 3, B);
	kernel(&s, "last", 1102, 1290, 4, A);
	analyse(&in, r);

	assert_int_equal(amount(&in, METRIC_GPU_WAIT, NULL, "stream"), 1090);
	assert_int_equal(amount(&in, METRIC_DELAY_GPU, NULL, "producer"), 800);
	assert_int_equal(amount(&in, METRIC_DELAY_GPU, NULL, "consumer"), 100);
	assert_int_equal(amount(&in, METRIC_DELAY_GPU, NULL, "last"), 190);
	assert_int_equal(amount(&in, METRIC_DELAY_GPU, NULL, "bystander"), 0);
	assert_int_equal(amount(&in, METRIC_CRITICAL_PATH, NULL, "producer"), 1000 - 112);
	assert_int_equal(amount(&in, METRIC_CRITICAL_PATH, NULL, "stream"), 10);
}

TEST(a_call_waits_only_once_and_an_mpi_call_not_at_all)
{
	FIXTURE;
	struct script s = begin_host(r);
	launch(&s, "launch", 100, 1);
	enter(&s, "twice", 200);
	record_plain(r, RECORD_DEVICE_WAIT, FIELDS(2, SCOPE_OF_QUEUE, A));
	record_plain(r, RECORD_DEVICE_WAIT, FIELDS(2, SCOPE_OF_DEVICE, A));
	record_leave(r, 1001 * US);
	record_enter(r, 2000 * US, record_name(r, 0, PATH_MPI_CALL, "MPI_Send"));
	record_plain(r, RECORD_DEVICE_LAUNCH, FIELDS(step(&s.ticket, 3)));
	record_plain(r, RECORD_DEVICE_WAIT, FIELDS(3, SCOPE_OF_LAUNCH));
	record_leave(r, 3000 * US);
	begin_log(&s);
	kernel(&s, "solve", 105, 1000, 1, A);
	kernel(&s, "pack", 2500, 2600, 3, A);
	analyse(&in, r);

	assert_int_equal(amount(&in, METRIC_GPU_WAIT, NULL, "twice"), 800);
	assert_int_equal(amount(&in, METRIC_GPU_WAIT, NULL, "MPI_Send"), 0);
	assert_int_equal(amount(&in, METRIC_GPU_TIME, "MPI_Send", "pack"), 100);
}

TEST(a_device_is_idle_only_while_no_queue_has_work_and_none_is_launched)
{
	FIXTURE;
	struct script s = begin_host(r);
	launch(&s, "launch", 100, 1);
	launch(&s, "launch", 110, 2);
	launch(&s, "launch", 120, 3);
	enter(&s, "allocate", 200);
	record_leave(r, 2000 * US);
	launch(&s, "late", 2000, 4);
	begin_log(&s);
	kernel(&s, "short", 105, 300, 1, A);
	kernel(&s, "long", 115, 1000, 2, B);
	kernel(&s, "queued", 1100, 1500, 3, B);
	kernel(&s, "starved", 2002, 2100, 4, A);
	analyse(&in, r);

	assert_int_equal(amount(&in, METRIC_GPU_IDLE, NULL, "allocate"), 500);
	assert_int_equal(amount(&in, METRIC_GPU_IDLE, NULL, "late"), 2);
	assert_int_equal(result_cells(&in.result, METRIC_GPU_IDLE).count, 2);
}

TEST(lost_work_is_reported)
{
	FIXTURE;
	struct script s = begin_host(r);
	begin_log(&s);
	record_plain(r, RECORD_DEVICE_LOSS, FIELDS(40, 0));
	record_plain(r, RECORD_DEVICE_LOSS, FIELDS(2, 3));
	analyse(&in, r);

	assert_warns(&in, "dropped them: 42.");
	assert_warns(&in, "could not time them: 3.");
	assert_string_equal(imported_locations(&in), "0.0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(work_that_is_logged_in_any_order_finds_its_launch),
		cmocka_unit_test(kernels_that_overlap_in_one_queue_keep_their_lengths),
		cmocka_unit_test(a_wait_covers_only_the_work_in_its_scope),
		cmocka_unit_test(a_wait_is_followed_back_through_the_work_ahead),
		cmocka_unit_test(
			a_device_is_idle_only_while_no_queue_has_work_and_none_is_launched),
		cmocka_unit_test(a_call_waits_only_once_and_an_mpi_call_not_at_all),
		cmocka_unit_test(lost_work_is_reported),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
