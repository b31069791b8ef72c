/* Puts every collector's ticks on one timeline, and finds when each thread began and ended. */
#include <math.h>

#include "import/native/experiment.h"

/* Real time sets the rate unless it differs by more than NTP's slewing explains. */
#define SLEW_LIMIT 0.0005
#define NS_PER_TICK_LIMIT 1e6

/* The collectors that share a tick clock, with the first and last of their anchors. */
struct domain {
	const struct kept_record *first, *last;
};

enum {
	ANCHOR_RAW_NS = 1,
	ANCHOR_REAL_NS = 2
};

static void add_anchors(struct domain *domain, const struct collector *collector)
{
	vector_each(record, &collector->own.kept) {
		if (record->kind != RECORD_CLOCK)
			continue;
		if (!domain->first || record->ticks < domain->first->ticks)
			domain->first = record;
		if (!domain->last || record->ticks > domain->last->ticks)
			domain->last = record;
	}
}

static double rate_between(const struct domain *domain, int field)
{
	return (double)(int64_t)(domain->last->field[field] - domain->first->field[field]) /
	       (double)(domain->last->ticks - domain->first->ticks);
}

static double ns_per_tick(const struct domain *domain)
{
	/* Both clocks start at boot, so a lone anchor still gives a fair rate. */
	if (domain->first->ticks == domain->last->ticks)
		return (double)domain->first->field[ANCHOR_RAW_NS] / (double)domain->first->ticks;

	double raw = rate_between(domain, ANCHOR_RAW_NS);
	double real = rate_between(domain, ANCHOR_REAL_NS);
	return fabs(real - raw) <= SLEW_LIMIT * raw ? real : raw;
}

/* The timeline is Unix time at first. Without usable anchors the rate stays 0. */
static struct tick_clock calibrate(const struct domain *domain)
{
	if (!domain->first || !domain->first->ticks)
		return (struct tick_clock){ 0 };

	double rate = ns_per_tick(domain);
	if (rate <= 0 || rate > NS_PER_TICK_LIMIT)
		return (struct tick_clock){ 0 };
	return (struct tick_clock){ domain->first->ticks,
				    domain->first->field[ANCHOR_REAL_NS] & INT64_MAX,
				    (uint64_t)(rate * 0x1p32 + 0.5) };
}

static void calibrate_collectors(struct experiment *experiment)
{
	struct tree *tree = &experiment->result->tree;
	size_t count = experiment->collectors.count;
	scoped(free_pointer) struct domain *domains = allocate(count, sizeof *domains);
	scoped(free_pointer) size_t *domain_of = allocate(count, sizeof *domain_of);
	scoped(map_release) struct map first_with = { 0 }; /* (boot, clock) -> collector, plus 1 */

	for (size_t i = 0; i < count; i++) {
		struct collector *collector = &experiment->collectors.items[i];
		const struct kept_record *record = thread_find(&collector->own, RECORD_COLLECTOR);
		string_id boot = collector_setting(tree, collector, "boot=");
		string_id cores = collector_setting(tree, collector, "cores=");
		uint64_t *first =
			map_slot(&first_with, boot, collector_setting(tree, collector, "clock="));

		if (!*first || !boot)
			*first = i + 1;
		domain_of[i] = *first - 1;
		add_anchors(&domains[domain_of[i]], collector);
		collector->host = collector_setting(tree, collector, "host=");
		collector->core_count = strtoul(tree_text(tree, cores), NULL, 10);
		collector->launcher_rank = record ? record->field[2] - 1 : NO_RANK;
	}
	for (size_t i = 0; i < count; i++)
		experiment->collectors.items[i].clock = calibrate(&domains[domain_of[i]]);
}

/* Ticks count from boot, so collectors that start at nearly the same tick are on one host. */
static bool shares_clock(const struct collector *collector, const struct collector *other)
{
	uint64_t ticks = collector->threads.items->first_ticks;

	return other && tick_clock_span(&other->clock, MAX(ticks, other->own.first_ticks) -
							       MIN(ticks, other->own.first_ticks)) <
				NS_PER_SECOND;
}

/* `before` and `after` are the nearest collectors that have a clock, or NULL. */
static void guess_clock(struct experiment *experiment, struct collector *collector,
			const struct collector *before, const struct collector *after)
{
	const struct collector *lender = shares_clock(collector, before) || !after ? before : after;

	if (shares_clock(collector, lender)) {
		collector->clock = lender->clock;
		collector->host = lender->host;
		return;
	}
	collector->clock = (struct tick_clock){
		.base_ticks = collector->threads.items->first_ticks,
		.base_ns = experiment->manifest.start_unix_ns & INT64_MAX,
		.ns_per_tick = lender ? lender->clock.ns_per_tick : UINT64_C(1) << 32,
	};
	result_warn(experiment->result,
		    lender ? "A host's clock readings are lost, so its times are estimates."
			   : "All clock readings are lost, so wall times are clock ticks shown as "
			     "nanoseconds. Shares and CPU times hold.");
}

static void guess_missing_clocks(struct experiment *experiment)
{
	const struct collector *before = NULL, *after = experiment->collectors.items;
	const struct collector *end = after + experiment->collectors.count;

	vector_each(collector, &experiment->collectors) {
		while (after < end && (after <= collector || !after->clock.ns_per_tick))
			after++;
		if (collector->clock.ns_per_tick)
			before = collector;
		else if (collector->threads.count)
			guess_clock(experiment, collector, before, after < end ? after : NULL);
	}
}

static void start_timeline_at_zero(struct experiment *experiment)
{
	uint64_t start = INT64_MAX;

	vector_each(thread, &experiment->threads)
		start = MIN(start, tick_clock_ns(&(*thread)->process->collector->clock,
						 (*thread)->first_ticks));
	vector_each(collector, &experiment->collectors)
		collector->clock.base_ns -= (int64_t)start;
	experiment->result->facts.start_unix_ns = start;
}

static int compare_process_number(const void *number, const void *process)
{
	return COMPARE(*(const uint64_t *)number, ((const struct process *)process)->number);
}

static void note_gone_processes(struct collector *collector)
{
	vector_each(process, &collector->processes)
		process->gone_ticks = collector->own.last_ticks;
	vector_each(record, &collector->own.kept) {
		if (record->kind != RECORD_PROCESS_GONE || !collector->processes.count)
			continue;
		struct process *process = bsearch(&record->field[1], collector->processes.items,
						  collector->processes.count, sizeof *process,
						  compare_process_number);
		if (process)
			process->gone_ticks = MIN(process->gone_ticks, record->ticks);
	}
}

/* A thread that did not record its end lasted as long as its process. */
static void set_lifetimes(struct process *process)
{
	const struct tick_clock *clock = &process->collector->clock;
	struct thread *end = process->threads + process->thread_count;
	bool exited = false;

	for (struct thread *thread = process->threads; thread < end; thread++)
		if (thread->ended && thread->how_ended != THREAD_RETURNED) {
			process->gone_ticks = exited ? MAX(process->gone_ticks, thread->last_ticks)
						     : thread->last_ticks;
			exited = true;
		}
	for (struct thread *thread = process->threads; thread < end; thread++) {
		thread->cut_short = !thread->ended && !exited;
		/* In a damaged file it is likelier that the end is lost than that nothing happened.
		 */
		thread->gaps += thread->cut_short && process->collector->has_damage;

		bool lingered = !thread->ended && !(thread->cut_short && thread->gaps);
		uint64_t last = MAX(thread->last_ticks, lingered ? process->gone_ticks : 0);
		thread->begin_ns = tick_clock_ns(clock, thread->first_ticks);
		thread->end_ns = MAX(tick_clock_ns(clock, last), thread->begin_ns);
	}
}

void set_clocks(struct experiment *experiment)
{
	calibrate_collectors(experiment);
	guess_missing_clocks(experiment);
	start_timeline_at_zero(experiment);
	vector_each(collector, &experiment->collectors)
		note_gone_processes(collector);
	vector_each(process, &experiment->processes)
		set_lifetimes(*process);
}
