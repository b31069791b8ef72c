#include "import/profile.h"

#include <math.h>
#include <string.h>

#include "import/bounds.h"
#include "import/listing.h"
#include "import/mpi_names.h"
#include "model/quantity.h"
#include "model/validate.h"

struct error *profile_metric(struct result *result, const char *name, enum metric_unit unit,
			     const char *meaning, metric_id *id)
{
	struct metric metric = { .id = tree_string(&result->tree, name),
				 .included_in = METRIC_NONE,
				 .unit = unit };

	if (!metric.id)
		return error_new("a metric has no name");
	for (*id = 0; *id < result->metrics.count; ++*id)
		if (metric_name(&result->metrics.items[*id]) == metric.id ||
		    result->metrics.items[*id].id == metric.id)
			break;
	if (*id == METRIC_LIMIT)
		return too_many("metrics", METRIC_LIMIT);
	if (*id == result->metrics.count)
		vector_push(&result->metrics, metric);
	if (meaning && *meaning)
		result->metrics.items[*id].meaning = tree_string(&result->tree, meaning);
	return NULL;
}

void profile_adopt_metric(struct result *result, enum builtin_metric metric, const char *name,
			  const char *meaning)
{
	result->metrics.items[metric].own_name = tree_string(&result->tree, name);
	result->metrics.items[metric].meaning = tree_string(&result->tree, meaning);
}

struct numbered_location {
	struct location location;
	size_t position;
};

static int compare_locations(const void *left, const void *right)
{
	const struct numbered_location *a = left, *b = right;

	if (a->location.rank != b->location.rank)
		return COMPARE(a->location.rank, b->location.rank);
	if (a->location.kind != b->location.kind)
		return COMPARE(a->location.kind == LOCATION_DEVICE_STREAM,
			       b->location.kind == LOCATION_DEVICE_STREAM);
	if (a->location.thread != b->location.thread)
		return COMPARE(a->location.thread, b->location.thread);
	return COMPARE(a->position, b->position);
}

struct error *profile_order_locations(struct result *result, location_id **ids)
{
	scoped(vector_release) VECTOR(struct numbered_location) order = { 0 };

	vector_each(location, &result->locations) {
		if (location->rank >= RANK_LIMIT)
			return too_many("ranks", RANK_LIMIT);
		if (location->thread >= RANK_LIMIT)
			return too_many("threads in a rank", RANK_LIMIT);
		vector_push(&order, (struct numbered_location){ *location, order.count });
	}
	vector_sort(&order, compare_locations);
	*ids = allocate(order.count, sizeof **ids);
	for (location_id id = 0; id < order.count; id++) {
		struct location *location = &result->locations.items[id];
		*location = order.items[id].location;
		if (id && location[-1].rank == location->rank)
			location->thread = MAX(location->thread, location[-1].thread + 1);
		(*ids)[order.items[id].position] = id;
	}
	return NULL;
}

struct frame profile_function(struct tree *tree, const char *name, size_t length)
{
	string_id text = string_pool_add_bytes(&tree->strings, name, length);

	return (struct frame){ text ? text : tree_string(tree, "<unnamed>"), .kind = FRAME_FUNCTION,
			       .paradigm = mpi_is_call(tree_text(tree, text)) ? PARADIGM_MPI
									      : PARADIGM_USER };
}

struct frame profile_place(struct tree *tree, enum frame_kind kind, const char *file, uint32_t line)
{
	scoped(free_pointer) char *name =
		text_format("%s%s:%u", kind == FRAME_LOOP ? "loop at " : "", basename(file), line);
	struct frame frame = { .file = tree_string(tree, file), .line = line, .kind = kind };

	frame.name = tree_string(tree, name);
	return frame;
}

node_id profile_child(struct tree *tree, node_id parent, struct frame frame)
{
	if (node_frame(tree, parent)->paradigm == PARADIGM_MPI)
		frame.paradigm = PARADIGM_MPI;
	return tree_child(tree, parent, tree_frame(tree, frame));
}

static void find_lifetimes(struct result *result)
{
	struct cell_span time = result_cells(result, time_metric_of(result));

	/* The run is no shorter than its critical path, which may cross threads. */
	result->facts.wall_seconds = quantity_total(
		result, quantity_of_metric(result, METRIC_CRITICAL_PATH), &(struct selection){ 0 });
	vector_each(cell, &time)
		result->locations.items[cell->location].end += cell->value;
	vector_each(location, &result->locations)
		result->facts.wall_seconds = MAX(result->facts.wall_seconds, location->end);
}

static void warn_of_negative_values(struct result *result)
{
	scoped(name_list_release) struct name_list names = { 0 };
	metric_id last = METRIC_NONE;

	vector_each(cell, &result->cells)
		if (cell->value < 0 && cell->metric != last) {
			last = cell->metric;
			name_list_add(&names, quantity_of_metric(result, last).id);
		}
	warn_of_names(result, &names,
		      "The profile has negative values, which are shown as they are");
}

struct error *profile_finish(struct result *result)
{
	result->facts.is_profile = true;
	if (!result->locations.count)
		return error_new("it describes no thread");
	if (result->tree.nodes.count > NODE_LIMIT)
		return too_many("call paths", NODE_LIMIT);
	result_seal(result);
	vector_each(cell, &result->cells)
		if (!(fabs(cell->value) < REAL_LIMIT / result->cells.count))
			return error_new("its metric %s has the impossible value %g",
					 quantity_of_metric(result, cell->metric).id, cell->value);
	result->facts.rank_count =
		MAX(result->facts.rank_count,
		    result->locations.items[result->locations.count - 1].rank + 1);
	find_lifetimes(result);
	warn_of_negative_values(result);
	warn_of_absent_ranks(result);
	return NULL;
}
