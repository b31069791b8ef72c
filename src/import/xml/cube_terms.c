#include "import/xml/cube_terms.h"

#include <string.h>

#include "import/signature.h"

static const struct cube_type types[] = {
	{ "DOUBLE", CUBE_REAL, 8, 0, 8 },
	{ "FLOAT", CUBE_REAL, 8, 0, 8 },
	{ "MINDOUBLE", CUBE_REAL, 8, 0, 8 },
	{ "MAXDOUBLE", CUBE_REAL, 8, 0, 8 },
	{ "TAU_ATOMIC", CUBE_REAL, 8, 20, 36 }, /* count, least, most, sum, sum of squares */
	{ "INTEGER", CUBE_SIGNED, 8, 0, 8 },
	{ "SIGNED INTEGER", CUBE_SIGNED, 8, 0, 8 },
	{ "INT64", CUBE_SIGNED, 8, 0, 8 },
	/* No count reaches 2^63: a value above that is a negative one that wrapped. */
	{ "UNSIGNED INTEGER", CUBE_SIGNED, 8, 0, 8 },
	{ "UINT64", CUBE_SIGNED, 8, 0, 8 },
	{ "INT", CUBE_SIGNED, 4, 0, 4 },
	{ "SIGNED INT", CUBE_SIGNED, 4, 0, 4 },
	{ "INT32", CUBE_SIGNED, 4, 0, 4 },
	{ "UNSIGNED INT", CUBE_UNSIGNED, 4, 0, 4 },
	{ "UINT32", CUBE_UNSIGNED, 4, 0, 4 },
	{ "SHORT INT", CUBE_SIGNED, 2, 0, 2 },
	{ "SIGNED SHORT INT", CUBE_SIGNED, 2, 0, 2 },
	{ "INT16", CUBE_SIGNED, 2, 0, 2 },
	{ "UNSIGNED SHORT INT", CUBE_UNSIGNED, 2, 0, 2 },
	{ "UINT16", CUBE_UNSIGNED, 2, 0, 2 },
	{ "INT8", CUBE_SIGNED, 1, 0, 1 },
	{ "CHAR", CUBE_UNSIGNED, 1, 0, 1 },
	{ "UINT8", CUBE_UNSIGNED, 1, 0, 1 },
};

const struct cube_type *cube_type_named(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (strcasecmp(name, types[i].name) == 0)
			return &types[i];
	return NULL;
}

enum metric_unit cube_unit(const char *unit, const char *type, double *scale)
{
	static const struct {
		const char *name;
		enum metric_unit unit;
		double scale;
	} units[] = {
		{ "sec", UNIT_SECONDS, 1 },	{ "s", UNIT_SECONDS, 1 },
		{ "seconds", UNIT_SECONDS, 1 }, { "msec", UNIT_SECONDS, 1e-3 },
		{ "usec", UNIT_SECONDS, 1e-6 }, { "bytes", UNIT_BYTES, 1 },
		{ NULL, UNIT_COUNT, 1 },
	};
	size_t i = 0;

	while (units[i].name && strcasecmp(unit, units[i].name) != 0)
		i++;
	*scale = units[i].scale;
	if (strcasecmp(type, "MINDOUBLE") == 0)
		return UNIT_LEAST;
	return strcasecmp(type, "MAXDOUBLE") == 0 ? UNIT_MOST : units[i].unit;
}

/* `words` starts and ends with a comma. */
static bool is_among(const char *word, const char *words)
{
	scoped(free_pointer) char *item = text_format(",%s,", word);

	return strcasestr(words, item);
}

enum paradigm cube_paradigm(const char *paradigm, const char *role, const char *name)
{
	/* The program's own statements run in these constructs, not the runtime. */
	static const char openmp_bodies[] = ",parallel,loop,section,workshare,master,single sblock,"
					    "critical sblock,ordered sblock,task,task untied,";

	if (is_among(paradigm, ",mpi,"))
		return PARADIGM_MPI;
	if (is_among(paradigm, ",openmp,omp,"))
		return is_among(role, openmp_bodies) || (!*role && strstr(name, "omp parallel"))
			       ? PARADIGM_USER
			       : PARADIGM_OPENMP;
	if (is_among(paradigm, ",pthread,"))
		return PARADIGM_PTHREAD;
	if (is_among(paradigm, ",cuda,hip,opencl,openacc,"))
		return is_among(role, ",function,kernel,") ? PARADIGM_GPU_WORK : PARADIGM_GPU_CALL;
	return PARADIGM_USER;
}

/* Only tarry's own exports have loops and lines that are part of a function. */
enum frame_kind cube_frame_kind(const char *name, const char *role)
{
	if (strcmp(role, "loop") == 0 && starts_with(name, "loop at "))
		return FRAME_LOOP;
	if (strcmp(role, "line") == 0)
		return FRAME_LINE;
	if (strcmp(role, "artificial") == 0 && (*name == '<' || is_among(name, ",THREADS,TASKS,")))
		return FRAME_MARKER;
	return FRAME_FUNCTION;
}

enum location_kind cube_location_kind(const char *type)
{
	return is_among(type, ",gpu,accelerator stream,") ? LOCATION_DEVICE_STREAM
							  : LOCATION_THREAD;
}
