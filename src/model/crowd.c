#include "model/crowd.h"

#include <string.h>

#include "model/quantity.h"
#include "model/ranges.h"

enum {
	NAMED_RANGES = 4
};

/* A thread is dormant if it is on a processor for less than this share of its life. */
#define DORMANT_SHARE 0.02
/* Siblings must have waited this share of the run for it, or it for them, to keep it in sight. */
#define TELLING_SHARE 0.01

typedef VECTOR(uint32_t) number_list;

size_t crowd_size(const struct tally *by_location)
{
	double largest = tally_largest(by_location).sum;
	size_t size = 0;

	vector_each(entry, &by_location->entries)
		size += stands_out(entry->sum, largest);
	return size;
}

static int compare_numbers(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static char *list_words(const char *noun, number_list *numbers)
{
	scoped(vector_release) range_list ranges = { 0 };

	vector_sort(numbers, compare_numbers);
	vector_each(number, numbers)
		ranges_add(&ranges, *number);

	size_t size = ranges_size(&ranges);
	scoped(free_pointer) char *list = ranges_format(&ranges, NAMED_RANGES);
	if (ranges.count > NAMED_RANGES)
		return text_format("%zu %ss (%s)", size, noun, list);
	return text_format("%s%s %s", noun, size == 1 ? "" : "s", list);
}

/* Those that stand out. */
struct crowd {
	number_list ranks, threads; /* the latter without streams */
	size_t streams;
	bool main_threads_only, one_rank;
};

static void crowd_release(struct crowd *crowd)
{
	vector_release(&crowd->ranks);
	vector_release(&crowd->threads);
}

static struct crowd crowd_of(const struct result *result, const struct tally *by_location)
{
	struct crowd crowd = { .main_threads_only = true, .one_rank = true };
	double largest = tally_largest(by_location).sum;

	vector_each(entry, &by_location->entries) {
		if (!stands_out(entry->sum, largest))
			continue;
		const struct location *location = &result->locations.items[entry->key];
		vector_push(&crowd.ranks, location->rank);
		if (location->kind == LOCATION_DEVICE_STREAM)
			crowd.streams++;
		else
			vector_push(&crowd.threads, location->thread);
		crowd.main_threads_only &= !location->thread;
		crowd.one_rank &= location->rank == crowd.ranks.items[0];
	}
	return crowd;
}

static char *stream_words(const struct result *result, const struct tally *by_location,
			  const struct crowd *crowd)
{
	const struct location *chief = &result->locations.items[tally_largest(by_location).key];

	if (crowd->ranks.count == 1 && chief->label)
		return text_copy(tree_text(&result->tree, chief->label));
	return text_copy(crowd->one_rank ? "the GPU" : "the GPUs");
}

char *crowd_words(const struct result *result, const struct tally *by_location)
{
	scoped(crowd_release) struct crowd crowd = crowd_of(result, by_location);

	if (!crowd.ranks.count)
		return text_copy("");
	scoped(free_pointer) char *threads = list_words("thread", &crowd.threads);
	scoped(free_pointer) char *streams = stream_words(result, by_location, &crowd);
	scoped(free_pointer) char *words = crowd.streams && crowd.threads.count
						   ? text_format("%s and %s", threads, streams)
						   : text_copy(crowd.streams ? streams : threads);
	if (result->locations.items[result->locations.count - 1].rank == 0)
		return take(&words);

	scoped(free_pointer) char *rank_words = list_words("rank", &crowd.ranks);
	return crowd.main_threads_only ? take(&rank_words)
				       : text_format("%s of %s", words, rank_words);
}

bool crowd_is_plural(const struct result *result, const struct tally *by_location)
{
	scoped(crowd_release) struct crowd crowd = crowd_of(result, by_location);

	return crowd.threads.count ? crowd.ranks.count > 1 : !crowd.one_rank;
}

size_t selected_rank_count(const struct result *result, const struct selection *selection)
{
	const struct location *last = NULL;
	size_t count = 0;

	for (location_id id = 0; id < result->locations.count; id++) {
		if (!selection_has_location(selection, id))
			continue;
		count += !last || last->rank != result->locations.items[id].rank;
		last = &result->locations.items[id];
	}
	return count;
}

size_t selected_location_count(const struct result *result, const struct selection *selection)
{
	size_t count = 0;

	for (location_id id = 0; id < result->locations.count; id++)
		count += selection_has_location(selection, id);
	return count;
}

size_t selected_thread_count(const struct result *result, const struct selection *selection)
{
	size_t count = 0;

	for (location_id id = 0; id < result->locations.count; id++)
		count += selection_has_location(selection, id) &&
			 result->locations.items[id].kind != LOCATION_DEVICE_STREAM;
	return MAX(count, 1);
}

static double *metric_by_location(const struct result *result, metric_id metric)
{
	return quantity_by_location(result, quantity_of_metric(result, metric),
				    &(struct selection){ 0 });
}

/* By location: how long it held others up or was held up, but not how long it lacked work. */
static double *find_involvement(const struct result *result)
{
	const struct location *locations = result->locations.items;
	double *seconds = allocate(result->locations.count, sizeof *seconds);

	vector_each(link, &result->wait_links) {
		bool within_rank = locations[link->waiter].rank == locations[link->awaited].rank;
		double weight = within_rank ? link->seconds : result->facts.wall_seconds;
		if (is_wait_for_signal(link->metric) && locations[link->waiter].thread)
			continue;
		seconds[link->waiter] += weight;
		seconds[link->awaited] += weight;
	}
	vector_each(blame, &result->blames)
		seconds[blame->cause] += is_wait_for_signal(blame->metric) ? 0 : blame->seconds;
	return seconds;
}

static bool is_named_main(const struct result *result, location_id id)
{
	return id < result->locations.count && result->locations.items[id].thread == 1 &&
	       strcmp(tree_text(&result->tree, result->locations.items[id].label), "main") == 0;
}

/* Java's launcher runs the program on a second thread, and only waits for that. */
static bool runs_main(const struct result *result, location_id id)
{
	return result->locations.items[id].thread ? is_named_main(result, id)
						  : !is_named_main(result, id + 1);
}

static bool has_further_threads(const struct result *result)
{
	vector_each(location, &result->locations)
		if (location->thread)
			return true;
	return false;
}

size_t deselect_dormant_threads(const struct result *result, struct selection *selection)
{
	if (!result_cells(result, METRIC_CPU_TIME).count || !has_further_threads(result))
		return 0;

	scoped(free_pointer) double *cpu = metric_by_location(result, METRIC_CPU_TIME);
	scoped(free_pointer) double *time = metric_by_location(result, METRIC_TIME);
	scoped(free_pointer) double *involvement = find_involvement(result);
	bool *chosen = allocate(result->locations.count, sizeof *chosen);
	size_t dormant = 0;

	for (location_id id = 0; id < result->locations.count; id++) {
		const struct location *location = &result->locations.items[id];
		bool asleep = !runs_main(result, id) && location->kind != LOCATION_DEVICE_STREAM &&
			      involvement[id] <= TELLING_SHARE * result->facts.wall_seconds &&
			      cpu[id] < DORMANT_SHARE * time[id];
		chosen[id] = selection_has_location(selection, id) && !asleep;
		dormant += selection_has_location(selection, id) && asleep;
	}
	free(selection->locations);
	selection->locations = chosen;
	return dormant;
}
