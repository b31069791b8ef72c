#include "format/counter_records.h"

#include <math.h>
#include <string.h>

#define FACTOR_LIMIT 1e30

/* With room for two further strings that a damaged record lacks. */
static char *copy_blob(const uint8_t *blob, size_t size)
{
	return memcpy(allocate(size + 3, 1), blob, size);
}

static void take_term(struct recorded_counters *counters, const uint64_t *field,
		      const uint8_t *name, size_t size)
{
	struct counter_term term = { .joins = field[2] && !size };

	memcpy(&term.factor, &field[1], sizeof term.factor);
	if (field[0] != counters->terms.count || field[0] >= TERM_LIMIT ||
	    !(fabs(term.factor) < FACTOR_LIMIT) || (!size && !counters->list.count))
		return;
	if (size)
		vector_push(&counters->list,
			    (struct recorded_counter){ copy_blob(name, size), field[0] });
	vector_push(&counters->terms, term);
	counters->list.items[counters->list.count - 1].term_count++;
}

void recorded_counters_take(struct recorded_counters *counters, enum record_kind kind,
			    const uint64_t *field, const uint8_t *blob, size_t blob_size)
{
	if (kind == RECORD_COUNTER) {
		take_term(counters, field, blob, blob_size);
	} else if (kind == RECORD_FORMULA && blob_size) {
		char *id = copy_blob(blob, blob_size);
		const char *text = strchr(id, '\0') + 1;
		vector_push(&counters->formulas,
			    (struct recorded_formula){ id, text, strchr(text, '\0') + 1 });
	}
}

void recorded_counters_release(struct recorded_counters *counters)
{
	vector_each(counter, &counters->list)
		free(counter->name);
	vector_each(formula, &counters->formulas)
		free(formula->id);
	vector_release(&counters->terms);
	vector_release(&counters->list);
	vector_release(&counters->formulas);
}
