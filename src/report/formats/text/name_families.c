#include "report/formats/text/name_families.h"

#include <string.h>

#include "base/memory.h"
#include "base/text_buffer.h"
#include "model/short_name.h"

#define ELLIPSIS "..."
#define SEPARATORS "<>(),: "

enum {
	LEAST_ENDING = 4,
	MEMBER_LIMIT = 256 /* each name is compared with all of them */
};

static size_t join_family(struct name_families *all, const struct known_name *name)
{
	uint64_t *number = map_slot(&all->family_numbers, 0,
				    hash_bytes(0, name->shortest, strlen(name->shortest)));

	if (!*number) {
		vector_push(&all->families, (struct name_family){ 0 });
		*number = all->families.count;
	}

	struct name_family *family = &all->families.items[*number - 1];
	bool has_room = family->members.count < MEMBER_LIMIT;
	vector_each(member, &family->members)
		has_room = has_room && strcmp(*member, name->full) != 0;
	if (has_room)
		vector_push(&family->members, name->full);
	return *number - 1;
}

/* Names are known by their address, but the empty one has several. */
static uint64_t address_of(const char *name)
{
	return *name ? (uintptr_t)name : 0;
}

void name_families_add(struct name_families *all, const char *name)
{
	uint64_t *number = map_slot(&all->name_numbers, 0, address_of(name));

	if (*number)
		return;

	struct known_name known = { short_name(name, BREVITY_NO_PARAMETERS),
				    short_name(name, BREVITY_TWO_SCOPES) };
	known.family = join_family(all, &known);
	vector_push(&all->names, known);
	*number = all->names.count;
}

void name_families_release(struct name_families *all)
{
	vector_each(name, &all->names) {
		free(name->full);
		free(name->shortest);
	}
	vector_each(family, &all->families)
		vector_release(&family->members);
	vector_release(&all->names);
	vector_release(&all->families);
	map_release(&all->name_numbers);
	map_release(&all->family_numbers);
}

static const struct known_name *find_name(const struct name_families *all, const char *name)
{
	return &all->names.items[*map_find(&all->name_numbers, 0, address_of(name)) - 1];
}

const char *name_families_full(const struct name_families *all, const char *name)
{
	return find_name(all, name)->full;
}

/* Marks the word in which `name` first differs from `other`. */
static void mark_difference(bool *marks, const char *name, const char *other)
{
	size_t at = 0;

	while (name[at] && name[at] == other[at])
		at++;
	if (!name[at])
		return;

	size_t end = at + strspn(name + at, ", ");
	end += strcspn(name + end, SEPARATORS);
	while (at && !strchr(SEPARATORS, name[at - 1]))
		at--;
	while (at < end)
		marks[at++] = true;
}

static bool opens_arguments(const char *name, size_t at)
{
	size_t end = at - (at && name[at - 1] == '<'), length = strlen("operator");

	return name[at] == '<' &&
	       (end < length || memcmp(name + end - length, "operator", length) != 0);
}

/* Of the template arguments, only the marked words stay: "smooth<...double...>". */
static void add_marked(text_buffer *text, const char *name, const bool *marks)
{
	size_t depth = 0;
	bool skipped = false, kept = false;

	for (size_t at = 0; name[at]; at++) {
		depth -= depth && name[at] == '>';
		if (!depth || marks[at]) {
			if (skipped && (depth || kept))
				buffer_add_text(text, ELLIPSIS);
			buffer_add(text, name + at, 1);
			kept = depth;
		}
		skipped = depth && !marks[at];
		depth += opens_arguments(name, at);
	}
}

static char *keep_differences(const struct name_family *family, const char *name, size_t width)
{
	scoped(free_pointer) bool *marks = allocate(strlen(name) + 1, sizeof *marks);
	scoped(vector_release) text_buffer text = { 0 };

	vector_each(member, &family->members)
		mark_difference(marks, name, *member);
	add_marked(&text, name, marks);

	/* Outer scopes that all share go first, then the earlier differences. */
	const char *start = buffer_text(&text), *end = start + text.count;
	for (size_t at = 0;
	     (size_t)(end - start) > width && name[at] && name[at] != '<' && !marks[at]; at++)
		if (name[at] == ':' && name[at + 1] == ':')
			start = text.items + at + 2;

	size_t head = strcspn(start, "<") + 1, used = head + strlen(ELLIPSIS);
	if ((size_t)(end - start) <= width || used + LEAST_ENDING > width)
		return text_copy(start);
	const char *ending = end - (width - used), *method = strrchr(start, ':');
	if (method && method < ending && !strchr(method, '>'))
		return short_name(name, BREVITY_TWO_SCOPES); /* no difference would be left */
	return text_format("%.*s" ELLIPSIS "%s", (int)head, start, ending + strspn(ending, "."));
}

char *name_families_shorten(const struct name_families *all, const char *name, size_t width)
{
	const struct known_name *known = find_name(all, name);
	const struct name_family *family = &all->families.items[known->family];

	if (family->members.count < 2 || !strpbrk(known->full, "<:"))
		return text_copy(known->shortest);
	return strlen(known->full) <= width ? text_copy(known->full)
					    : keep_differences(family, known->full, width);
}
