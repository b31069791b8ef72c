#include "import/search.h"

#include <string.h>
#include <unistd.h>

bool search_for(const char *path, const struct import_options *options,
		bool (*accept)(void *context, const char *candidate), void *context)
{
	vector_each(directory, &options->search_paths)
		for (const char *tail = path; tail && *tail; tail = strchr(tail + 1, '/')) {
			scoped(free_pointer) char *candidate =
				text_format("%s/%s", *directory, tail);
			if (access(candidate, F_OK) == 0 && accept(context, candidate))
				return true;
		}
	return false;
}
