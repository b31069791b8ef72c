#include "report/diff/view.h"

#include <string.h>

#include "base/suggest.h"
#include "model/counters.h"
#include "report/choose.h"
#include "report/view.h"

#define USUAL_THRESHOLD 0.005

static const struct diff_view views[] = {
	{ "summary", "the total, and the functions that changed most", diff_summary },
	{ "flat", "every function that changed, whoever calls it", diff_flat },
	{ "top-down", "the call tree, with callees included", diff_top_down },
	{ "paths", "each call path, with callees left out", diff_paths },
};

const char *diff_view_name(size_t index)
{
	return index < COUNT_OF(views) ? views[index].name : NULL;
}

const char *diff_view_help(size_t index)
{
	return index < COUNT_OF(views) ? views[index].help : NULL;
}

struct error *diff_set_view(struct diff_request *request, const char *name)
{
	size_t index;

	TRY(find_name("view", name, diff_view_name, &index));
	request->view = &views[index];
	return NULL;
}

struct error *diff_complete(struct diff_request *request)
{
	if (!request->shared.format)
		TRY(request_set_format(&request->shared, "text"));

	const struct format *format = request->shared.format;
	if (!request->view)
		TRY(diff_set_view(request,
				  strcmp(format->default_view, "summary") ? "paths" : "summary"));
	if (format->write == write_folded && request->view->build != diff_paths)
		return error_new("--format folded lists call paths and takes no --view");
	return NULL;
}

/* A run in which nothing was measured has no say. */
static bool all_measure(const struct comparison *comparison, const char *id)
{
	for (size_t i = 0; i < comparison->run_count; i++)
		if (comparison->runs[i].result->cells.count &&
		    !has_values_of(comparison->runs[i].result, id))
			return false;
	return true;
}

static bool any_measures(const struct comparison *comparison, const char *id)
{
	for (size_t i = 0; i < comparison->run_count; i++)
		if (has_values_of(comparison->runs[i].result, id))
			return true;
	return false;
}

static struct error *common_metric(const struct comparison *comparison, const char **id)
{
	const struct result *first = comparison->runs->result;

	for (metric_id metric = 0; metric < first->metrics.count; metric++) {
		*id = tree_text(&first->tree, first->metrics.items[metric].id);
		if (all_measure(comparison, *id))
			return NULL;
	}
	return error_new("these inputs have no metric in common: '--view metrics' of 'tarry "
			 "report' lists those of each");
}

static const char *source_of(const struct compared_run *run)
{
	return tree_text(&run->result->tree, run->result->facts.source);
}

/* No wait in a run of the same tool means none; another tool may just not have looked. */
static struct error *require_measured(const struct comparison *comparison,
				      const struct compared_run *run)
{
	const char *id = run->quantity.id;

	if (!any_measures(comparison, id) || has_values_of(run->result, id))
		return NULL;
	for (size_t i = 0; i < comparison->run_count; i++)
		if (strcmp(source_of(&comparison->runs[i]), source_of(run)) != 0)
			return error_new("it has no values of %s", id);
	return NULL;
}

/* A function that one side lacks is a change like any other. */
static struct error *choose_subtrees(struct comparison *comparison, const char *subtree)
{
	struct error *missing = NULL;
	bool found = false;

	for (size_t i = 0; subtree && i < comparison->run_count; i++) {
		struct compared_run *run = &comparison->runs[i];
		error_free(missing);
		missing = choose_selection(run->result, &(struct request){ .subtree = subtree },
					   &run->selection);
		found |= !missing;
	}
	if (found)
		error_free(take(&missing));
	return missing;
}

static struct error *require_counted(const struct result *result, struct quantity quantity)
{
	if (counter_is_unknown(result, quantity.metric))
		return error_new("%s was not counted, which is not the same as 0", quantity.id);
	if (!unit_adds_up(quantity.unit))
		return error_new("%s holds extremes, which have no sum to compare", quantity.id);
	return NULL;
}

static struct error *choose_metric(struct compared_run *run, const char *id)
{
	struct error *unknown = choose_quantity(run->result, id, &run->quantity);

	if (!unknown)
		return require_counted(run->result, run->quantity);
	error_free(derived_open(&run->derived, run->result));
	if (!(run->formula = derived_find(&run->derived, id)))
		return unknown;
	error_free(unknown);
	run->quantity = derived_weight(run->result, run->formula);
	if (!run->quantity.id)
		return error_new("%s is a constant", id);
	vector_each(step, &run->formula->steps)
		if (step->operation == 'o')
			TRY(require_counted(run->result,
					    derived_operand(run->result, step->operand)));
	return NULL;
}

static struct error *choose(struct comparison *comparison, struct compared_run *run,
			    const struct request *request, const char *metric)
{
	struct request locations = { .ranks = request->ranks, .threads = request->threads };

	TRY(choose_metric(run, metric));
	TRY(require_measured(comparison, run));
	if (!run->formula != !comparison->runs->formula)
		return error_new("its %s is defined otherwise than that of %s", metric,
				 comparison->runs->name);
	if (column_kind_of(run->quantity.unit) != column_kind_of(comparison->runs->quantity.unit))
		return error_new("its %s has another unit than that of %s", metric,
				 comparison->runs->name);
	return choose_selection(run->result, &locations, &run->selection);
}

struct error *diff_compare(struct comparison *comparison, const struct diff_request *request)
{
	const struct request *shared = &request->shared;
	const char *metric = shared->metric;
	bool names_loops = shared->format->for_people || request->view->build == diff_summary;

	if (!metric)
		TRY(common_metric(comparison, &metric));
	for (size_t i = 0; i < comparison->run_count; i++) {
		struct error *err = choose(comparison, &comparison->runs[i], shared, metric);
		if (err)
			return error_wrap(err, "%s", comparison->runs[i].name);
	}
	if (comparison->runs->formula &&
	    (comparison->scaling || request->needs_sums || shared->format->write == write_folded))
		return error_new("the values of %s do not add up, as a scaling study, a page and "
				 "--format folded need",
				 metric);
	TRY(choose_subtrees(comparison, shared->subtree));
	return comparison_build(comparison, shared->has_detail ? shared->detail
					    : names_loops      ? DETAIL_LOOPS
							       : DETAIL_FUNCTIONS);
}

void diff_describe(const struct comparison *comparison, const struct diff_request *request,
		   struct document *document)
{
	const struct quantity *quantity = &comparison->runs->quantity;
	const struct formula *formula = comparison->runs->formula;
	struct diff diff = { comparison,
			     request,
			     .id = formula ? formula->definition.id : quantity->id,
			     .words = formula ? formula->definition.id : quantity->words,
			     .kind = formula ? COLUMN_REAL : column_kind_of(quantity->unit),
			     .is_time = !formula && unit_is_time(quantity->unit),
			     .is_ratio = formula,
			     .whole = MAX(fabs(side_mean(comparison, comparison->wholes, 0)),
					  fabs(side_mean(comparison, comparison->wholes,
							 last_side(comparison)))),
			     .for_people = request->shared.format->for_people,
			     .document = document };

	if (request->shared.has_threshold || diff.for_people)
		diff.threshold =
			request->shared.has_threshold ? request->shared.threshold : USUAL_THRESHOLD;
	document->tree = &comparison->result.tree;
	diff_open(&diff);
	request->view->build(&diff);
	diff_close(&diff);
}

struct error *diff_write(const struct comparison *comparison, const struct diff_request *request,
			 const struct output *output)
{
	scoped(document_release) struct document document = { 0 };

	diff_describe(comparison, request, &document);
	return format_write(request->shared.format, &document, output);
}

bool diff_exceeds_limit(const struct comparison *comparison, const struct diff_request *request)
{
	struct change total = change_of_total(comparison, last_side(comparison));

	return request->has_limit &&
	       change_amount(total) - total.noise > request->limit * fabs(total.before);
}

struct error *diff_require_whole_runs(const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->run_count; i++) {
		const struct compared_run *run = &comparison->runs[i];
		if (run->result->facts.incomplete || run->result->facts.fatal_signal)
			return error_new(
				"%s is of a run that did not finish, so --fail-above cannot "
				"judge it",
				run->name);
	}
	if (isnan(change_amount(change_of_total(comparison, last_side(comparison)))))
		return error_new("the formula has no value, so --fail-above cannot judge it");
	return NULL;
}
