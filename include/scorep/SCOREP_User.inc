/* Score-P's user macros for preprocessed Fortran. See SCOREP_User.h. Link with -ltarry-api. */
/* The expansions are short, because a line of fixed form ends at column 72. */
#ifndef SCOREP_USER_INC
#define SCOREP_USER_INC

#define SCOREP_USER_REGION_HANDLE integer*8
#define SCOREP_USER_INVALID_REGION -1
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
#define TARRY_ON(statement) statement
#define SCOREP_RECORDING_IS_ON(flag) call tarry_ask_recording(flag)
#else
#define TARRY_ON(statement)
#define SCOREP_RECORDING_IS_ON(flag) flag = .false.
#endif

#define SCOREP_USER_REGION_DEFINE(h) TARRY_ON(integer*8::h=0)
#define SCOREP_USER_REGION_INIT(h,name,type) TARRY_ON(call tarry_once(h,name))
#define SCOREP_USER_REGION_ENTER(h) TARRY_ON(call tarry_enter(h))
#define SCOREP_USER_REGION_BEGIN(h,name,type) TARRY_ON(call tarry_open(h,name,type))
#define SCOREP_USER_REGION_END(h) TARRY_ON(call tarry_leave(h))
#define SCOREP_USER_REGION_BY_NAME_BEGIN(name,type) TARRY_ON(call tarry_open_name(name,type))
#define SCOREP_USER_REGION_BY_NAME_END(name) TARRY_ON(call tarry_end(name))
#define SCOREP_USER_FUNC_DEFINE() SCOREP_USER_REGION_DEFINE(tarry_f)
#define SCOREP_USER_FUNC_BEGIN(name) SCOREP_USER_REGION_BEGIN(tarry_f,name,1)
#define SCOREP_USER_FUNC_END() SCOREP_USER_REGION_END(tarry_f)

#define SCOREP_USER_PARAMETER_DEFINE(h)
#define SCOREP_USER_PARAMETER_INT64(h,name,value) TARRY_ON(call tarry_parameter_int(name,int(value,8)))
#define SCOREP_USER_PARAMETER_UINT64(h,name,value) SCOREP_USER_PARAMETER_INT64(h,name,value)
#define SCOREP_USER_PARAMETER_STRING(h,name,value) TARRY_ON(call tarry_parameter_text(name,value))

#define SCOREP_USER_METRIC_LOCAL(h) SCOREP_USER_REGION_DEFINE(h)
#define SCOREP_USER_METRIC_INIT(h,name,unit,type,context) SCOREP_USER_REGION_INIT(h,name,type)
#define SCOREP_USER_METRIC_INT64(h,value) TARRY_ON(call tarry_sum_int(h,int(value,8)))
#define SCOREP_USER_METRIC_UINT64(h,value) TARRY_ON(call tarry_sum_unsigned(h,int(value,8)))
#define SCOREP_USER_METRIC_DOUBLE(h,value) TARRY_ON(call tarry_sum_double(h,dble(value)))

#define SCOREP_RECORDING_ON() TARRY_ON(call tarry_resume())
#define SCOREP_RECORDING_OFF() TARRY_ON(call tarry_pause())

#define SCOREP_USER_GLOBAL_REGION_DEFINE(h)
#define SCOREP_USER_GLOBAL_REGION_EXTERNAL(h)
#define SCOREP_USER_METRIC_GLOBAL(h)
#define SCOREP_USER_METRIC_EXTERNAL(h)
#define SCOREP_USER_REWIND_DEFINE(h)
#define SCOREP_USER_REWIND_POINT(h,name)
#define SCOREP_USER_REWIND_CHECK(h,discard)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_DEFINE(t)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_CREATE(t,name,dimensions)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_ADD_DIM(t,size,periodic,name)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_INIT(t)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_SET_COORDS(t,dimensions,array)

#endif
