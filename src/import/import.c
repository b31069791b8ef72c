#include "import/import.h"

#include <sys/stat.h>

#include "base/progress.h"
#include "import/native/native.h"

/* The first kind that recognises a path reads it. */
static const struct input_kind {
	bool (*recognises)(const char *path, const struct stat *status);
	struct error *(*import)(struct trace *trace, const char *path,
				const struct import_options *options);
} input_kinds[] = {
	{ native_recognises, native_import },
};

struct error *import_trace(struct trace *trace, struct result *result, const char *path,
			   const struct import_options *options)
{
	struct stat status;

	*trace = (struct trace){ .result = result };
	if (stat(path, &status))
		return error_errno("cannot read %s", path);
	for (const struct input_kind *kind = input_kinds;
	     kind < input_kinds + COUNT_OF(input_kinds); kind++) {
		if (!kind->recognises(path, &status))
			continue;
		struct error *failure = kind->import(trace, path, options);
		progress_end();
		return failure;
	}
	return error_new("%s is not a tarry experiment or an OTF2 trace", path);
}
