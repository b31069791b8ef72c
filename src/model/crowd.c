#include "model/crowd.h"

#include <string.h>

#include "model/quantity.h"
#include "model/ranges.h"

enum {
	NAMED_RANGES = 4
};

/* A thread is dormant if it is on a processor for less than this share of its life. */
#define DORMANT_SHARE 0.02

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

static char *numbered_words(const struct result *result, const struct tally *by_location)
{
	scoped(vector_release) number_list ranks = { 0 }, threads = { 0 };
	double largest = tally_largest(by_location).sum;
	bool main_threads_only = true;

	vector_each(entry, &by_location->entries) {
		if (!stands_out(entry->sum, largest))
			continue;
		const struct location *location = &result->locations.items[entry->key];
		vector_push(&ranks, location->rank);
		vector_push(&threads, location->thread);
		main_threads_only &= !location->thread;
	}
	if (!ranks.count)
		return text_copy("");
	if (result->locations.items[result->locations.count - 1].rank == 0)
		return list_words("thread", &threads);

	scoped(free_pointer) char *rank_words = list_words("rank", &ranks);
	if (main_threads_only)
		return take(&rank_words);
	scoped(free_pointer) char *thread_words = list_words("thread", &threads);
	return text_format("%s of %s", thread_words, rank_words);
}

char *crowd_words(const struct result *result, const struct tally *by_location)
{
	if (crowd_size(by_location) != 1)
		return numbered_words(result, by_location);

	const struct location *only = &result->locations.items[tally_largest(by_location).key];
	const char *label = tree_text(&result->tree, only->label);
	if (only->kind != LOCATION_DEVICE_STREAM || !*label)
		return numbered_words(result, by_location);
	return result->facts.rank_count > 1 ? text_format("%s of rank %u", label, only->rank)
					    : text_copy(label);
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

static double *metric_by_location(const struct result *result, metric_id metric)
{
	return quantity_by_location(result, quantity_of_metric(result, metric),
				    &(struct selection){ 0 });
}

static bool *find_involved(const struct result *result)
{
	bool *involved = allocate(result->locations.count, sizeof *involved);

	vector_each(link, &result->wait_links)
		involved[link->waiter] = involved[link->awaited] = true;
	vector_each(blame, &result->blames)
		involved[blame->cause] = true;
	return involved;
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

size_t deselect_dormant_threads(const struct result *result, struct selection *selection)
{
	if (!result_cells(result, METRIC_CPU_TIME).count)
		return 0;

	scoped(free_pointer) double *cpu = metric_by_location(result, METRIC_CPU_TIME);
	scoped(free_pointer) double *time = metric_by_location(result, METRIC_TIME);
	scoped(free_pointer) bool *involved = find_involved(result);
	bool *chosen = allocate(result->locations.count, sizeof *chosen);
	size_t dormant = 0;

	for (location_id id = 0; id < result->locations.count; id++) {
		const struct location *location = &result->locations.items[id];
		bool asleep = !runs_main(result, id) && location->kind != LOCATION_DEVICE_STREAM &&
			      !involved[id] && cpu[id] < DORMANT_SHARE * time[id];
		chosen[id] = selection_has_location(selection, id) && !asleep;
		dormant += selection_has_location(selection, id) && asleep;
	}
	free(selection->locations);
	selection->locations = chosen;
	return dormant;
}
