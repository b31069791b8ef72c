#include "model/counters.h"

#include <math.h>
#include <string.h>

#include "base/amounts.h"
#include "base/text_buffer.h"

metric_id result_counter(struct result *result, const char *name, const char *meaning)
{
	scoped(free_pointer) char *other = text_format("counter:%s", name);
	string_id id = tree_string(&result->tree, name);

	for (metric_id metric = 0; metric < result->metrics.count; metric++)
		if (result->metrics.items[metric].id == id)
			return metric < BUILTIN_METRIC_COUNT
				       ? result_counter(result, other, meaning)
				       : metric;
	string_id words =
		tree_string(&result->tree, meaning && *meaning ? meaning : "Events counted.");
	vector_push(&result->metrics, (struct metric){ id, id, words, METRIC_NONE, UNIT_COUNT });
	return result->metrics.count - 1;
}

void result_define(struct result *result, const char *id, const char *text, const char *meaning)
{
	struct stored_formula formula = { tree_string(&result->tree, id) };

	formula.text = tree_string(&result->tree, text);
	formula.meaning = tree_string(&result->tree, meaning);
	vector_each(earlier, &result->formulas)
		if (strcasecmp(tree_text(&result->tree, earlier->id), id) == 0) {
			*earlier = formula;
			return;
		}
	vector_push(&result->formulas, formula);
}

bool result_only_counts(const struct result *result)
{
	vector_each(frame, &result->tree.frames)
		if (frame->kind != FRAME_ROOT && frame->kind != FRAME_MARKER)
			return false;
	return result->coverage.count && !result->facts.samples;
}

coverage_list counters_covered(const struct result *result, const struct selection *selection)
{
	struct sum {
		double seconds, covered_seconds, readings;
		size_t rows, uncounted;
	};
	scoped(free_pointer) struct sum *sums = allocate(result->metrics.count, sizeof *sums);
	coverage_list list = { 0 };

	vector_each(row, &result->coverage) {
		if (!selection_has_location(selection, row->location))
			continue;
		sums[row->metric].rows++;
		sums[row->metric].readings += row->readings;
		sums[row->metric].uncounted += row->share <= 0;
		sums[row->metric].seconds += row->seconds;
		sums[row->metric].covered_seconds += row->share * row->seconds;
	}
	for (metric_id metric = 0; metric < result->metrics.count; metric++) {
		const struct sum *sum = &sums[metric];
		bool counted = sum->uncounted < sum->rows;
		double share = sum->seconds > 0 ? sum->covered_seconds / sum->seconds : counted;
		if (sum->rows)
			vector_push(&list, (struct counter_coverage){ metric, share, sum->uncounted,
								      counted, sum->readings });
	}
	return list;
}

bool counter_is_unknown(const struct result *result, metric_id metric)
{
	bool was_asked_for = false;

	vector_each(row, &result->coverage) {
		if (row->metric == metric && row->share > 0)
			return false;
		was_asked_for |= row->metric == metric;
	}
	return was_asked_for;
}

static int compare_coverage(const void *left, const void *right)
{
	const struct coverage *a = left, *b = right;
	return COMPARE(map_pair(a->metric, a->location), map_pair(b->metric, b->location));
}

void coverage_combine(struct result *result)
{
	size_t kept = 0;

	vector_sort(&result->coverage, compare_coverage);
	vector_each(row, &result->coverage) {
		struct coverage *sum = &result->coverage.items[kept - !!kept];
		if (!kept || compare_coverage(sum, row)) {
			result->coverage.items[kept++] = *row;
			continue;
		}
		double seconds = sum->seconds + row->seconds;
		sum->share =
			seconds > 0 && sum->share != row->share
				? (sum->share * sum->seconds + row->share * row->seconds) / seconds
				: MAX(sum->share, row->share);
		sum->seconds = seconds;
		sum->readings += row->readings;
	}
	result->coverage.count = kept;
}

double *counted_by_location(const struct result *result, struct quantity quantity,
			    const struct selection *selection)
{
	double *sums = quantity_by_location(result, quantity, selection);

	vector_each(row, &result->coverage)
		if (row->metric == quantity.metric && row->share <= 0 && sums[row->location] == 0)
			sums[row->location] = NAN;
	return sums;
}

void result_warn_of_coverage(struct result *result)
{
	scoped(vector_release) coverage_list list =
		counters_covered(result, &(struct selection){ 0 });
	scoped(vector_release) text_buffer scaled = { 0 }, missing = { 0 };

	vector_each(counter, &list) {
		const char *name =
			tree_text(&result->tree, result->metrics.items[counter->metric].id);
		if (counter->counted && counter->share < 1)
			buffer_add_format(&scaled, "%s%s %s", scaled.count ? ", " : "", name,
					  percent_text(counter->share).text);
		if (counter->uncounted)
			buffer_add_format(&missing, "%s%s", missing.count ? ", " : "", name);
		if (counter->uncounted && counter->counted)
			buffer_add_format(&missing, " in %zu thread%s", counter->uncounted,
					  counter->uncounted == 1 ? "" : "s");
	}
	if (scaled.count)
		result_warn(result,
			    "Counters took turns, and are scaled up from this part of the "
			    "time: %s.",
			    buffer_text(&scaled));
	if (missing.count)
		result_warn(result, "Not counted, which is not the same as 0: %s.",
			    buffer_text(&missing));
}
