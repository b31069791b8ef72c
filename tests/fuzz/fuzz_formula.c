/* Whatever is typed as formulas or as events, taking it apart is safe. */
#include <string.h>

#include "host/kernel_events.h"
#include "host/plan.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const char *names[] = { "cycles", "instructions", "msr/tsc/" };
	scoped(free_pointer) char *text = memcpy(allocate(size + 1, 1), bytes, size);
	scoped(plan_release) struct counter_plan plan = { 0 };
	scoped(formulas_release) formula_list formulas = { 0 };

	error_free(plan_add_events(&plan, text));
	vector_each(counter, &plan.counters)
		error_free(kernel_event_resolve(counter, counter->base, 1));
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		error_free(definitions_add(&plan.formulas, line, NULL));
	error_free(formulas_bind(&formulas, plan.formulas.list.items, plan.formulas.list.count,
				 &(name_list){ names, COUNT_OF(names) }));
	vector_each(formula, &formulas)
		formula_value(formula, (double[]){ 1, 2, 0 });
	return 0;
}
