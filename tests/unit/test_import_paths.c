/* Which frames of a recorded path appear in the tree. The code is this test program's own. */
#include <link.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "check.h"
#include "recording.h"

static volatile int sink;

__attribute__((noinline)) static void solve(void)
{
	sink = 1;
}

__attribute__((noinline)) static void mpi_send_(void)
{
	sink = 2;
}

static int note_load_bias(struct dl_phdr_info *program, size_t size UNUSED, void *bias)
{
	*(uintptr_t *)bias = program->dlpi_addr;
	return 1;
}

static uint64_t address_of(void (*function)(void))
{
	uintptr_t bias = 0;

	dl_iterate_phdr(note_load_bias, &bias);
	return (uintptr_t)function - bias;
}

enum module {
	PROGRAM = 1,
	C_LIBRARY,
	BINDINGS,
	RUNTIME
};

static void record_module(struct recording *r, enum module id, const char *path, size_t extra_size)
{
	struct stat status = { 0 };

	stat(path, &status);
	record_bytes(r, RECORD_MODULE,
		     FIELDS(id, 0, status.st_size + extra_size, timespec_ns(status.st_mtim)), path,
		     strlen(path));
}

/* The modules stand in a later thread's stream than the paths that follow. */
static void start(struct recording *r, size_t extra_size)
{
	scoped(free_pointer) char *program = realpath("/proc/self/exe", NULL);

	record_file(r, "a", 1000);
	record_thread(r, 1, 1, 0);
	record_module(r, PROGRAM, program, extra_size);
	record_module(r, C_LIBRARY, "/gone/libc.so.6", 0);
	record_module(r, BINDINGS, "/gone/libmpi_mpifh.so.40", 0);
	record_module(r, RUNTIME, "/gone/libtarry.so", 0);
	record_process(r, 1, 0, "app", FIELDS(100));
}

TEST(a_call_stands_under_its_caller_without_start_up_or_bindings)
{
	FIXTURE;
	start(r, 0);
	uint32_t start_thread = record_code(r, record_code(r, 0, C_LIBRARY, 0x10), C_LIBRARY, 0x20);
	uint32_t caller = record_code(r, record_code(r, start_thread, RUNTIME, 0x30), PROGRAM,
				      address_of(solve));
	uint32_t binding = record_code(r, caller, PROGRAM, address_of(mpi_send_));
	uint32_t library = record_code(r, binding, BINDINGS, 0x40);
	record_enter(r, 10, record_name(r, library, PATH_MPI_CALL, "MPI_Send"));
	record_leave(r, 20);
	record_sample(r, 30, record_name(r, library, PATH_MPI_CALL, "MPI_Recv"), 1);
	record_sample(r, 40, start_thread, 1);
	record_sample(r, 50, record_code(r, caller, C_LIBRARY, 0x50), 1);
	imported_open(&in, recording_finish(r), NULL);

	assert_string_equal(imported_events(&in, 0), "10 enter solve;MPI_Send\n"
						     "20 leave\n"
						     "30 sample solve;mpi_send_;MPI_Recv cpu 1000\n"
						     "40 sample <libc.so.6> cpu 1000\n"
						     "50 sample solve;<libc.so.6> cpu 1000\n");
	assert_int_equal(in.result.facts.missing_binaries, 3);
	assert_warns(&in, "/gone/libc.so.6, /gone/libmpi_mpifh.so.40, /gone/libtarry.so.");
}

TEST(broken_and_guessed_stacks_are_marked_and_counted)
{
	FIXTURE;
	start(r, 0);
	uint32_t broken = record_name(r, 0, PATH_BROKEN_STACK, "<unwind failed>");
	uint32_t guessed = record_name(r, 0, PATH_GUESSED_STACK, "<guessed>");
	record_sample(r, 10, record_code(r, broken, PROGRAM, address_of(solve)), 1);
	record_sample(r, 20,
		      record_code(r, record_code(r, guessed, C_LIBRARY, 0x10), PROGRAM,
				  address_of(solve)),
		      1);
	record_sample(r, 30, record_code(r, 0, PROGRAM, address_of(solve)), 1);
	imported_open(&in, recording_finish(r), NULL);

	assert_string_equal(imported_events(&in, 0), "10 sample <unwind failed>;solve cpu 1000\n"
						     "20 sample <guessed>;solve cpu 1000\n"
						     "30 sample solve cpu 1000\n");
	assert_int_equal(in.result.facts.samples, 3);
	assert_int_equal(in.result.facts.broken_samples, 1);
	assert_int_equal(in.result.facts.guessed_samples, 1);
	assert_warns(&in, "no MPI call was recorded");
}

TEST(a_binary_that_is_not_the_one_that_ran_names_nothing)
{
	FIXTURE;
	start(r, 1);
	record_sample(r, 10, record_code(r, 0, PROGRAM, address_of(solve)), 1);
	imported_open(&in, recording_finish(r), NULL);

	assert_string_equal(imported_events(&in, 0), "10 sample <test_import_paths> cpu 1000\n");
	assert_warns(&in, "test_import_paths was rebuilt after the run");
}

TEST(instructions_of_hot_code_carry_its_cpu_time)
{
	FIXTURE;
	start(r, 0);
	record_sample(r, 10, record_code(r, 0, PROGRAM, address_of(solve)), 500000);
	record_sample(r, 20, record_code(r, 0, PROGRAM, address_of(mpi_send_)), 1000);
	imported_open(&in, recording_finish(r), NULL);

	const struct tree *tree = &in.result.tree;
	assert_true(in.result.instructions.count >= 2);
	vector_each(instruction, &in.result.instructions) {
		assert_string_equal(tree_text(tree, tree->frames.items[instruction->function].name),
				    "solve");
		assert_true(instruction->cpu_seconds ==
			    (instruction->offset == address_of(solve) ? 0.5 : 0));
	}
}

TEST(a_binary_that_cannot_be_read_is_not_called_rebuilt)
{
	FIXTURE;
	record_file(r, "a", 1000);
	record_process(r, 1, 0, "app", FIELDS(100));
	record_module(r, PROGRAM, r->directory, 0);
	record_sample(r, 10, record_code(r, 0, PROGRAM, 16), 1);
	imported_open(&in, recording_finish(r), NULL);

	assert_warns(&in, "Binaries cannot be used, so their code has no names: cannot read");
}

TEST(an_event_at_a_path_that_is_no_place_has_lost_its_call_path)
{
	for (enum path_role role = PATH_REGION_EXIT; role <= PATH_METRIC; role++) {
		FIXTURE;
		record_file(r, "a", 1000);
		record_process(r, 1, 0, "app", FIELDS(100));
		record_sample(r, 10, record_name(r, 0, role, ""), 1);
		imported_open(&in, recording_finish(r), NULL);

		assert_non_null(strstr(imported_events(&in, 0), "<call path lost>"));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_call_stands_under_its_caller_without_start_up_or_bindings),
		cmocka_unit_test(broken_and_guessed_stacks_are_marked_and_counted),
		cmocka_unit_test(a_binary_that_is_not_the_one_that_ran_names_nothing),
		cmocka_unit_test(instructions_of_hot_code_carry_its_cpu_time),
		cmocka_unit_test(a_binary_that_cannot_be_read_is_not_called_rebuilt),
		cmocka_unit_test(an_event_at_a_path_that_is_no_place_has_lost_its_call_path),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
