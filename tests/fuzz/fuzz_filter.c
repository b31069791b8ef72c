/* Filter files, and the rules that an experiment stores. */
#include <stdlib.h>

#include "filter/filter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct filter_subject subject = { "/a/b.c", "f(int)", "_Z1fi" };
	uint8_t *room = malloc(filter_room(size));
	struct filter filter;
	struct filter_fault fault;

	if (filter_parse(&filter, room, (const char *)data, size, &fault)) {
		filter_excludes(filter, subject);
		filter_excludes_symbol(filter, "__m_MOD_f");
	}
	filter_excludes((struct filter){ data, size }, subject);
	free(room);
	return 0;
}
