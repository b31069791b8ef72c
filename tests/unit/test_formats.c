#include <jansson.h>

#include "check.h"
#include "model/short_name.h"
#include "report/formats/text/text.h"
#include "sketch.h"

static const char *const hostile_names[] = {
	"tab\there",
	"new\nline",
	"semi;colon",
	"\033[2Jclear",
	"bad\xff\xc3",
	"\xc2\x9b"
	"csi",
	"=cmd()",
	"@sum",
	"quo\"te,comma",
	"\u2028break",
	"\u65e5\u672c\u8a9e\u65e5\u672c\u8a9e\u65e5\u672c\u8a9e\u65e5\u672c\u8a9e\u65e5\u672c\u8a9e"
	"\u65e5\u672c\u8a9e\u65e5\u672c\u8a9e",
	"std::vector<std::pair<int, double>, std::allocator<std::pair<int, double> > "
	">::_M_realloc_insert_with_a_very_long_name(int)",
};

static void sketch_hostile(struct result *result)
{
	sketch_imbalanced(result);
	for (size_t i = 0; i < COUNT_OF(hostile_names); i++) {
		scoped(free_pointer) char *call = text_format("%s/MPI_Recv", hostile_names[i]);
		sketch_add(result, METRIC_CPU_TIME, 0, hostile_names[i], 1);
		sketch_add(result, METRIC_TIME, 0, hostile_names[i], 1);
		sketch_wait(result, METRIC_LATE_SENDER, 1, 0, call, 1);
		sketch_blame(result, METRIC_LATE_SENDER, call, 0, hostile_names[i], 1);
	}
	result->facts.command = tree_string(&result->tree, hostile_names[3]);
}

static size_t count_lines(const char *text)
{
	size_t lines = 0;

	for (; *text; text++)
		lines += *text == '\n';
	return lines;
}

static void assert_fits_and_is_harmless(char *text, size_t width)
{
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		scoped(vector_release) text_buffer printable = { 0 };
		buffer_add_printable(&printable, line);
		assert_string_equal(buffer_text(&printable), line);
		if (printable_width(line, strlen(line)) > width)
			fail_msg("wider than %zu: '%s'", width, line);
	}
}

TEST(every_view_fits_any_screen_whatever_the_names)
{
	static const unsigned widths[] = { 40, 41, 57, 80, 200 };
	scoped(result_release) struct result result;

	sketch_hostile(&result);
	result_warn(&result, "%s and %s", hostile_names[3], hostile_names[11]);
	for (size_t view = 0; view_name(view); view++) {
		for (size_t i = 0; i < COUNT_OF(widths); i++) {
			scoped(free_pointer) char *text =
				REPORT(&result, view_name(view),
				       .screen = { widths[i], .unicode = i % 2 });
			assert_contains(text, "2,500 samples");
			assert_fits_and_is_harmless(text, widths[i]);
		}
	}
}

TEST(the_summary_takes_one_screen)
{
	scoped(result_release) struct result result;

	sketch_hostile(&result);
	scoped(free_pointer) char *text = REPORT(&result, "summary");
	assert_in_range(count_lines(text), 15, 24);
}

TEST(names_cannot_break_tsv_or_folded)
{
	scoped(result_release) struct result result;

	sketch_hostile(&result);
	scoped(free_pointer) char *folded = REPORT(&result, .format = "folded");
	assert_contains(folded, "\ntab?here 1000000\nnew?line 1000000\nsemi:colon 1000000\n"
				"?[2Jclear 1000000\nbad?? 1000000\n?csi 1000000\n");

	scoped(free_pointer) char *tsv = REPORT(&result, .format = "tsv");
	for (char *rest = tsv, *line; (line = strsep(&rest, "\n")) && *line;) {
		size_t fields = 0;
		while (strsep(&line, "\t"))
			fields++;
		assert_int_equal(fields, 5);
	}
}

TEST(numbers_for_scripts_keep_twelve_digits)
{
	unsigned seed = 1;

	for (int exponent = -14; exponent < 25; exponent++) {
		scoped(result_release) struct result result;
		double value = (1 + 9.0 * rand_r(&seed) / RAND_MAX) * pow(10, exponent);
		sketch_init(&result, 1, 1, 1);
		sketch_add(&result, METRIC_TIME, 0, "main", exponent % 5 ? value : -value);
		scoped(free_pointer) char *tsv = REPORT(&result, .format = "tsv");
		assert_true(fabs(strtod(strrchr(tsv, '\t'), NULL) / result.cells.items->value - 1) <
			    1e-11);
	}
}

TEST(no_csv_cell_is_a_formula)
{
	scoped(result_release) struct result result;

	sketch_hostile(&result);
	scoped(free_pointer) char *csv = REPORT(&result, .format = "csv");
	assert_contains(csv, "\ntime,\"'=cmd()\",0,0,1\n");
	assert_contains(csv, "\ntime,\"'@sum\",0,0,1\n");
	assert_contains(csv, "\ntime,\"quo\"\"te,comma\",0,0,1\n");
}

TEST(every_view_is_valid_json_with_the_facts_of_the_run)
{
	scoped(result_release) struct result result;

	sketch_hostile(&result);
	for (size_t view = 0; view_name(view); view++) {
		scoped(free_pointer) char *text = REPORT(&result, view_name(view), "json");
		json_auto_t *object = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
		int samples = 0;
		assert_int_equal(json_unpack(object, "{s:{s:i}}", "run", "samples", &samples), 0);
		assert_int_equal(samples, 2500);
	}
}

TEST(colour_is_only_for_a_screen_that_wants_it)
{
	scoped(result_release) struct result result;

	sketch_imbalanced(&result);
	scoped(free_pointer) char *plain = REPORT(&result, "flat");
	scoped(free_pointer) char *coloured = REPORT(&result, "flat", .screen.colour = true);
	assert_lacks(plain, "\033");
	assert_contains(coloured, "\033[1mFlat: time\033[m");
}

TEST(a_report_states_its_trust_and_a_crash_comes_first)
{
	scoped(result_release) struct result result;

	sketch_imbalanced(&result);
	result.facts.lost_samples = 12;
	result.facts.fatal_signal = 11;
	result.facts.failed_rank = 1;
	result_warn(&result, "Rank 7 left no data.");

	scoped(free_pointer) char *text = REPORT(&result, "ranks", .screen.width = 200);
	assert_ptr_equal(strstr(text, "Rank 1 was killed by signal 11"), text);
	assert_contains(text,
			"2,500 samples, 99.8 % with whole stacks, 12 lost; overhead about 0.4 %.");
	assert_contains(text, "off by 2.0 points");
	assert_contains(text, "Warning: Rank 7 left no data.");
}

TEST(guides_show_the_shape_of_a_tree)
{
	scoped(result_release) struct result result;

	sketch_init(&result, 1, 1, 6);
	sketch_add(&result, METRIC_TIME, 0, "main/a/b", 3);
	sketch_add(&result, METRIC_TIME, 0, "main/a/c", 2);
	sketch_add(&result, METRIC_TIME, 0, "main/d/e", 1);

	scoped(free_pointer) char *text = REPORT(&result, "top-down");
	assert_contains(text, "100.0 %  6.00 s       -  main\n"
			      " 83.3 %  5.00 s       -  + a\n"
			      " 50.0 %  3.00 s  3.00 s  | + b\n"
			      " 33.3 %  2.00 s  2.00 s  | ` c\n"
			      " 16.7 %  1.00 s       -  ` d\n"
			      " 16.7 %  1.00 s  1.00 s    ` e\n");
}

TEST(cxx_names_keep_what_tells_them_apart)
{
	static const char *const cases[][2] = {
		{ "ns::Pair::compute(int, int)", "Pair::compute" },
		{ "void a::b::f<int, g(int)>(std::vector<int> const&) const", "b::f<>" },
		{ "(anonymous namespace)::helper(int) [clone .cold]", "helper" },
		{ "a::B::operator()(int) const", "B::operator()" },
		{ "std::ostream& ns::operator<< <char>(std::ostream&, char)", "ns::operator<< <>" },
		{ "a::B<int>::operator->() const", "B<>::operator->" },
		{ "a::B::operator unsigned long() const", "B::operator unsigned long" },
		{ "ns::f(int)::{lambda(a::b)#1}::operator()(a::b) const",
		  "{lambda(a::b)#1}::operator()" },
		{ "x::name[abi:cxx11](int)", "x::name" },
		{ "int main(int, char**)", "main" },
		{ "loop at a.cpp:3", "loop at a.cpp:3" },
		{ "<unwind failed: no rule (x)>", "<unwind failed: no rule (x)>" },
		{ "!$omp parallel @a.f90:7", "!$omp parallel @a.f90:7" },
		{ "phase (second)", "phase (second)" },
		{ "in <libm.so.6+0x10>", "in <libm.so.6+0x10>" },
		{ "broken<(", "broken<(" },
		{ "java.util.HashMap$Node.<init>(int, Object[])", "HashMap$Node.<init>" },
		{ "main._omp_fn.0", "main._omp_fn.0" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		scoped(free_pointer) char *name = short_name(cases[i][0], BREVITY_TWO_SCOPES);
		assert_string_equal(name, cases[i][1]);
	}
}

TEST(shortening_any_text_fits_the_width)
{
	static const char *const pieces[] = { "<",	  ">",	    "(",     ")",      "::", " ",
					      "operator", "a",	    "[abi:", "]",      "{",  "}",
					      "-",	  "\u65e5", "\xff",  "e\u0301" };
	scoped(vector_release) text_buffer name = { 0 }, cell = { 0 };
	scoped(name_families_release) struct name_families families = { 0 };
	unsigned seed = 1;

	for (size_t round = 0; round < 20000; round++) {
		size_t width = rand_r(&seed) % 12;
		name.count = 0;
		for (int length = rand_r(&seed) % 14; length; length--)
			buffer_add_text(&name, pieces[rand_r(&seed) % COUNT_OF(pieces)]);
		name_families_add(&families, buffer_text(&name));
		free(name_families_shorten(&families, buffer_text(&name), width));
		fit_name(&cell, buffer_text(&name), width);
		assert_fits_and_is_harmless(buffer_text(&cell), width);
	}
}

TEST(instances_of_a_template_keep_what_differs)
{
	static const char *const names[] = {
		"app::sim::smooth<std::vector<int, std::allocator<int> >, float, 3>",
		"app::sim::smooth<std::vector<int, std::allocator<int> >, double, 3>",
		"app::sim::smooth<std::map<int, int>, float, 3>",
		"app::Grid<1>::fill<int>",
		"app::Grid<2>::fill<int>",
		"app::sim::alone<int>",
	};
	static const struct {
		size_t name, width;
		const char *text;
	} cases[] = {
		{ 0, 45, "app::sim::smooth<...vector...float...>" },
		{ 1, 45, "app::sim::smooth<...vector...double...>" },
		{ 1, 32, "smooth<...vector...double...>" },
		{ 1, 21, "smooth<...double...>" },
		{ 2, 45, "app::sim::smooth<...map...>" },
		{ 3, 30, "app::Grid<1>::fill<int>" },
		{ 4, 21, "app::Grid<2>::fill<>" },
		{ 5, 30, "sim::alone<>" },
	};
	scoped(name_families_release) struct name_families families = { 0 };

	for (size_t i = 0; i < 2 * COUNT_OF(names); i++)
		name_families_add(&families, names[i / 2]);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		scoped(free_pointer) char *text =
			name_families_shorten(&families, names[cases[i].name], cases[i].width);
		assert_string_equal(text, cases[i].text);
	}
}

TEST(rows_of_a_narrow_table_stay_apart)
{
	scoped(result_release) struct result result;

	sketch_hostile(&result);
	sketch_add(&result, METRIC_TIME, 0,
		   "sim::smooth<std::vector<int, std::allocator<int> >, float>", 9);
	sketch_add(&result, METRIC_TIME, 0,
		   "sim::smooth<std::vector<int, std::allocator<int> >, double>", 8);
	scoped(free_pointer) char *text = REPORT(&result, "flat", .screen = { 60 });
	assert_contains(text, "smooth<...float>");
	assert_contains(text, "smooth<...double>");
}

TEST(amounts_have_three_digits_and_never_round_to_all_or_nothing)
{
	assert_string_equal(seconds_text(0.9996).text, "1.00 s");
	assert_string_equal(seconds_text(0.0123).text, "12.3 ms");
	assert_string_equal(seconds_text(86400).text, "86400 s");
	assert_string_equal(bytes_text(58170528).text, "58.2 MB");
	assert_string_equal(bytes_text(8).text, "8 B");
	assert_string_equal(count_text(1038).text, "1,038");
	assert_string_equal(count_text(2e7).text, "20.0 M");
	assert_string_equal(percent_text(0.99999).text, "99.9 %");
	assert_string_equal(percent_text(1).text, "100 %");
	assert_string_equal(percent_text(1e-6).text, "<0.1 %");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_view_fits_any_screen_whatever_the_names),
		cmocka_unit_test(the_summary_takes_one_screen),
		cmocka_unit_test(names_cannot_break_tsv_or_folded),
		cmocka_unit_test(numbers_for_scripts_keep_twelve_digits),
		cmocka_unit_test(no_csv_cell_is_a_formula),
		cmocka_unit_test(every_view_is_valid_json_with_the_facts_of_the_run),
		cmocka_unit_test(colour_is_only_for_a_screen_that_wants_it),
		cmocka_unit_test(a_report_states_its_trust_and_a_crash_comes_first),
		cmocka_unit_test(guides_show_the_shape_of_a_tree),
		cmocka_unit_test(cxx_names_keep_what_tells_them_apart),
		cmocka_unit_test(shortening_any_text_fits_the_width),
		cmocka_unit_test(instances_of_a_template_keep_what_differs),
		cmocka_unit_test(rows_of_a_narrow_table_stay_apart),
		cmocka_unit_test(amounts_have_three_digits_and_never_round_to_all_or_nothing),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
