#include "import/import.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/progress.h"
#include "import/native/native.h"
#include "import/otf2/otf2.h"
#include "import/signature.h"
#include "import/sources.h"

/* The first kind that recognises a path reads it. */
static const struct input_kind {
	bool (*recognises)(const char *path, const struct stat *status);
	struct error *(*import)(struct trace *trace, const char *path,
				const struct import_options *options);
} input_kinds[] = {
	{ native_recognises, native_import },
	{ otf2_recognises, otf2_import },
};

/* What people may well bring, and tarry does not read. */
static const struct {
	const char *signature, *suffix, *member; /* of a file, its name, or a directory */
	const char *description;
} foreign_kinds[] = {
	{ "EPILOG", ".elg", "epik.esd", "an EPILOG trace, which the OTF2 library cannot read" },
	{ "EPILOG", ".esd", "epik.elg", "an EPILOG trace, which the OTF2 library cannot read" },
	{ "sion", ".sion", NULL, "a SIONlib container, not a trace's anchor file" },
	{ NULL, ".otf", NULL, "a trace in the first Open Trace Format, not in OTF2" },
	{ NULL, ".otf2", NULL, "not an OTF2 anchor file, whatever its name" },
	{ "\3B", ".evt", NULL, "one part of an OTF2 trace: name its anchor file, NAME.otf2" },
	{ "\xd4ry1", NULL, NULL, "one part of an experiment: name its directory" },
	{ "\177ELF", NULL, NULL, "a program, not a measurement: `tarry run` makes one" },
};

static struct error *name_foreign_kind(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(foreign_kinds); i++) {
		const char *signature = foreign_kinds[i].signature;
		const char *suffix = foreign_kinds[i].suffix, *member = foreign_kinds[i].member;
		scoped(free_pointer) char *member_path =
			member ? text_format("%s/%s", path, member) : NULL;

		if ((signature && has_signature(path, 0, signature)) ||
		    (suffix && ends_with(path, suffix)) ||
		    (member && access(member_path, F_OK) == 0))
			return error_new("%s is %s", path, foreign_kinds[i].description);
	}
	return error_new("%s is not a tarry experiment or an OTF2 trace", path);
}

struct error *import_trace(struct trace *trace, struct result *result, const char *path,
			   const struct import_options *options)
{
	struct stat status;

	*trace = (struct trace){ .result = result };
	if (stat(path, &status) || access(path, R_OK))
		return error_errno("cannot read %s", path);
	for (const struct input_kind *kind = input_kinds;
	     kind < input_kinds + COUNT_OF(input_kinds); kind++) {
		if (!kind->recognises(path, &status))
			continue;
		struct error *failure = kind->import(trace, path, options);
		uint64_t start = result->facts.start_unix_ns;
		if (!failure)
			keep_source_lines(result, start ? start : timespec_ns(status.st_mtim),
					  options);
		progress_end();
		return failure;
	}
	return name_foreign_kind(path);
}
