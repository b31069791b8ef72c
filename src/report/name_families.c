#include "report/name_families.h"

#include <string.h>

#include "base/memory.h"
#include "model/short_name.h"

#define ELLIPSIS "..."
#define SEPARATORS "<>(), "

enum {
	LEAST_DIFFERENCE = 8 /* a difference is not cut to less; the name gives way instead */
};

struct range {
	size_t start, end;
};

static uint64_t family_key(const char *name)
{
	scoped(free_pointer) char *shortest = short_name(name, BREVITY_TWO_SCOPES);

	return hash_bytes(0, shortest, strlen(shortest));
}

void name_families_add(struct name_families *families, const char *name)
{
	if (!strpbrk(name, "<:"))
		return;

	scoped(free_pointer) char *full = short_name(name, BREVITY_NO_PARAMETERS);
	uint64_t *number = map_slot(&families->numbers, 0, family_key(name));
	size_t length = strlen(full), start = 0, end = 0;
	if (!*number) {
		vector_push(&families->all, (struct name_family){ take(&full), length, length });
		*number = families->all.count;
		return;
	}

	struct name_family *family = &families->all.items[*number - 1];
	const char *first_end = strchr(family->first, 0);
	while (start < family->shared_start && full[start] == family->first[start])
		start++;
	while (end < MIN(family->shared_end, length) &&
	       full[length - 1 - end] == *(first_end - 1 - end))
		end++;
	family->shared_start = start;
	family->shared_end = end;
	family->several |= strcmp(full, family->first) != 0;
}

void name_families_release(struct name_families *families)
{
	vector_each(family, &families->all)
		free(family->first);
	vector_release(&families->all);
	map_release(&families->numbers);
}

/* The outermost template arguments around `at`, without their brackets. */
static bool find_arguments(const char *name, size_t at, struct range *arguments)
{
	size_t depth = 0;

	for (size_t i = 0; name[i] && (depth || i < at); i++) {
		if (name[i] == '<' && !depth++)
			arguments->start = i + 1;
		if (name[i] == '>' && depth && !--depth && i >= at) {
			arguments->end = i;
			return true;
		}
	}
	return false;
}

/* In whole words, where there is room for them. */
static struct range find_difference(const struct name_family *family, const char *name,
				    struct range arguments, size_t room)
{
	size_t at = family->shared_start, start = at;
	size_t end = MIN(MAX(strlen(name) - family->shared_end, at), arguments.end);

	end = MIN(end + strcspn(name + end, SEPARATORS), arguments.end);
	while (start > arguments.start && !strchr(SEPARATORS ":", name[start - 1]))
		start--;
	if (end - start <= room)
		return (struct range){ start, end };
	if (at - start > room / 2)
		start = at;
	return (struct range){ start, MIN(end, start + room) };
}

/* Of the template arguments, only what differs: "smooth<...double...>". */
static char *keep_difference(const struct name_family *family, const char *name,
			     struct range arguments, size_t width)
{
	scoped(free_pointer) char *start = text_format("%.*s", (int)arguments.start - 1, name);
	scoped(free_pointer) char *head = short_name(start, BREVITY_TWO_SCOPES);
	const char *rest = name + arguments.end + 1;
	scoped(free_pointer) char *tail =
		short_name(rest, strlen(rest) > family->shared_end ? BREVITY_NONE
								   : BREVITY_NO_TEMPLATE_ARGUMENTS);
	size_t frame = strlen(head) + strlen("<" ELLIPSIS ELLIPSIS ">") + strlen(tail);
	struct range kept = find_difference(family, name, arguments,
					    MAX(width, frame + LEAST_DIFFERENCE) - frame);

	return text_format("%s<%s%.*s%s>%s", head, kept.start > arguments.start ? ELLIPSIS : "",
			   (int)(kept.end - kept.start), name + kept.start,
			   kept.end < arguments.end ? ELLIPSIS : "", tail);
}

char *name_families_shorten(const struct name_families *families, const char *name, size_t width)
{
	const uint64_t *number = map_find(&families->numbers, 0, family_key(name));
	const struct name_family *family = number ? &families->all.items[*number - 1] : NULL;
	struct range arguments = { 0 };

	if (!family || !family->several)
		return short_name(name, BREVITY_TWO_SCOPES);

	scoped(free_pointer) char *full = short_name(name, BREVITY_NO_PARAMETERS);
	if (strlen(full) <= width)
		return take(&full);
	if (!find_arguments(full, family->shared_start, &arguments))
		return short_name(name, BREVITY_NO_TEMPLATE_ARGUMENTS);

	char *text = keep_difference(family, full, arguments, width);
	size_t excess = strlen(text) - MIN(strlen(text), width);
	/* The start of the name is worth less than the difference. */
	if (excess && excess + strlen(ELLIPSIS) < strcspn(text, "<")) {
		scoped(free_pointer) char *whole = text;
		return text_format(ELLIPSIS "%s", whole + excess + strlen(ELLIPSIS));
	}
	return text;
}
