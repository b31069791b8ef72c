/* Threads that were ready to run but had no core, and why. */
#include "analysis/findings_inquiry.h"
#include "model/amounts.h"
#include "model/crowd.h"

#define NOTABLE_SHARE 0.1 /* of the wall time */
#define EVEN_BALANCE 0.9  /* the mean over the most */

static void tally_metric(const struct inquiry *inquiry, metric_id metric,
			 const struct selection *selection, struct tally *by_location)
{
	struct cell_span cells = result_cells(inquiry->result, metric);

	vector_each(cell, &cells)
		if (selection_has(selection, cell->location, cell->node))
			tally_add(by_location, cell->location, cell->value);
}

bool is_short_of_cores(const struct inquiry *inquiry)
{
	scoped(tally_release) struct tally starved = { 0 };

	tally_metric(inquiry, METRIC_RUNNABLE_TIME, inquiry->selection, &starved);
	return tally_largest(&starved).sum >= NOTABLE_SHARE * inquiry->wall;
}

/* The busy threads on one thread's host, and those of them that may use just the same cores. */
struct rivals {
	uint32_t on_host, on_cores;
};

static struct rivals rivals_of(const struct inquiry *inquiry, const struct location *starved)
{
	scoped(tally_release) struct tally demand = { 0 };
	struct rivals rivals = { 0 };

	tally_metric(inquiry, METRIC_RUNNABLE_TIME, &(struct selection){ 0 }, &demand);
	tally_metric(inquiry, METRIC_CPU_TIME, &(struct selection){ 0 }, &demand);
	vector_each(entry, &demand.entries) {
		const struct location *other = &inquiry->result->locations.items[entry->key];
		if (other->host != starved->host || entry->sum < NOTABLE_SHARE * inquiry->wall)
			continue;
		rivals.on_host++;
		rivals.on_cores += other->core_set == starved->core_set;
	}
	return rivals;
}

static const char *plural(uint32_t count)
{
	return count == 1 ? "" : "s";
}

/* Appends the cause and returns the fix. */
static const char *diagnose(text_buffer *text, const struct inquiry *inquiry, location_id worst)
{
	const struct location *starved = &inquiry->result->locations.items[worst];
	struct rivals rivals = rivals_of(inquiry, starved);
	uint32_t cores = starved->host_core_count;

	if (cores && rivals.on_host > cores) {
		buffer_add_format(
			text, "the machine is oversubscribed, with %u busy threads on %u core%s",
			rivals.on_host, cores, plural(cores));
		return "A core for each thread";
	}
	if (starved->core_count && rivals.on_cores > starved->core_count) {
		buffer_add_format(text,
				  "bad pinning leaves %u busy threads oversubscribed on %u of the "
				  "machine's %u cores",
				  rivals.on_cores, starved->core_count, cores);
		return "Pinning each to a core of its own";
	}
	buffer_add_text(text, starved->core_count
				      ? "other programs or a CPU quota took the cores"
				      : "the machine is oversubscribed or badly pinned");
	return "A free core for each thread";
}

/* With a core each, the run would still last as long as the busiest thread computes. */
static double longest_work(const struct inquiry *inquiry, bool *even)
{
	const struct result *result = inquiry->result;
	scoped(free_pointer) double *computing = quantity_by_location(
		result, quantity_derived(QUANTITY_COMPUTING), &(struct selection){ 0 });
	double longest = 0, sum = 0;

	for (location_id id = 0; id < result->locations.count; id++) {
		longest = MAX(longest, computing[id]);
		sum += computing[id];
	}
	*even = inquiry->threads > 1 && sum / inquiry->threads >= EVEN_BALANCE * longest;
	return longest;
}

/*
 * A rank that only waits loses nothing by lacking a core, so just the critical path counts. That
 * does not pass through a rank's further threads, so it sets no bound if those work.
 */
static double loss_on_critical_path(const struct inquiry *inquiry)
{
	const struct result *result = inquiry->result;
	struct cell_span path = result_cells(result, METRIC_CRITICAL_PATH);
	struct cell_span time = result_cells(result, METRIC_TIME);
	struct cell_span runnable = result_cells(result, METRIC_RUNNABLE_TIME);
	double loss = 0;

	if (!path.count || inquiry->threads > inquiry->ranks)
		return inquiry->wall;
	vector_each(cell, &path) {
		double all = cells_advance_to(&time, cell),
		       lost = cells_advance_to(&runnable, cell);
		if (all > 0)
			loss += cell->value * MIN(lost / all, 1);
	}
	return loss;
}

/* Threads that share a core take turns, so the one that is kept from it longest sets the loss. */
void report_lack_of_cores(struct inquiry *inquiry)
{
	scoped(tally_release) struct tally starved = { 0 };
	scoped(vector_release) text_buffer text = { 0 };
	bool even;

	tally_metric(inquiry, METRIC_RUNNABLE_TIME, inquiry->selection, &starved);

	struct tally_entry worst = tally_largest(&starved);
	double slack = inquiry->wall - longest_work(inquiry, &even);
	double on_path = loss_on_critical_path(inquiry);
	double saving = MIN(worst.sum, MIN(slack, on_path));
	scoped(free_pointer) char *who = crowd_words(inquiry->result, &starved);
	bool several = crowd_size(&starved) > 1;

	buffer_add_format(&text,
			  "For %s%s, %s %s ready to run but had no core: ", several ? "up to " : "",
			  seconds_text(worst.sum).text, who, several ? "were" : "was");
	const char *fix = diagnose(&text, inquiry, worst.key);
	if (even && !inquiry->findings.count)
		buffer_add_text(&text, ". The work itself is even");
	add_finding(inquiry, (struct finding){ "cores", .saving = saving }, &text, fix);
}
