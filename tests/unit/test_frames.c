#include "check.h"
#include "debug/job/frames.h"

#define LIBRARY(name) NULL, "/usr/lib/x86_64-linux-gnu/" name
#define OWN_FUNCTION(...)                                                  \
	frames_find_own((struct named_frame[]){ __VA_ARGS__ },             \
			COUNT_OF(((struct named_frame[]){ __VA_ARGS__ }))) \
		->function

static void a_wait_is_placed_in_the_users_code_above_any_library(void **state UNUSED)
{
	assert_string_equal(OWN_FUNCTION({ "main", NULL, "/opt/app" },
					 { "solve", NULL, "/opt/app" },
					 { "KSPSolve", LIBRARY("libpetsc.so") },
					 { "PMPI_Send", LIBRARY("libmpi.so.40") }),
			    "solve");
}

static void in_an_installed_program_it_is_placed_at_the_call(void **state UNUSED)
{
	assert_string_equal(OWN_FUNCTION({ "main", NULL, "/usr/bin/lmp" },
					 { "exchange", LIBRARY("liblammps.so.0") },
					 { "PMPI_Send", LIBRARY("libmpi.so.40") }),
			    "exchange");
}

static void a_frame_that_gdb_cannot_name_is_passed_over(void **state UNUSED)
{
	assert_string_equal(OWN_FUNCTION({ "??", NULL, "/" },
					 { "exchange", LIBRARY("liblammps.so.0") },
					 { "??", LIBRARY("liblammps.so.0") },
					 { "PMPI_Send", LIBRARY("libmpi.so.40") }),
			    "exchange");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wait_is_placed_in_the_users_code_above_any_library),
		cmocka_unit_test(in_an_installed_program_it_is_placed_at_the_call),
		cmocka_unit_test(a_frame_that_gdb_cannot_name_is_passed_over),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
