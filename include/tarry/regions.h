/*
 * Naming the parts of a C or C++ program for tarry. There is no library to link, and a program
 * that runs without tarry pays one test for each call. Any thread may call any of these. Strings
 * are copied.
 */
#ifndef TARRY_REGIONS_H
#define TARRY_REGIONS_H

#include <stdint.h>

#include "runtime.h"

/* Saves looking a name up each time. It holds in all threads, and is NULL without tarry. */
typedef struct tarry_name *tarry_region;

TARRY_INLINE tarry_region tarry_define(const char *name)
{
	return tarry_name_in(name, NULL);
}

/* Regions nest, and each ends on the thread that began it. */
TARRY_INLINE void tarry_enter(tarry_region region)
{
	TARRY_CALL(begin, (region, TARRY_PLAIN));
}

TARRY_INLINE void tarry_leave(tarry_region region)
{
	TARRY_CALL(end, (region));
}

TARRY_INLINE void tarry_begin(const char *name)
{
	tarry_enter(tarry_define(name));
}

TARRY_INLINE void tarry_end(const char *name)
{
	tarry_leave(tarry_define(name));
}

/* Ends the thread's phase, if it is in one, and begins the next unless `name` is NULL. */
TARRY_INLINE void tarry_phase(const char *name)
{
	TARRY_CALL(begin, (tarry_define(name), TARRY_PHASE));
}

/* The rest of the innermost region's visit goes below "NAME=VALUE". */
TARRY_INLINE void tarry_parameter_int(const char *name, int64_t value)
{
	TARRY_CALL(parameter, (tarry_define(name), TARRY_INT64, &value, sizeof value));
}

TARRY_INLINE void tarry_parameter_unsigned(const char *name, uint64_t value)
{
	TARRY_CALL(parameter, (tarry_define(name), TARRY_UINT64, &value, sizeof value));
}

TARRY_INLINE void tarry_parameter_text(const char *name, const char *value)
{
	TARRY_CALL(parameter,
		   (tarry_define(name), TARRY_TEXT, value, value ? __builtin_strlen(value) : 0));
}

/* Adds to a metric of the program's own, at the current call path. */
TARRY_INLINE void tarry_add_int(const char *metric, int64_t amount)
{
	TARRY_CALL(add, (tarry_define(metric), TARRY_INT64, &amount));
}

TARRY_INLINE void tarry_add_unsigned(const char *metric, uint64_t amount)
{
	TARRY_CALL(add, (tarry_define(metric), TARRY_UINT64, &amount));
}

TARRY_INLINE void tarry_add_double(const char *metric, double amount)
{
	TARRY_CALL(add, (tarry_define(metric), TARRY_DOUBLE, &amount));
}

/* For the whole process. In between nothing is counted, and all time goes to "<paused>". */
TARRY_INLINE void tarry_pause(void)
{
	TARRY_CALL(set_recording, (0));
}

TARRY_INLINE void tarry_resume(void)
{
	TARRY_CALL(set_recording, (1));
}

/* 0 without tarry. */
TARRY_INLINE int tarry_is_recording(void)
{
	const struct tarry_api *api = tarry_api_get();

	return api && api->is_recording();
}

#define TARRY_JOIN_(a, b) a##b
#define TARRY_JOIN(a, b) TARRY_JOIN_(a, b)

#ifdef __cplusplus
namespace tarry
{
/* A region that lasts as long as the object. */
class scope
{
      public:
#define TARRY_MEMBER __attribute__((__always_inline__, __no_instrument_function__))
	TARRY_MEMBER explicit scope(const char *name) : region(tarry_define(name))
	{
		tarry_enter(region);
	}
	TARRY_MEMBER explicit scope(tarry_region handle, int manner = TARRY_PLAIN) : region(handle)
	{
		TARRY_CALL(begin, (region, manner));
	}
	TARRY_MEMBER ~scope()
	{
		tarry_leave(region);
	}
#undef TARRY_MEMBER

      private:
	scope(const scope &);
	scope &operator=(const scope &);

	tarry_region region;
};
} // namespace tarry

#define TARRY_SCOPE(name) \
	::tarry::scope TARRY_JOIN(tarry_scope_, __COUNTER__)(tarry_name_in(name, __FILE__))
#else
TARRY_INLINE tarry_region tarry_scope_begin(tarry_region region)
{
	tarry_enter(region);
	return region;
}

TARRY_INLINE void tarry_scope_end(const tarry_region *region)
{
	tarry_leave(*region);
}

/* A region from here to the end of the block. */
#define TARRY_SCOPE(name)                                                   \
	tarry_region TARRY_JOIN(tarry_scope_, __COUNTER__)                  \
		__attribute__((__cleanup__(tarry_scope_end), __unused__)) = \
			tarry_scope_begin(tarry_name_in(name, __FILE__))
#endif

#endif
