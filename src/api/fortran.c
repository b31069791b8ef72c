/*
 * The region API as Fortran's external procedures, for include/tarry/regions.f90 and
 * include/scorep/SCOREP_User.inc. The lengths of strings follow all other arguments.
 */
#include <scorep/SCOREP_User.h>

typedef int64_t handle;

/* Older compilers pass a length as an int, so only that much of it is read. */
typedef int text_length;

static size_t trimmed(const char *text, text_length length)
{
	while (length > 0 && text[length - 1] == ' ')
		length--;
	return length;
}

static tarry_region named(const char *text, text_length length)
{
	const struct tarry_api *api = tarry_api_get();

	return api && trimmed(text, length) ? api->name(text, trimmed(text, length), NULL) : NULL;
}

/* Score-P's mark of an unset handle is -1. */
static tarry_region of(const handle *region)
{
	return *region > 0 ? (tarry_region)(intptr_t)*region : NULL;
}

void tarry_define_(handle *region, const char *name, text_length length)
{
	*region = (intptr_t)named(name, length);
}

void tarry_once_(handle *region, const char *name, text_length length)
{
	if (!of(region) && tarry_api_get())
		tarry_define_(region, name, length);
}

void tarry_enter_(const handle *region)
{
	tarry_enter(of(region));
}

void tarry_leave_(const handle *region)
{
	tarry_leave(of(region));
}

void tarry_begin_(const char *name, text_length length)
{
	tarry_enter(named(name, length));
}

void tarry_end_(const char *name, text_length length)
{
	tarry_leave(named(name, length));
}

void tarry_open_(handle *region, const char *name, const int32_t *type, text_length length)
{
	tarry_once_(region, name, length);
	TARRY_CALL(begin, (of(region), TARRY_SCOREP_MANNER(*type)));
}

void tarry_open_name_(const char *name, const int32_t *type, text_length length)
{
	TARRY_CALL(begin, (named(name, length), TARRY_SCOREP_MANNER(*type)));
}

void tarry_phase_(const char *name, text_length length)
{
	TARRY_CALL(begin, (named(name, length), TARRY_PHASE));
}

void tarry_parameter_int_(const char *name, const int64_t *value, text_length length)
{
	TARRY_CALL(parameter, (named(name, length), TARRY_INT64, value, sizeof *value));
}

void tarry_parameter_int32_(const char *name, const int32_t *value, text_length length)
{
	tarry_parameter_int_(name, &(int64_t){ *value }, length);
}

void tarry_parameter_text_(const char *name, const char *value, text_length length,
			   text_length value_length)
{
	TARRY_CALL(parameter,
		   (named(name, length), TARRY_TEXT, value, trimmed(value, value_length)));
}

/* Each type of metric has tarry_add_TYPE by name, and tarry_sum_TYPE by handle. */
#define METRIC_TYPE(suffix, type)                                                              \
	void tarry_add_##suffix##_(const char *metric, const void *amount, text_length length) \
	{                                                                                      \
		TARRY_CALL(add, (named(metric, length), type, amount));                        \
	}                                                                                      \
	void tarry_sum_##suffix##_(const handle *metric, const void *amount)                   \
	{                                                                                      \
		TARRY_CALL(add, (of(metric), type, amount));                                   \
	}
METRIC_TYPE(int, TARRY_INT64)
METRIC_TYPE(unsigned, TARRY_UINT64)
METRIC_TYPE(double, TARRY_DOUBLE)

void tarry_add_int32_(const char *metric, const int32_t *amount, text_length length)
{
	tarry_add_int_(metric, &(int64_t){ *amount }, length);
}

void tarry_pause_(void)
{
	tarry_pause();
}

void tarry_resume_(void)
{
	tarry_resume();
}

int32_t tarry_is_recording_(void)
{
	return tarry_is_recording();
}

void tarry_ask_recording_(int32_t *flag)
{
	*flag = tarry_is_recording();
}
