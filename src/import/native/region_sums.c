/* The visits of instrumented code and the program's own metrics, as the collector recorded them. */
#include <math.h>

#include "format/regions.h"
#include "import/listing.h"
#include "import/native/regions.h"
#include "import/profile.h"
#include "model/tally.h"
#include "model/validate.h"

struct adding {
	struct result *result;
	struct map
		locations; /* (collector, process and thread) -> index into the threads, plus 1 */
	struct map seen;   /* (index of a thread, path) */
	struct map timed;  /* (index of a thread, path) -> visits until it was throttled */
	struct tally throttled; /* untimed visits by the function's name */
};

static void add_visits(struct adding *adding, location_id location, node_id node, uint64_t visits,
		       const uint64_t *timed)
{
	struct result *result = adding->result;
	uint64_t untimed = timed ? visits - MIN(*timed, visits) : 0;

	result_add(result, METRIC_VISITS, location, node, (double)visits);
	result->facts.overhead_seconds += (double)(visits - untimed) * TIMED_VISIT_SECONDS +
					  (double)untimed * COUNTED_VISIT_SECONDS;
	if (!untimed)
		return;
	result_add(result, METRIC_UNTIMED_VISITS, location, node, (double)untimed);
	tally_add(&adding->throttled, node_frame(&result->tree, node)->name, (double)untimed);
}

/* The program's metric must not add to one of tarry's. */
static struct error *find_metric(struct result *result, string_id name, metric_id *id)
{
	static const char meaning[] = "A metric of the program's own.";
	const char *text = tree_text(&result->tree, name);
	bool is_taken = !*text;

	vector_each(metric, &result->metrics)
		is_taken |= metric->id == name &&
			    strcmp(tree_text(&result->tree, metric->meaning), meaning) != 0;
	scoped(free_pointer) char *own = text_format("%s%s", is_taken ? "user_" : "", text);
	return profile_metric(result, own, UNIT_COUNT, meaning, id);
}

static void add_amount(struct result *result, location_id location,
		       const struct path_target *target, uint64_t type, union sum_bits sum)
{
	double amount = type == SUM_DOUBLE   ? sum.real
			: type == SUM_SIGNED ? (double)(int64_t)sum.whole
					     : (double)sum.whole;
	metric_id metric;
	struct error *err = find_metric(result, target->metric_name, &metric);

	if (err)
		result_warn(result, "Some of the program's own metrics are left out: %s.",
			    error_message(err));
	else if (fabs(amount) < REAL_LIMIT)
		result_add(result, metric, location, target->node, amount);
	else
		result_warn(result,
			    "Sums of the program's metric '%s' are left out, as they are not "
			    "finite or too large.",
			    tree_text(&result->tree, target->metric_name));
	error_free(err);
}

static void add_sum(struct adding *adding, const struct thread *thread, size_t thread_index,
		    const uint64_t *field)
{
	const struct path_target *target = &thread->targets[thread_path_index(thread, field[2])];

	if ((*map_slot(&adding->seen, thread_index, field[2]))++ || target->is_dropped)
		return;
	if (field[3] == SUM_VISITS)
		add_visits(adding, thread->location, target->node, field[4],
			   map_find(&adding->timed, thread_index, field[2]));
	else if (target->path_role == PATH_METRIC)
		add_amount(adding->result, thread->location, target, field[3],
			   (union sum_bits){ field[4] });
}

static void index_threads(struct adding *adding, const struct experiment *experiment)
{
	for (size_t i = 0; i < experiment->threads.count; i++) {
		const struct thread *thread = experiment->threads.items[i];
		*map_slot(&adding->locations, (uintptr_t)thread->process->collector,
			  map_pair(thread->stream->process, thread->stream->thread)) = i + 1;
		vector_each(record, &thread->kept)
			if (record->kind == RECORD_THROTTLED)
				*map_slot(&adding->timed, i, record->field[0]) = record->field[1];
	}
}

static void tell_of_throttling(struct adding *adding)
{
	scoped(name_list_release) struct name_list names = { 0 };

	tally_sort(&adding->throttled);
	vector_each(entry, &adding->throttled.entries)
		name_list_add(&names, tree_text(&adding->result->tree, entry->key));
	warn_of_names(adding->result, &names,
		      "Tiny hot functions were throttled: their calls are counted exactly, and "
		      "their time comes from samples (all are in --metric untimed_visits)");
}

void add_region_sums(struct experiment *experiment)
{
	struct adding adding = { experiment->result };

	index_threads(&adding, experiment);
	vector_each(collector, &experiment->collectors)
		for (size_t i = collector->own.kept.count; i--;) { /* the latest counts */
			const struct kept_record *sum = &collector->own.kept.items[i];
			const uint64_t *number =
				sum->kind != RECORD_SUM
					? NULL
					: map_find(&adding.locations, (uintptr_t)collector,
						   map_pair(sum->field[0], sum->field[1]));
			if (number)
				add_sum(&adding, experiment->threads.items[*number - 1],
					*number - 1, sum->field);
		}
	tell_of_throttling(&adding);
	map_release(&adding.locations);
	map_release(&adding.seen);
	map_release(&adding.timed);
	tally_release(&adding.throttled);
}
