#include "import/listing.h"

enum {
	SHOWN_LIMIT = 4
};

void name_list_add(struct name_list *list, const char *name)
{
	if (list->count++ >= SHOWN_LIMIT)
		return;
	scoped(free_pointer) char *before = list->shown;
	list->shown = before ? text_format("%s, %s", before, name) : text_copy(name);
}

void name_list_release(struct name_list *list)
{
	free(list->shown);
}

static void warn(struct result *result, const char *cause, const char *noun,
		 const struct name_list *list)
{
	if (list->count > SHOWN_LIMIT)
		result_warn(result, "%s: %s%s and %zu more.", cause, noun, list->shown,
			    list->count - SHOWN_LIMIT);
	else if (list->count)
		result_warn(result, "%s: %s%s.", cause, noun, list->shown);
}

void warn_of_names(struct result *result, const struct name_list *list, const char *cause)
{
	warn(result, cause, "", list);
}

static int compare_ranks(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void warn_of_ranks(struct result *result, rank_list *list, const char *cause)
{
	scoped(name_list_release) struct name_list ranges = { 0 };

	if (!list->count)
		return;
	vector_sort(list, compare_ranks);
	const uint32_t *end = list->items + list->count;
	for (const uint32_t *at = list->items; at < end; at++) {
		uint32_t first = *at;
		while (at + 1 < end && at[1] - at[0] <= 1)
			at++;
		if (ranges.count >= SHOWN_LIMIT) {
			ranges.count += *at - first + 1;
			continue;
		}
		scoped(free_pointer) char *range =
			first == *at ? text_format("%u", first) : text_format("%u-%u", first, *at);
		name_list_add(&ranges, range);
	}
	warn(result, cause, list->items[0] == end[-1] ? "rank " : "ranks ", &ranges);
}

void warn_of_absent_ranks(struct result *result)
{
	scoped(vector_release) rank_list absent = { 0 };
	uint32_t next = 0;

	vector_each(location, &result->locations) {
		while (next < location->rank)
			vector_push(&absent, next++);
		next = location->rank + 1;
	}
	while (next < result->facts.rank_count)
		vector_push(&absent, next++);
	warn_of_ranks(result, &absent,
		      result->facts.is_profile
			      ? "Ranks have no data"
			      : "Ranks have no data, so waits for them are not found");
	result->facts.incomplete |= absent.count > 0;
}
