#include "model/ranges.h"

#include <ctype.h>
#include <stdio.h>

static bool parse_number(const char **at, uint32_t *number)
{
	if (!isdigit((unsigned char)**at))
		return false;
	unsigned long long value = strtoull(*at, (char **)at, 10);
	*number = value;
	return value <= UINT32_MAX;
}

static bool parse_range(const char **at, struct range *range)
{
	if (!parse_number(at, &range->first))
		return false;
	range->last = range->first;
	if (**at != '-')
		return true;
	++*at;
	range->last = UINT32_MAX;
	return !**at || **at == ',' ||
	       (parse_number(at, &range->last) && range->first <= range->last);
}

struct error *ranges_parse(range_list *ranges, const char *text)
{
	const char *at = text;

	for (struct range range; parse_range(&at, &range); at++) {
		vector_push(ranges, range);
		if (!*at)
			return NULL;
		if (*at != ',')
			break;
	}
	return error_new("'%s' is not a list of numbers and ranges like 0,2-5", text);
}

void ranges_add(range_list *ranges, uint32_t number)
{
	if (ranges->count && number - ranges->items[ranges->count - 1].last <= 1)
		ranges->items[ranges->count - 1].last = number;
	else
		vector_push(ranges, (struct range){ number, number });
}

bool ranges_contain(const range_list *ranges, uint32_t number)
{
	vector_each(range, ranges)
		if (number >= range->first && number <= range->last)
			return true;
	return false;
}

uint64_t ranges_size(const range_list *ranges)
{
	uint64_t size = 0;

	vector_each(range, ranges)
		size += range->last - range->first + 1ull;
	return size;
}

char *ranges_format(const range_list *ranges, size_t limit)
{
	size_t shown = MIN(ranges->count, limit);
	char *text = allocate(shown + 1, sizeof ",4294967295-4294967295"), *at = text;

	for (size_t i = 0; i < shown; i++) {
		const struct range *range = &ranges->items[i];
		at += sprintf(at, "%s%u", i ? "," : "", range->first);
		if (range->last > range->first)
			at += range->last == UINT32_MAX ? sprintf(at, "-")
							: sprintf(at, "-%u", range->last);
	}
	if (shown < ranges->count)
		sprintf(at, ",...");
	return text;
}
