/*
 * Score-P's user macros for C and C++, on top of <tarry/regions.h>. They do nothing unless
 * SCOREP_USER_ENABLE is defined, as `tarry cc` does. Each brings its own semicolon. Rewinding and
 * topologies are accepted and have no effect.
 */
#ifndef SCOREP_USER_H
#define SCOREP_USER_H

#include "../tarry/regions.h"

typedef tarry_region SCOREP_User_RegionHandle;
typedef uint32_t SCOREP_User_RegionType;
typedef uint32_t SCOREP_User_MetricType;
typedef uint64_t SCOREP_User_ParameterHandle;
typedef void *SCOREP_User_CartesianTopologyHandle;

#define SCOREP_USER_INVALID_REGION NULL
#define SCOREP_USER_INVALID_PARAMETER (-1)
#define SCOREP_USER_INVALID_CARTESIAN_TOPOLOGY NULL

#define SCOREP_USER_REGION_TYPE_COMMON 0
#define SCOREP_USER_REGION_TYPE_FUNCTION 1
#define SCOREP_USER_REGION_TYPE_LOOP 2
#define SCOREP_USER_REGION_TYPE_DYNAMIC 4
#define SCOREP_USER_REGION_TYPE_PHASE 8
#define SCOREP_USER_METRIC_TYPE_INT64 0
#define SCOREP_USER_METRIC_TYPE_UINT64 1
#define SCOREP_USER_METRIC_TYPE_DOUBLE 2
#define SCOREP_USER_METRIC_CONTEXT_GLOBAL 0
#define SCOREP_USER_METRIC_CONTEXT_CALLPATH 1

#ifdef SCOREP_USER_ENABLE
#define TARRY_SCOREP(...) __VA_ARGS__;
#define SCOREP_RECORDING_IS_ON() tarry_is_recording()
#else
#define TARRY_SCOREP(...)
#define SCOREP_RECORDING_IS_ON() 0
#endif

#define TARRY_SCOREP_MANNER(type) \
	((type)&SCOREP_USER_REGION_TYPE_DYNAMIC ? TARRY_NUMBERED : TARRY_PLAIN)
#define TARRY_SCOREP_NAME(handle, name) \
	((handle) ? (handle) : ((handle) = tarry_name_in(name, __FILE__)))
#define TARRY_SCOREP_ADD(handle, c_type, type, value)            \
	TARRY_SCOREP(do {                                        \
		c_type tarry_amount_ = (value);                  \
		TARRY_CALL(add, (handle, type, &tarry_amount_)); \
	} while (0))

#define SCOREP_USER_REGION_DEFINE(handle) TARRY_SCOREP(static tarry_region handle)
#define SCOREP_USER_GLOBAL_REGION_DEFINE(handle) TARRY_SCOREP(tarry_region handle)
#define SCOREP_USER_GLOBAL_REGION_EXTERNAL(handle) TARRY_SCOREP(extern tarry_region handle)
#define SCOREP_USER_REGION_INIT(handle, name, type) \
	TARRY_SCOREP((void)TARRY_SCOREP_NAME(handle, name))
#define SCOREP_USER_REGION_ENTER(handle) TARRY_SCOREP(tarry_enter(handle))
#define SCOREP_USER_REGION_BEGIN(handle, name, type) \
	TARRY_SCOREP(                                \
		TARRY_CALL(begin, (TARRY_SCOREP_NAME(handle, name), TARRY_SCOREP_MANNER(type))))
#define SCOREP_USER_REGION_END(handle) TARRY_SCOREP(tarry_leave(handle))
#define SCOREP_USER_REGION_BY_NAME_BEGIN(name, type) \
	TARRY_SCOREP(TARRY_CALL(begin, (tarry_name_in(name, __FILE__), TARRY_SCOREP_MANNER(type))))
#define SCOREP_USER_REGION_BY_NAME_END(name) TARRY_SCOREP(tarry_end(name))

#define SCOREP_USER_FUNC_DEFINE()
#define SCOREP_USER_FUNC_BEGIN()                       \
	SCOREP_USER_REGION_DEFINE(tarry_this_function) \
	SCOREP_USER_REGION_BEGIN(tarry_this_function, __func__, SCOREP_USER_REGION_TYPE_FUNCTION)
#define SCOREP_USER_FUNC_END() SCOREP_USER_REGION_END(tarry_this_function)

#ifdef __cplusplus
#define SCOREP_USER_REGION(name, type)                                     \
	TARRY_SCOREP(::tarry::scope TARRY_JOIN(tarry_scope_, __COUNTER__)( \
		tarry_name_in(name, __FILE__), TARRY_SCOREP_MANNER(type)))
#endif

#define SCOREP_USER_PARAMETER_INT64(name, value) TARRY_SCOREP(tarry_parameter_int(name, value))
#define SCOREP_USER_PARAMETER_UINT64(name, value) \
	TARRY_SCOREP(tarry_parameter_unsigned(name, value))
#define SCOREP_USER_PARAMETER_STRING(name, value) TARRY_SCOREP(tarry_parameter_text(name, value))

#define SCOREP_USER_METRIC_LOCAL(handle) SCOREP_USER_REGION_DEFINE(handle)
#define SCOREP_USER_METRIC_GLOBAL(handle) SCOREP_USER_GLOBAL_REGION_DEFINE(handle)
#define SCOREP_USER_METRIC_EXTERNAL(handle) SCOREP_USER_GLOBAL_REGION_EXTERNAL(handle)
#define SCOREP_USER_METRIC_INIT(handle, name, unit, type, context) \
	SCOREP_USER_REGION_INIT(handle, name, type)
#define SCOREP_USER_METRIC_INT64(handle, value) \
	TARRY_SCOREP_ADD(handle, int64_t, TARRY_INT64, value)
#define SCOREP_USER_METRIC_UINT64(handle, value) \
	TARRY_SCOREP_ADD(handle, uint64_t, TARRY_UINT64, value)
#define SCOREP_USER_METRIC_DOUBLE(handle, value) \
	TARRY_SCOREP_ADD(handle, double, TARRY_DOUBLE, value)

#define SCOREP_RECORDING_ON() TARRY_SCOREP(tarry_resume())
#define SCOREP_RECORDING_OFF() TARRY_SCOREP(tarry_pause())

#define SCOREP_USER_REWIND_DEFINE(handle)
#define SCOREP_USER_REWIND_POINT(handle, name) TARRY_SCOREP((void)(name))
#define SCOREP_USER_REWIND_CHECK(handle, discard) TARRY_SCOREP((void)(discard))
#define SCOREP_USER_CARTESIAN_TOPOLOGY_DEFINE(topology)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_CREATE(topology, name, dimensions) \
	TARRY_SCOREP((void)(name), (void)(dimensions))
#define SCOREP_USER_CARTESIAN_TOPOLOGY_ADD_DIM(topology, size, periodic, name) \
	TARRY_SCOREP((void)(size), (void)(periodic), (void)(name))
#define SCOREP_USER_CARTESIAN_TOPOLOGY_INIT(topology) TARRY_SCOREP((void)0)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_SET_COORDS(topology, ...) TARRY_SCOREP((void)0)

#endif
