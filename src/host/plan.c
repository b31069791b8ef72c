#include "host/plan.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/text_buffer.h"
#include "host/helper.h"
#include "host/probe.h"

enum {
	USUAL_LINE_SIZE = 64,
	HIGHEST_TIMER_RATE_HZ = 10000,
	US_PER_SECOND = 1000 * 1000
};

const struct preset counter_presets[] = {
	{ DEFAULT_PRESET, "time, faults, switches, instructions and branches",
	  "task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions,branches,"
	  "branch-misses" },
	{ "cache", "miss ratios and bandwidth of the caches and the TLB",
	  "instructions,L1-dcache-loads,L1-dcache-load-misses,PAPI_L2_TCA,PAPI_L2_TCM,LLC-loads,"
	  "LLC-load-misses,cache-references,cache-misses,dTLB-load-misses" },
	{ "branch", "mispredictions", "cycles,instructions,branches,branch-misses" },
	{ "flops", "floating-point rates",
	  "cycles,instructions,PAPI_FP_OPS,PAPI_DP_OPS,PAPI_SP_OPS" },
	{ "pop", "useful instructions, IPC and clock rate, for --view efficiency",
	  "cycles,instructions" },
	{ NULL }
};

/* hpcrun's names for what every run measures. */
static const struct {
	const char *name, *metric;
} timers[] = {
	{ "CPUTIME", "cpu_time" },
	{ "REALTIME", "time" },
	{ "WALLCLOCK", "time" },
	{ "BLOCKTIME", "blocked_time" },
};

static const struct preset *find_preset(const char *name)
{
	const struct preset *preset = counter_presets;

	while (preset->name && strcmp(preset->name, name) != 0)
		preset++;
	return preset->name ? preset : NULL;
}

struct error *plan_add_preset(struct counter_plan *plan, const char *name)
{
	const struct preset *preset = find_preset(name);
	scoped(vector_release) name_list names = { 0 };

	if (preset) {
		vector_push(&plan->presets, preset->name);
		return counters_add(&plan->counters, preset->events, true);
	}
	for (preset = counter_presets; preset->name; preset++)
		vector_push(&names, preset->name);
	return error_unknown("preset", name, &names, true);
}

static const char *metric_of_timer(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(timers); i++)
		if (strcasecmp(name, timers[i].name) == 0)
			return timers[i].metric;
	return NULL;
}

/* A timer's period is in microseconds. */
static struct error *add_timer(struct counter_plan *plan, const struct counter *timer)
{
	scoped(free_pointer) char *assignment =
		text_format("%s=%s", timer->base, metric_of_timer(timer->base));
	uint64_t rate_hz =
		timer->period ? MAX(US_PER_SECOND / timer->period, 1) : timer->frequency_hz;

	if (rate_hz > HIGHEST_TIMER_RATE_HZ)
		return error_new("%s can take at most %d samples a second", timer->base,
				 HIGHEST_TIMER_RATE_HZ);
	plan->timer_rate_hz = MAX(plan->timer_rate_hz, rate_hz);
	return definitions_add(&plan->formulas, assignment, NULL);
}

struct error *plan_add_events(struct counter_plan *plan, const char *words)
{
	counter_list *counters = &plan->counters;

	TRY(counters_add(counters, words, false));
	for (size_t i = 0; i < counters->count;) {
		if (!metric_of_timer(counters->items[i].base) &&
		    !find_preset(counters->items[i].name)) {
			i++;
			continue;
		}
		scoped(counter_release) struct counter other = counters->items[i];
		memmove(counters->items + i, counters->items + i + 1,
			(--counters->count - i) * sizeof other);
		TRY(metric_of_timer(other.base) ? add_timer(plan, &other)
						: plan_add_preset(plan, other.name));
	}
	return NULL;
}

struct error *plan_add_file(struct counter_plan *plan, const char *path)
{
	scoped(vector_release) byte_vector text = { 0 };
	bool any = false;

	TRY(helper_read_lines(path, "--event-list", &text));
	for (char *rest = text.items, *line, *comment; (line = next_line(&rest, &comment));) {
		struct error *err = *line ? plan_add_events(plan, line) : NULL;
		if (err)
			return error_wrap(err, "%s", path);
		any |= *line;
	}
	return any ? NULL : error_new("%s names no event", path);
}

static struct error *check_preset(const counter_list *counters, const char *name)
{
	scoped(counters_release) counter_list members = { 0 };
	const struct error *cause = NULL;

	TRY(counters_add(&members, find_preset(name)->events, true));
	vector_each(member, &members) {
		const struct counter *counter = counters_find(counters, member->name);
		if (counter && !counter->refusal)
			return NULL;
		if (counter && !cause)
			cause = counter->refusal;
	}
	return error_new("no event of the preset %s works: %s", name,
			 cause ? error_message(cause) : "");
}

static char *drop_refused(counter_list *counters)
{
	text_buffer names = { 0 };
	size_t kept = 0;

	vector_each(counter, counters) {
		if (!counter->refusal) {
			counters->items[kept++] = *counter;
			continue;
		}
		buffer_add_format(&names, "%s%s", names.count ? ", " : "", counter->name);
		counter_release(counter);
	}
	counters->count = kept;
	return names.count ? buffer_text(&names) : NULL;
}

/* The experiment may be read on a machine of another kind. */
static struct error *note_line_size(struct counter_plan *plan)
{
	long bytes = plan->counters.count ? sysconf(_SC_LEVEL1_DCACHE_LINESIZE) : 0;
	scoped(free_pointer) char *assignment = text_format("line_size=%ld", bytes);

	vector_each(definition, &plan->formulas.list)
		if (strcasecmp(definition->id, "line_size") == 0)
			return NULL;
	return bytes > 0 && bytes != USUAL_LINE_SIZE
		       ? definitions_add(&plan->formulas, assignment, NULL)
		       : NULL;
}

struct error *plan_complete(struct counter_plan *plan, uint32_t rate_hz, char **left_out)
{
	counters_resolve(&plan->counters);
	vector_each(counter, &plan->counters) {
		counter_probe(counter, rate_hz);
		if (counter->refusal && !counter->optional)
			return take(&counter->refusal);
	}
	vector_each(name, &plan->presets)
		TRY(check_preset(&plan->counters, *name));
	*left_out = drop_refused(&plan->counters);
	if (counters_term_count(&plan->counters) > TERM_LIMIT)
		return error_new("these take over %d events", TERM_LIMIT);
	return note_line_size(plan);
}

void plan_release(struct counter_plan *plan)
{
	counters_release(&plan->counters);
	definitions_given_release(&plan->formulas);
	vector_release(&plan->presets);
}
