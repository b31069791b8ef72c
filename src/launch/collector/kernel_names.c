#include "launch/collector/kernel_names.h"

#include <stdio.h>
#include <string.h>

enum {
	LINE_LIMIT = 1024,
	NAME_LIMIT = 120
};

struct symbol {
	uint64_t address;
	char name[NAME_LIMIT];
};

void kernel_names_want(struct kernel_names *names, uint64_t address)
{
	if (!(*map_slot(&names->seen, 0, address))++)
		vector_push(&names->unnamed, address);
}

static int compare_addresses(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static size_t first_not_below(const struct kernel_names *names, uint64_t address)
{
	size_t low = 0, high = names->unnamed.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (names->unnamed.items[middle] < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* For each address, the highest symbol between it and the address before it. */
static void find_nearest(const struct kernel_names *names, struct symbol *nearest)
{
	FILE *list = fopen("/proc/kallsyms", "re");
	char line[LINE_LIMIT];

	while (list && fgets(line, sizeof line, list)) {
		char *rest;
		uint64_t address = strtoull(line, &rest, 16);
		size_t index = first_not_below(names, address);
		if (index == names->unnamed.count || address <= nearest[index].address ||
		    strlen(rest) < sizeof " T ")
			continue;
		rest += strlen(" T ");
		nearest[index].address = address;
		snprintf(nearest[index].name, NAME_LIMIT, "%.*s", (int)strcspn(rest, ".\t\n"),
			 rest);
	}
	if (list)
		fclose(list);
}

void kernel_names_record(struct kernel_names *names, struct stream_writer *stream)
{
	if (!names->unnamed.count)
		return;

	scoped(free_pointer) struct symbol *nearest =
		allocate(names->unnamed.count, sizeof *nearest);
	const char *name = NULL;
	vector_sort(&names->unnamed, compare_addresses);
	find_nearest(names, nearest);
	for (size_t i = 0; i < names->unnamed.count; i++) {
		if (nearest[i].address)
			name = nearest[i].name;
		if (name)
			stream_writer_add(stream, RECORD_KERNEL_NAME,
					  FIELDS(names->unnamed.items[i]), name, strlen(name));
	}
	if (!name) {
		const char *note =
			"Kernel functions have no names, since kernel.kptr_restrict hides them.";
		stream_writer_add(stream, RECORD_NOTE, FIELDS(0), note, strlen(note));
	}
	names->unnamed.count = 0;
}

void kernel_names_release(struct kernel_names *names)
{
	map_release(&names->seen);
	vector_release(&names->unnamed);
}
