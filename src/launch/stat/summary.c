#include "launch/stat/summary.h"

#include <math.h>
#include <string.h>

#include "base/amounts.h"
#include "base/printable.h"
#include "host/generic.h"
#include "launch/stat/totals.h"

enum {
	VALUE_WIDTH = 18,
	NAME_WIDTH = 24,
	COLUMN_WIDTH = 14,
	FITTING_ROWS = 16,
	FITTING_COLUMNS = 5,
};

/* The operands of formulas that follow the counters. */
static const char *const times[] = { "cpu_time", "wall_time", "time" };

static const char *const levels[][2] = {
	[PER_RANK] = { "rank", "ranks" },
	[PER_PROCESS] = { "process", "processes" },
	[PER_THREAD] = { "thread", "threads" },
};

struct summary {
	struct totals totals;
	size_t runs;
	formula_list formulas;
	text_buffer text;
};

static void summary_release(struct summary *summary)
{
	totals_release(&summary->totals);
	formulas_release(&summary->formulas);
	vector_release(&summary->text);
}

/* By counter, NAN for one that was not counted, and then `times`. The caller frees them. */
static double *operands_of(const struct summary *summary, const struct part *part)
{
	size_t count = summary->totals.counters.count;
	double *values = allocate(count + COUNT_OF(times), sizeof *values);

	for (size_t i = 0; i < count; i++)
		values[i] = i < part->sums.count && part->sums.items[i].counted
				    ? part->sums.items[i].count
				    : NAN;
	values[count] = part->cpu_seconds / (double)summary->runs;
	values[count + 1] = part->longest_seconds;
	values[count + 2] = part->thread_seconds / (double)summary->runs;
	return values;
}

static struct amount count_or_not(double count)
{
	return isnan(count) ? (struct amount){ "not counted" } : exact_count_text(count);
}

static void add_line(text_buffer *text, struct amount value, const char *name, const char *remark)
{
	buffer_add_format(text, "%*s  %-*s", VALUE_WIDTH, value.text, *remark ? NAME_WIDTH : 0,
			  name);
	buffer_add_text(text, *remark ? "  " : "");
	buffer_add_printable(text, remark);
	buffer_add_text(text, "\n");
}

static void add_counter(struct summary *summary, size_t index, double count)
{
	const struct part *whole = &summary->totals.whole;
	const struct count_sum *sum = isnan(count) ? NULL : &whole->sums.items[index];
	const char *name = summary->totals.counters.items[index];
	scoped(vector_release) text_buffer remark = { 0 };

	if (sum &&
	    (generic_same_event(name, "task-clock") || generic_same_event(name, "cpu-clock")))
		buffer_add_format(&remark, "ns, or %s", seconds_text(count / NS_PER_SECOND).text);
	if (sum && sum->covered_seconds < sum->seconds)
		buffer_add_format(&remark, "%sscaled up from %s of the time",
				  remark.count ? "; " : "",
				  percent_text(sum->covered_seconds / sum->seconds).text);
	add_line(&summary->text, count_or_not(count), name, buffer_text(&remark));
}

static void add_whole(struct summary *summary)
{
	scoped(free_pointer) double *values = operands_of(summary, &summary->totals.whole);
	size_t count = summary->totals.counters.count;

	values[count + 1] = summary->totals.wall_seconds;
	for (size_t i = 0; i < count; i++)
		add_counter(summary, i, values[i]);
	buffer_add_text(&summary->text, summary->formulas.count ? "\n" : "");
	vector_each(formula, &summary->formulas) {
		const struct definition *definition = &formula->definition;
		double value = formula_value(formula, values);
		add_line(&summary->text,
			 isnan(value) ? (struct amount){ "no value" } : real_text(value),
			 definition->id,
			 *definition->meaning ? definition->meaning : definition->text);
	}
}

static void add_resources(struct summary *summary)
{
	/* How many stand on each line. */
	static const size_t line_lengths[] = { 3, 4, 2 };
	enum resource kind = RESOURCE_PEAK_MEMORY;

	buffer_add_text(&summary->text, "\n");
	for (size_t line = 0; line < COUNT_OF(line_lengths); line++) {
		for (size_t i = 0; i < line_lengths[line]; i++, kind++) {
			double amount = summary->totals.resources[kind] / (double)summary->runs;
			struct amount text = resource_kinds[kind].unit == IN_BYTES
						     ? bytes_text(amount)
					     : resource_kinds[kind].unit == IN_NUMBERS
						     ? exact_count_text(amount)
						     : seconds_text(amount / NS_PER_SECOND);
			buffer_add_format(&summary->text, "%s%s %s", i ? ", " : "  ",
					  amount ? text.text : "0", resource_kinds[kind].words);
		}
		buffer_add_text(&summary->text, "\n");
	}
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left, *b = right;
	return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->order, b->order);
}

static void add_cell(text_buffer *text, const char *title, const char *value)
{
	buffer_add_format(text, "  %*s", (int)MAX(strlen(title), COLUMN_WIDTH), value);
}

static void add_breakdown(struct summary *summary, enum breakdown level)
{
	const text_list *counters = &summary->totals.counters;
	text_buffer *text = &summary->text;

	buffer_add_format(text, "\n%6s", "rank");
	if (level != PER_RANK)
		buffer_add_format(text, "%9s", levels[level][0]);
	vector_each(name, counters)
		add_cell(text, *name, *name);
	vector_each(formula, &summary->formulas)
		if (formula->is_own)
			add_cell(text, formula->definition.id, formula->definition.id);
	buffer_add_text(text, "  name\n");
	vector_sort(&summary->totals.parts[level].list, compare_parts);
	vector_each(part, &summary->totals.parts[level].list) {
		scoped(free_pointer) double *values = operands_of(summary, part);
		buffer_add_format(text, "%6u", part->rank);
		if (level != PER_RANK)
			buffer_add_format(text, "%9u", part->id);
		for (size_t i = 0; i < counters->count; i++)
			add_cell(text, counters->items[i], count_or_not(values[i]).text);
		vector_each(formula, &summary->formulas)
			if (formula->is_own)
				add_cell(text, formula->definition.id,
					 real_text(formula_value(formula, values)).text);
		buffer_add_text(text, "  ");
		buffer_add_printable(text, part->name);
		buffer_add_text(text, "\n");
	}
}

/* Returns the coarsest level that has several parts, if they make a small table. */
static enum breakdown add_title(struct summary *summary, const char *program)
{
	const struct totals *totals = &summary->totals;
	enum breakdown fitting = PER_WHATEVER_FITS;
	size_t above = 1;

	buffer_add_text(&summary->text, "\n");
	buffer_add_printable(&summary->text, program);
	buffer_add_text(&summary->text, "    ");
	for (enum breakdown level = PER_RANK; level <= PER_THREAD; level++) {
		size_t count = totals->parts[level].list.count;
		if (count > above)
			buffer_add_format(&summary->text, "%s %s, ", count_text((double)count).text,
					  levels[level][1]);
		if (above == 1 && count > 1 && count <= FITTING_ROWS &&
		    totals->counters.count <= FITTING_COLUMNS)
			fitting = level;
		above = MAX(above, count);
	}
	if (summary->runs > 1)
		buffer_add_format(&summary->text, "%zu runs of up to ", summary->runs);
	buffer_add_format(&summary->text, "%s\n\n", seconds_text(totals->wall_seconds).text);
	return fitting;
}

struct error *summary_bind(formula_list *formulas, const struct definitions_given *own,
			   name_list *counters)
{
	for (size_t i = 0; i < COUNT_OF(times); i++)
		vector_push(counters, times[i]);
	return formulas_bind(formulas, own->list.items, own->list.count, counters);
}

static void tell(struct error *err)
{
	if (err)
		error_report(err, 0);
}

void summary_print(const text_list *paths, size_t runs, const char *program,
		   enum breakdown breakdown)
{
	scoped(summary_release) struct summary summary = { .runs = runs };
	scoped(vector_release) name_list operands = { 0 };
	struct totals *totals = &summary.totals;

	vector_each(path, paths)
		tell(totals_add_file(totals, *path));
	vector_each(name, &totals->counters)
		vector_push(&operands, *name);
	tell(summary_bind(&summary.formulas, &totals->formulas, &operands));

	enum breakdown fitting = add_title(&summary, program);
	add_whole(&summary);
	add_resources(&summary);
	if (breakdown || fitting)
		add_breakdown(&summary, breakdown ? breakdown : fitting);
	fputs(buffer_text(&summary.text), stderr);
	vector_each(note, &totals->notes)
		say("%s", *note);
	if (!totals->parts[PER_THREAD].list.count)
		say("only a launcher ran on this machine: put 'tarry stat' after it");
}
