#include <string.h>

#include "check.h"
#include "filter/filter.h"

#define REGIONS(rules) "SCOREP_REGION_NAMES_BEGIN " rules " SCOREP_REGION_NAMES_END"

static struct filter_fault fault;

static struct filter parse(const char *text)
{
	static uint8_t room[1024];
	struct filter filter = { 0 };

	filter_parse(&filter, room, text, strlen(text), &fault);
	return filter;
}

static bool excludes(const char *text, const char *name, const char *symbol)
{
	struct filter filter = parse(text);

	assert_null(fault.reason);
	return filter_excludes(filter, (struct filter_subject){ "/src/a.c", name, symbol });
}

TEST(the_last_match_decides)
{
	assert_true(excludes(REGIONS("EXCLUDE * INCLUDE f* EXCLUDE f[a-c]?"), "fab", NULL));
	assert_false(excludes(REGIONS("EXCLUDE * INCLUDE f* EXCLUDE f[!a]?"), "fab", NULL));
	assert_false(excludes(REGIONS("EXCLUDE f") " " REGIONS("INCLUDE f"), "f", NULL));
	assert_false(excludes("", "f", NULL));
}

TEST(mangled_lasts_until_the_next_verb)
{
	assert_true(excludes(REGIONS("EXCLUDE MANGLED x _Z1fv"), "f()", "_Z1fv"));
	assert_false(excludes(REGIONS("EXCLUDE MANGLED x EXCLUDE _Z1fv"), "f()", "_Z1fv"));
	assert_true(excludes(REGIONS("EXCLUDE MANGLED x DEMANGLED f()"), "f()", "_Z1fv"));
	assert_true(excludes(REGIONS("EXCLUDE MANGLED step"), "step", NULL));
}

TEST(comments_and_backslashes)
{
	assert_true(excludes(REGIONS("EXCLUDE f#g\n"), "f", NULL));
	assert_true(excludes(REGIONS("EXCLUDE a\\ b\\#c"), "a b#c", NULL));
	assert_true(excludes("SCOREP_REGION_NAMES_BEGIN EXCLUDE f", "f", NULL));
}

TEST(files_match_by_their_whole_path)
{
	assert_false(excludes("SCOREP_FILE_NAMES_BEGIN EXCLUDE a.c", "f", NULL));
	assert_true(excludes("SCOREP_FILE_NAMES_BEGIN EXCLUDE *a.c", "f", NULL));
}

TEST(fortran_procedures_go_by_any_of_their_names)
{
	assert_true(excludes(REGIONS("EXCLUDE add_"), "add", "add_"));
	assert_true(excludes(REGIONS("EXCLUDE add"), "grid::add", "__grid_MOD_add"));
}

TEST(a_symbol_alone_never_overrules_a_demangled_name)
{
	assert_false(
		filter_excludes_symbol(parse(REGIONS("EXCLUDE MANGLED * INCLUDE f()")), "_Z1fv"));
	assert_true(filter_excludes_symbol(parse(REGIONS("EXCLUDE * INCLUDE f")), "g"));
}

TEST(a_misplaced_word_is_found_with_its_line)
{
	static const char *const texts[] = {
		"\nEXCLUDE f",
		"SCOREP_REGION_NAMES_BEGIN\nf",
		"SCOREP_REGION_NAMES_BEGIN\nexclude f",
		"SCOREP_REGION_NAMES_BEGIN\r\nSCOREP_FILE_NAMES_BEGIN",
		"SCOREP_REGION_NAMES_BEGIN\nSCOREP_FILE_NAMES_END",
		"SCOREP_FILE_NAMES_BEGIN EXCLUDE\nMANGLED",
		"SCOREP_FILE_NAMES_BEGIN EXCLUDE\nf\\\r\ng",
	};

	for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
		parse(texts[i]);
		assert_non_null(fault.reason);
		assert_int_equal(fault.line, 2);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_last_match_decides),
		cmocka_unit_test(mangled_lasts_until_the_next_verb),
		cmocka_unit_test(comments_and_backslashes),
		cmocka_unit_test(files_match_by_their_whole_path),
		cmocka_unit_test(fortran_procedures_go_by_any_of_their_names),
		cmocka_unit_test(a_symbol_alone_never_overrules_a_demangled_name),
		cmocka_unit_test(a_misplaced_word_is_found_with_its_line),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
