/* Threads that were ready to run but had no core, and why. */
#include <math.h>
#include <string.h>

#include "analysis/findings/efficiency.h"
#include "analysis/findings/inquiry.h"
#include "analysis/lives.h"
#include "base/amounts.h"
#include "model/crowd.h"

#define EVEN_BALANCE 0.9 /* the mean over the most */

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

/* By location. Such time in MPI and other runtimes takes nothing from the program's own code. */
static double *runnable_in_own_code(const struct result *result)
{
	double *seconds = allocate(result->locations.count, sizeof *seconds);
	struct cell_span runnable = result_cells(result, METRIC_RUNNABLE_TIME);
	struct cell_span time = result_cells(result, METRIC_TIME);
	struct cell_span forking = result_cells(result, METRIC_TEAM_MANAGEMENT);

	vector_each(cell, &runnable) {
		bool is_own = node_frame(&result->tree, cell->node)->paradigm == PARADIGM_USER;
		double in_runtime = cells_advance_to(is_own ? &forking : &time, cell);
		seconds[cell->location] += fmax(cell->value - in_runtime, 0);
	}
	return seconds;
}

/* Time off the CPU may all be for lack of a core, until the thread's share of that is spent. */
cell_list work_cells(const struct result *result, const struct selection *selection)
{
	const struct quantity computing = quantity_derived(QUANTITY_COMPUTING);
	const struct quantity off_cpu = quantity_derived(QUANTITY_OFF_CPU);
	cell_list work = quantity_cells(result, &computing, selection);
	scoped(vector_release) cell_list off = quantity_cells(result, &off_cpu, selection);
	scoped(free_pointer) double *all_off =
		quantity_by_location(result, off_cpu, &(struct selection){ 0 });
	scoped(free_pointer) double *runnable = runnable_in_own_code(result);

	vector_each(cell, &off)
		if (all_off[cell->location] > runnable[cell->location]) {
			cell->value *= 1 - runnable[cell->location] / all_off[cell->location];
			vector_push(&work, *cell);
		}
	return work;
}

/* The busy threads on one thread's host, and those of them that may use just the same cores. */
struct rivals {
	uint32_t on_host, on_cores;
};

/* The most that live at once while it does. */
static struct rivals rivals_of(const struct inquiry *inquiry, const struct location *starved)
{
	scoped(tally_release) struct tally demand = { 0 };
	scoped(vector_release) life_list on_host = { 0 }, on_cores = { 0 };

	tally_metric(inquiry, METRIC_RUNNABLE_TIME, &(struct selection){ 0 }, &demand);
	tally_metric(inquiry, METRIC_CPU_TIME, &(struct selection){ 0 }, &demand);
	vector_each(entry, &demand.entries) {
		const struct location *other = &inquiry->result->locations.items[entry->key];
		double begin = MAX(other->begin, starved->begin),
		       end = MIN(other->end, starved->end);
		if (other->host != starved->host || begin >= end ||
		    entry->sum < NOTABLE_SHARE * (starved->end - starved->begin))
			continue;
		lives_add(&on_host, begin, end);
		if (other->core_set == starved->core_set)
			lives_add(&on_cores, begin, end);
	}
	return (struct rivals){ most_living(&on_host, 0), most_living(&on_cores, 0) };
}

static const char *plural(uint32_t count)
{
	return count == 1 ? "" : "s";
}

struct diagnosis {
	const char *fix;
	bool has_own_rivals; /* rather than other programs */
};

/* Appends the cause. */
static struct diagnosis diagnose(text_buffer *text, const struct inquiry *inquiry,
				 location_id worst)
{
	const struct location *starved = &inquiry->result->locations.items[worst];
	struct rivals rivals = rivals_of(inquiry, starved);
	uint32_t cores = starved->host_core_count;

	if (cores && rivals.on_host > cores) {
		buffer_add_format(
			text, "the machine is oversubscribed, with %u busy threads on %u core%s",
			rivals.on_host, cores, plural(cores));
		return (struct diagnosis){ "A core for each thread", true };
	}
	if (starved->core_count && rivals.on_cores > starved->core_count) {
		buffer_add_format(text,
				  "bad pinning leaves %u busy threads oversubscribed on %u of the "
				  "machine's %u cores",
				  rivals.on_cores, starved->core_count, cores);
		return (struct diagnosis){ "Pinning each to a core of its own", true };
	}
	buffer_add_text(text, starved->core_count
				      ? "other programs or a CPU quota took the cores"
				      : "the machine is oversubscribed or badly pinned");
	return (struct diagnosis){ "A free core for each thread" };
}

/* What starting and ending MPI takes of the average rank, even with a core. */
static double startup_on_core(const struct inquiry *inquiry)
{
	scoped(free_pointer) double *starved = quantity_by_node(
		inquiry->result, quantity_of_metric(inquiry->result, METRIC_RUNNABLE_TIME),
		&(struct selection){ 0 });
	double seconds = efficiency_of(inquiry->result, &(struct selection){ 0 }).startup;

	for (node_id node = 1; seconds > 0 && node < inquiry->tree->nodes.count; node++)
		if (frame_is_startup(inquiry->tree, node_frame(inquiry->tree, node)))
			seconds -= starved[node] / MAX(inquiry->ranks, 1);
	return MAX(seconds, 0);
}

/* With a core each, the run would still last as long as the busiest thread computes. */
static double longest_computing(const struct result *result)
{
	scoped(free_pointer) double *computing = quantity_by_location(
		result, quantity_derived(QUANTITY_COMPUTING), &(struct selection){ 0 });
	double longest = 0;

	for (location_id id = 0; id < result->locations.count; id++)
		longest = MAX(longest, computing[id]);
	return longest;
}

/* And as long as the critical path sleeps of its own accord. */
static double sleep_on_critical_path(const struct result *result)
{
	struct cell_span path = result_cells(result, METRIC_CRITICAL_PATH);
	struct cell_span blocked = result_cells(result, METRIC_BLOCKED_TIME);
	double seconds = 0;

	vector_each(cell, &path)
		if (strstr(node_name(&result->tree, node_function(&result->tree, cell->node)),
			   "sleep"))
			seconds += MIN(cell->value, cells_advance_to(&blocked, cell));
	return seconds;
}

/* A rank that sleeps holds the others up too. A further thread may only be waiting for work. */
static bool is_work_even(const struct inquiry *inquiry)
{
	const struct result *result = inquiry->result;
	const struct selection code = { .nodes = inquiry->selection->nodes };
	const struct quantity computing = quantity_derived(QUANTITY_COMPUTING);
	bool only_ranks = inquiry->threads == inquiry->ranks;
	scoped(vector_release) cell_list cells =
		only_ranks ? work_cells(result, &code) : quantity_cells(result, &computing, &code);
	scoped(tally_release) struct tally work = { 0 };

	vector_each(cell, &cells)
		if (!only_ranks || !result->locations.items[cell->location].thread)
			tally_add(&work, cell->location, cell->value);
	return inquiry->threads > 1 &&
	       work.total / inquiry->threads >= EVEN_BALANCE * tally_largest(&work).sum;
}

/*
 * A rank that only waits loses nothing by lacking a core, so just the critical path counts. That
 * passes through a rank's further threads only where they are awaited, so it sets no bound if
 * those work.
 */
static double loss_on_critical_path(const struct inquiry *inquiry)
{
	const struct result *result = inquiry->result;
	struct cell_span path = result_cells(result, METRIC_CRITICAL_PATH);
	struct cell_span time = result_cells(result, METRIC_TIME);
	struct cell_span runnable = result_cells(result, METRIC_RUNNABLE_TIME);
	double loss = 0;

	if (!has_whole_path(inquiry) || inquiry->threads > inquiry->ranks)
		return inquiry->wall;
	vector_each(cell, &path) {
		double all = cells_advance_to(&time, cell),
		       lost = cells_advance_to(&runnable, cell);
		if (all > 0)
			loss += cell->value * MIN(lost / all, 1);
	}
	return loss;
}

/*
 * Threads lose their cores to other programs side by side, so the longest such time sets the loss.
 * But a thread that takes another's core may only spin there until that one runs, and so it adds
 * up.
 */
void report_lack_of_cores(struct inquiry *inquiry)
{
	scoped(tally_release) struct tally starved = { 0 };
	scoped(vector_release) text_buffer text = { 0 };

	tally_metric(inquiry, METRIC_RUNNABLE_TIME, inquiry->selection, &starved);

	struct tally_entry worst = tally_largest(&starved);
	double slack =
		inquiry->wall - startup_on_core(inquiry) -
		MAX(longest_computing(inquiry->result), sleep_on_critical_path(inquiry->result));
	double on_path = loss_on_critical_path(inquiry);
	scoped(free_pointer) char *who = crowd_words(inquiry->result, &starved);
	bool several = crowd_size(&starved) > 1;

	buffer_add_format(&text,
			  "For %s%s, %s %s ready to run but had no core: ", several ? "up to " : "",
			  seconds_text(worst.sum).text, who, several ? "were" : "was");
	struct diagnosis diagnosis = diagnose(&text, inquiry, worst.key);
	double lost =
		diagnosis.has_own_rivals ? starved.total : jobs_longest(&inquiry->jobs, &starved);
	if (!inquiry->findings.count && is_work_even(inquiry))
		buffer_add_text(&text, ". The work itself is even");
	add_finding(inquiry, (struct finding){ "cores", .saving = MIN(lost, MIN(slack, on_path)) },
		    &text, diagnosis.fix);
}
