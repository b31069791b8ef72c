#include "import/import.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/plugin.h"
#include "base/progress.h"
#include "import/native/native.h"
#include "import/otf2/otf2.h"
#include "import/perfsuite_inputs.h"
#include "import/profile.h"
#include "import/profiles/profiles.h"
#include "import/signature.h"
#include "import/sources.h"
#include "import/xml/cube.h"
#include "import/xml/perfsuite.h"

static bool cube_recognises(const char *path, const struct stat *status UNUSED)
{
	enum {
		TAR_MAGIC_OFFSET = 257
	};

	return has_signature(path, TAR_MAGIC_OFFSET, "ustar");
}

static struct error *cube_import_by_plugin(struct result *result, const char *path,
					   const struct import_options *options)
{
	return PLUGIN_CALL("xml_import", cube_import, result, path, options);
}

static struct error *perfsuite_import_by_plugin(struct result *result, const char *path,
						const struct import_options *options)
{
	return PLUGIN_CALL("xml_import", perfsuite_import, result, path, options);
}

/* The first kind that recognises a path reads it, either as a trace or as a profile. */
static const struct input_kind {
	bool (*recognises)(const char *path, const struct stat *status);
	struct error *(*import)(struct trace *trace, const char *path,
				const struct import_options *options);
	struct error *(*import_profile)(struct result *result, const char *path,
					const struct import_options *options);
	const char *member; /* a directory that holds this file stands for it */
} input_kinds[] = {
	{ native_recognises, native_import },
	{ otf2_recognises, otf2_import },
	{ cube_recognises, NULL, cube_import_by_plugin, "profile.cubex" },
	{ hpctoolkit_recognises, NULL, hpctoolkit_import, "meta.db" },
	{ tau_recognises, NULL, tau_import },
	{ gmon_recognises, NULL, gmon_import, "gmon.out" },
	{ perfsuite_recognises, NULL, perfsuite_import_by_plugin },
	{ folded_recognises, NULL, folded_import },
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
	{ NULL, ".cubex", NULL, "not a Cube archive, whatever its name" },
	{ NULL, ".cube", NULL, "a Cube 3 profile, which cube3to4 converts" },
	{ NULL, ".cube.gz", NULL, "a Cube 3 profile, which cube3to4 converts" },
	{ NULL, "experiment.xml", "experiment.xml",
	  "an HPCToolkit database from before version 4: run a current hpcprof" },
	{ "HPCRUN", ".hpcrun", NULL,
	  "a raw HPCToolkit measurement: hpcprof makes a database of it" },
	{ "PERFILE", NULL, NULL, "a file of perf's: tarry reads it once its stacks are folded" },
	{ "\x1f\x8b", NULL, NULL, "compressed: unpack it first" },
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
	return error_new("%s is not a tarry experiment, or a trace or profile that tarry reads",
			 path);
}

static struct error *read_profile(const struct input_kind *kind, struct result *result,
				  const char *path, const struct import_options *options)
{
	struct error *err = kind->import_profile(result, path, options);

	if (!err)
		err = profile_finish(result);
	if (!result->facts.command)
		result->facts.command = tree_string(&result->tree, path);
	return err ? error_wrap(err, "cannot read %s", path) : NULL;
}

static struct error *read_input(const struct input_kind *kind, struct trace *trace,
				const char *path, const struct stat *status,
				const struct import_options *options)
{
	struct result *result = trace->result;
	struct error *failure = kind->import ? kind->import(trace, path, options)
					     : read_profile(kind, result, path, options);
	uint64_t start = result->facts.start_unix_ns;

	if (!failure && !result->source_lines.count)
		keep_source_lines(result, start ? start : timespec_ns(status->st_mtim), options);
	progress_end();
	return failure;
}

struct error *import_trace(struct trace *trace, struct result *result, const char *path,
			   const struct import_options *options)
{
	const struct input_kind *const end = input_kinds + COUNT_OF(input_kinds);
	struct stat status;

	*trace = (struct trace){ .result = result };
	if (stat(path, &status) || access(path, R_OK))
		return error_errno("cannot read %s", path);
	for (const struct input_kind *kind = input_kinds; kind < end; kind++)
		if (kind->recognises(path, &status))
			return read_input(kind, trace, path, &status, options);
	for (const struct input_kind *kind = input_kinds; kind < end; kind++) {
		scoped(free_pointer) char *member =
			kind->member ? text_format("%s/%s", path, kind->member) : NULL;
		if (member && !stat(member, &status) && kind->recognises(member, &status))
			return read_input(kind, trace, member, &status, options);
	}
	return name_foreign_kind(path);
}
