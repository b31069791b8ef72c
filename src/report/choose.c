#include "report/choose.h"

#include <fnmatch.h>
#include <string.h>

#include "base/suggest.h"
#include "model/derived.h"
#include "model/short_name.h"

enum {
	LISTED_RANGES = 8
};

static bool overlaps(const range_list *ranges, struct range other)
{
	vector_each(range, ranges)
		if (range->first <= other.last && other.first <= range->last)
			return true;
	return false;
}

static struct error *require_each(const char *what, const range_list *wanted,
				  const range_list *present)
{
	vector_each(range, wanted) {
		if (overlaps(present, *range))
			continue;
		scoped(free_pointer) char *missing = ranges_format(&(range_list){ range, 1 }, 1);
		scoped(free_pointer) char *known = ranges_format(present, LISTED_RANGES);
		return error_new("there is no %s %s; there is data for %s%s %s", what, missing,
				 what, ranges_size(present) == 1 ? "" : "s",
				 *known ? known : "(none)");
	}
	return NULL;
}

static struct error *choose_locations(const struct result *result, const struct request *request,
				      bool *chosen)
{
	scoped(vector_release) range_list ranks = { 0 }, threads = { 0 };
	uint32_t last_thread = 0;

	vector_each(location, &result->locations) {
		bool on_rank =
			!request->ranks.count || ranges_contain(&request->ranks, location->rank);
		*chosen++ = on_rank && (!request->threads.count ||
					ranges_contain(&request->threads, location->thread));
		ranges_add(&ranks, location->rank);
		if (on_rank)
			last_thread = MAX(last_thread, location->thread);
	}
	vector_push(&threads, (struct range){ 0, last_thread });
	TRY(require_each("rank", &request->ranks, &ranks));
	return require_each("thread", &request->threads, &threads);
}

/* Whether `ending` is `name` with any number of leading scopes left out. */
static bool ends_in_scope(const char *name, const char *ending)
{
	size_t length = strlen(name), wanted = strlen(ending);

	return length >= wanted && strcmp(name + length - wanted, ending) == 0 &&
	       (length == wanted || name[length - wanted - 1] == ':');
}

static bool name_matches(const char *name, const char *pattern)
{
	if (strcmp(name, pattern) == 0 || fnmatch(pattern, name, 0) == 0)
		return true;
	for (enum brevity brevity = BREVITY_NO_PARAMETERS; brevity <= BREVITY_NO_TEMPLATE_ARGUMENTS;
	     brevity++) {
		scoped(free_pointer) char *shortened = short_name(name, brevity);
		char *arguments = strstr(shortened, "<>");
		if (ends_in_scope(shortened, pattern))
			return true;
		for (; arguments; arguments = strstr(arguments, "<>"))
			memmove(arguments, arguments + 2, strlen(arguments + 2) + 1);
		if (ends_in_scope(shortened, pattern))
			return true;
	}
	return false;
}

static struct error *unknown_function(const struct tree *tree, const char *pattern)
{
	scoped(string_pool_release) struct string_pool spoken = { 0 };
	scoped(vector_release) name_list names = { 0 };

	vector_each(frame, &tree->frames) {
		scoped(free_pointer) char *name = spoken_name(tree_text(tree, frame->name));
		if (frame->kind != FRAME_LINE)
			string_pool_add(&spoken, name);
	}
	for (size_t id = 1; id < spoken.bytes.count; id += strlen(spoken.bytes.items + id) + 1)
		vector_push(&names, string_pool_text(&spoken, id));
	return error_unknown("function", pattern, &names, false);
}

static struct error *choose_subtree(const struct tree *tree, const char *pattern, bool *chosen)
{
	scoped(free_pointer) bool *matches = allocate(tree->frames.count, sizeof *matches);
	bool found = false;

	for (frame_id id = 1; id < tree->frames.count; id++)
		matches[id] = name_matches(tree_text(tree, tree->frames.items[id].name), pattern);
	for (node_id node = 1; node < tree->nodes.count; node++) {
		chosen[node] =
			matches[tree->nodes.items[node].frame] || chosen[node_parent(tree, node)];
		found |= chosen[node];
	}
	return found ? NULL : unknown_function(tree, pattern);
}

struct error *choose_selection(const struct result *result, const struct request *request,
			       struct selection *selection)
{
	if (request->ranks.count || request->threads.count) {
		selection->locations = allocate(result->locations.count, sizeof(bool));
		TRY(choose_locations(result, request, selection->locations));
	}
	if (request->subtree) {
		selection->nodes = allocate(result->tree.nodes.count, sizeof(bool));
		TRY(choose_subtree(&result->tree, request->subtree, selection->nodes));
	}
	return NULL;
}

static bool is_measured(const struct result *result, const struct quantity *quantity)
{
	return quantity->metric == METRIC_NONE || result_cells(result, quantity->metric).count;
}

static bool find_quantity(const struct result *result, const char *id, struct quantity *quantity)
{
	for (size_t i = 0; i < quantity_count(result); i++) {
		*quantity = quantity_at(result, i);
		if (strcmp(quantity->id, id) == 0 ||
		    (i < BUILTIN_METRIC_COUNT &&
		     strcmp(tree_text(&result->tree, result->metrics.items[i].id), id) == 0))
			return true;
	}
	return false;
}

struct error *choose_quantity(const struct result *result, const char *id,
			      struct quantity *quantity)
{
	scoped(vector_release) name_list measured = { 0 };
	scoped(derived_release) struct derived_metrics derived = { 0 };

	if (find_quantity(result, id, quantity))
		return NULL;
	for (size_t i = 0; i < quantity_count(result); i++) {
		struct quantity known = quantity_at(result, i);
		if (is_measured(result, &known))
			vector_push(&measured, known.id);
	}
	error_free(derived_open(&derived, result));
	const struct formula *named = derived_find(&derived, id);
	if (named && derived_is_alias(named) && (*quantity = derived_weight(result, named)).id)
		return NULL;
	if (named)
		return error_new("%s is a derived metric whose values do not add up: name one of "
				 "its operands, "
				 "or take it from 'tarry report --format csv'",
				 id);
	vector_each(formula, &derived.list)
		vector_push(&measured, formula->definition.id);
	return error_unknown("metric", id, &measured, true);
}

bool has_values_of(const struct result *result, const char *id)
{
	struct quantity quantity;

	return find_quantity(result, id, &quantity) && is_measured(result, &quantity);
}

struct quantity default_quantity(const struct result *result, const char *preferred)
{
	struct quantity quantity;

	if (find_quantity(result, preferred, &quantity) && is_measured(result, &quantity))
		return quantity;
	/* Cells are sorted by metric, and `time` is the first. */
	return quantity_of_metric(result, result->cells.count ? result->cells.items[0].metric
							      : METRIC_TIME);
}
