#include "cli/front/counter_options.h"

#include "launch/place.h"

struct error *counter_set_option(struct counter_options *options, size_t index,
				 const char *argument)
{
	switch (index) {
	case COUNTER_EVENT:
		return plan_add_events(&options->plan, argument);
	case COUNTER_PRESET:
		return plan_add_preset(&options->plan, argument);
	case COUNTER_EVENT_LIST:
		return plan_add_file(&options->plan, argument);
	case COUNTER_DERIVE:
		options->plan.formulas.is_strict = true;
		return definitions_add(&options->plan.formulas, argument, NULL);
	case COUNTER_METRIC_FILE:
		return definitions_load(&options->plan.formulas, argument);
	default:
		options->per_group = true;
		return NULL;
	}
}

struct error *counter_options_complete(struct counter_options *options, uint32_t rate_hz,
				       bool quiet)
{
	scoped(free_pointer) char *left_out = NULL;

	TRY(plan_complete(&options->plan, rate_hz, &left_out));
	TRY(groups_make(&options->groups, &options->plan, options->per_group));
	vector_each(group, &options->groups)
		if (rate_hz && counters_term_count(&group->counters) > SAMPLED_TERM_LIMIT)
			return error_new("one run can sample at most %d events: try --per-group",
					 SAMPLED_TERM_LIMIT);
	if (left_out && !quiet) {
		struct place place = place_find();
		place_say_once(&place, error_new("cannot be counted here: %s ('tarry info' says "
						 "why)",
						 left_out));
	}
	return NULL;
}

const char *counter_preset_name(size_t index)
{
	return counter_presets[index].name;
}

static const char *preset_meaning(size_t index)
{
	return counter_presets[index].meaning;
}

void counter_print_presets(FILE *stream)
{
	print_meanings(stream, counter_preset_name, preset_meaning);
}

int report_once_per_job(struct error *err, int status)
{
	struct place place = place_find();
	return place_fail(&place, err, status);
}
