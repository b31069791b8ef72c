/* Formulas, the forms of an event's name, and the scaling of counts. */
#include <math.h>

#include "check.h"
#include "host/generic.h"
#include "host/plan.h"

static const char *operands[] = { "cycles:u", "instructions", "page-faults", "a", "b" };
static const double values[] = { 200, 300, 8, 5, 0 };

static struct error *evaluate(const char *text, double *value)
{
	scoped(definitions_given_release) struct definitions_given given = { 0 };
	scoped(formulas_release) formula_list formulas = { 0 };
	scoped(free_pointer) char *assignment = text_format("x=%s", text);

	TRY(definitions_add(&given, assignment, NULL));
	TRY(formulas_bind(&formulas, given.list.items, 1,
			  &(name_list){ operands, COUNT_OF(operands) }));
	*value = formula_value(formulas.items, values);
	return NULL;
}

TEST(formulas_follow_the_rules_of_arithmetic)
{
	static const struct {
		const char *text;
		double value;
	} cases[] = {
		{ "a - 2 - 1", 2 },
		{ "a / 2 / 5", 0.5 },
		{ "1 + a * 2", 11 },
		{ "-(a + 1) * --2", -12 },
		{ "abs(b - a)", 5 },
		{ "page-faults-1", 7 },
		{ "{page-faults} - A", 3 },
		{ "1e1*a+.5", 50.5 },
		{ "ipc * 2", 3 },
		{ "papi_tot_ins / PAPI_TOT_CYC", 1.5 },
		{ "faults * line_size", 512 },
	};
	double value = 0;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_succeeds(evaluate(cases[i].text, &value));
		assert_true(value == cases[i].value);
	}
	assert_succeeds(evaluate("1 / (a / b)", &value));
	assert_true(isnan(value));
}

TEST(a_bad_formula_is_refused_with_its_fault)
{
	double value;

	assert_fails_with(evaluate("a +", &value), "missing at the end");
	assert_fails_with(evaluate("(a", &value), "')'");
	assert_fails_with(evaluate("a b", &value), "before 'b'");
	assert_fails_with(evaluate("x + 1", &value), "refers to itself");
	assert_fails_with(evaluate("instructons", &value), "did you mean instructions");
	assert_fails_with(evaluate("cycles:k", &value), "unknown metric");
}

TEST(a_list_of_events_splits_into_names_modifiers_and_periods)
{
	scoped(counters_release) counter_list list = { 0 };

	assert_succeeds(counters_add(&list,
				     "{cycles:u:pp@f300,cpu/event=1,umask=2/k},mem:0x10/"
				     "8:w@1e3,L2_RQSTS:ANY_P,CYCLES:U:PP",
				     false));
	assert_int_equal(list.count, 4);
	assert_string_equal(list.items[0].name, "cycles:u:pp");
	assert_string_equal(list.items[0].base, "cycles");
	assert_true(list.items[0].in_user && list.items[0].precision == 2 &&
		    list.items[0].frequency_hz == 300);
	assert_string_equal(list.items[1].base, "cpu/event=1,umask=2/");
	assert_true(list.items[1].in_kernel && list.items[1].precision == PRECISION_HIGHEST);
	assert_string_equal(list.items[2].base, "mem:0x10/8:w");
	assert_int_equal(list.items[2].period, 1000);
	assert_string_equal(list.items[3].base, "L2_RQSTS:ANY_P");
}

TEST(generic_names_have_the_kernels_codes)
{
	struct perf_event_attr event;

	assert_true(generic_find("LLC-store-misses", &event));
	assert_true(event.type == PERF_TYPE_HW_CACHE && event.config == 0x10102);
	assert_true(generic_find("perf::perf_count_hw_branch_misses", &event));
	assert_true(event.type == PERF_TYPE_HARDWARE && event.config == 5);
	assert_false(generic_find("cycle", &event));
}

TEST(types_of_core_add_up_and_only_the_missing_time_is_scaled)
{
	const struct counter_term terms[] = { { .factor = 1 },
					      { .factor = 1, .joins = true },
					      { .factor = -2 } };
	struct counter_reading readings[] = { { 300, 100, 30 }, { 500, 100, 50 }, { 10, 100, 25 } };
	struct counter_value value = counter_evaluate(terms, readings, 3);

	assert_true(value.count == (300 + 500) / 0.8 - 2 * 10 / 0.25 && value.coverage == 0.25);
	readings[2] = (struct counter_reading){ 0, 100, 0 };
	assert_true(counter_evaluate(terms, readings, 3).coverage == 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(formulas_follow_the_rules_of_arithmetic),
		cmocka_unit_test(a_bad_formula_is_refused_with_its_fault),
		cmocka_unit_test(a_list_of_events_splits_into_names_modifiers_and_periods),
		cmocka_unit_test(generic_names_have_the_kernels_codes),
		cmocka_unit_test(types_of_core_add_up_and_only_the_missing_time_is_scaled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
