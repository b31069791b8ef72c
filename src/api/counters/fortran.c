/* The routines that Fortran calls. A string's length is passed after the other arguments. */
#include <string.h>

#include "api/counters/library.h"

/* Also under the name with two underscores that g77's successors can be asked for. */
#define ROUTINE(name, ...)                                                     \
	EXPORTED void name##_(__VA_ARGS__);                                    \
	EXPORTED void name##__(__VA_ARGS__) __attribute__((alias(#name "_"))); \
	void name##_(__VA_ARGS__)

#define PLAIN_ROUTINE(name)              \
	ROUTINE(psf_##name, int *status) \
	{                                \
		*status = ps_##name();   \
	}

#define ROUTINE_WITH_RESULT(name, type)               \
	ROUTINE(psf_##name, type result, int *status) \
	{                                             \
		*status = ps_##name(result);          \
	}

#define ROUTINE_WITH_PREFIX(name)                                               \
	ROUTINE(psf_##name, const char *prefix, int *status, size_t length)     \
	{                                                                       \
		scoped(free_pointer) char *text = from_fortran(prefix, length); \
		*status = ps_##name(text);                                      \
	}

/* Some compilers pass the length as an int. */
static char *from_fortran(const char *text, uint32_t length)
{
	while (length && text[length - 1] == ' ')
		length--;
	return text_format("%.*s", (int)length, text);
}

static void to_fortran(char *out, uint32_t length, const char *text)
{
	memset(out, ' ', length);
	memcpy(out, text, strnlen(text, length));
}

PLAIN_ROUTINE(hwpc_init)
PLAIN_ROUTINE(hwpc_shutdown)
PLAIN_ROUTINE(hwpc_start)
PLAIN_ROUTINE(hwpc_suspend)
PLAIN_ROUTINE(hwpc_reset)
PLAIN_ROUTINE(rtcinit)
ROUTINE_WITH_RESULT(hwpc_read, long long *)
ROUTINE_WITH_RESULT(hwpc_numevents, int *)
ROUTINE_WITH_RESULT(rtc, unsigned long long *)
ROUTINE_WITH_RESULT(cpuspeed, double *)
ROUTINE_WITH_PREFIX(hwpc_stop)
ROUTINE_WITH_PREFIX(hwpc_xml_write)

ROUTINE(psf_memusage, const int *pid, float *virtual_mb, float *resident_mb, int *status)
{
	*status = ps_memusage(*pid, virtual_mb, resident_mb);
}

ROUTINE(tarry_counters_open, const char *events, struct tarry_counters **counters, int *status,
	size_t length)
{
	scoped(free_pointer) char *text = from_fortran(events, length);

	*counters = tarry_counters_open(text);
	*status = *counters ? 0 : -1;
}

ROUTINE(tarry_counters_error, char *message, size_t length)
{
	to_fortran(message, length, tarry_counters_error());
}

ROUTINE(tarry_counters_describe, struct tarry_counters *const *counters, const int *index,
	char *name, double *coverage, size_t length)
{
	to_fortran(name, length, tarry_counters_name(*counters, *index - 1) ?: "");
	*coverage = tarry_counters_coverage(*counters, *index - 1);
}
