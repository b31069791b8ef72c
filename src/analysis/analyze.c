#include "analysis/causes/backward.h"

#include "analysis/causes/imbalance.h"
#include "analysis/clocks/alignment.h"
#include "analysis/clocks/logical_clock.h"
#include "analysis/digest/digest.h"
#include "analysis/profile/profile.h"
#include "analysis/shipping.h"
#include "analysis/waits/local_waits.h"
#include "analysis/waits/waits.h"

#include "base/progress.h"

#include <inttypes.h>

/* Scalasca's least time for a message. Within one machine they can be faster. */
static const double CLASSIC_LATENCY_NS = 1000;

/*
 * First offsets, then drift, and then what drift within a window had blurred. Each is tried only if
 * times still contradict each other.
 */
static const uint32_t alignment_windows[] = { 1, 32, 32 };
_Static_assert(COUNT_OF(alignment_windows) < CORRECTION_LIMIT,
	       "the logical clock needs a correction too");

/* The waits by the clocks as they are corrected so far. */
struct attempt {
	struct ledger ledger;
	struct mismatches mismatches;
};

static void attempt_release(struct attempt *attempt)
{
	ledger_release(&attempt->ledger);
}

static struct error *attempt_anew(struct attempt *attempt, struct study *study)
{
	attempt_release(attempt);
	TRY(digest_trace(study));
	ledger_init(&attempt->ledger, study);
	if (study_leads(study))
		attempt->mismatches = find_waits(&attempt->ledger);
	TRY(spill_error(&study->spill));
	crew_announce(study->options->crew, &attempt->mismatches.reversed);
	return NULL;
}

static struct error *attempt_with_next_correction(struct attempt *attempt, struct study *study)
{
	ship_corrections(study);
	study->correction_count++;
	return attempt_anew(attempt, study);
}

static void warn_of_clocks(const struct study *study, uint64_t reversed, double doubt_ticks)
{
	scoped(free_pointer) char *doubt = doubt_ticks > 0
						   ? text_format(" Waits may be off by %.2g s.",
								 study_seconds(study, doubt_ticks))
						   : text_copy("");

	if (reversed)
		result_warn(study->result,
			    "Messages and collective operations that seem to end before they "
			    "begin: %" PRIu64 ". The ranks' clocks disagree. %s%s",
			    reversed,
			    study->correction_count ? "Times were corrected."
						    : "Times were not corrected.",
			    doubt);
}

static struct error *find_waits_in_corrected_time(struct attempt *attempt, struct study *study)
{
	const struct analysis_options *options = study->options;
	bool allowed = options->time_correction != TIME_CORRECT_NEVER;
	double doubt_ticks = 0;

	TRY(attempt_anew(attempt, study));
	uint64_t reversed = attempt->mismatches.reversed;
	for (size_t i = 0; i < COUNT_OF(alignment_windows); i++)
		if (allowed && !options->classic && attempt->mismatches.reversed) {
			if (study_leads(study))
				doubt_ticks = align_clocks(study, alignment_windows[i]);
			TRY(attempt_with_next_correction(attempt, study));
		}
	if (options->time_correction == TIME_CORRECT_ALWAYS ||
	    (allowed && attempt->mismatches.reversed)) {
		if (study_leads(study))
			run_logical_clock(study,
					  options->classic
						  ? study_ticks_of_ns(study, CLASSIC_LATENCY_NS)
						  : 0);
		TRY(attempt_with_next_correction(attempt, study));
	}
	warn_of_clocks(study, reversed, doubt_ticks);
	return NULL;
}

static void warn_of_mismatches(struct result *result, struct mismatches mismatches)
{
	const struct {
		const char *what;
		uint64_t count;
	} causes[] = {
		{ "Messages that were sent, but whose receive is not in the trace",
		  mismatches.unreceived },
		{ "Messages that were received, but whose send is not in the trace",
		  mismatches.unsent },
		{ "Collective operations that lack some of their ranks",
		  mismatches.incomplete_collectives },
		{ "Collective operations on which the ranks disagree",
		  mismatches.confused_collectives },
	};

	for (size_t i = 0; i < COUNT_OF(causes); i++)
		if (causes[i].count)
			result_warn(result, "%s: %" PRIu64 ". Waits in them may be missing.",
				    causes[i].what, causes[i].count);
}

struct summary {
	struct study *study;
	struct path_part *path; /* by location; NULL if the critical path is not wanted */
};

/* Turns exact time by activity into time by call path, for the run and for the critical path. */
static void summarise(void *context, location_id id)
{
	const struct summary *summary = context;
	struct study *study = summary->study;
	struct track *track = &study->tracks[id];
	scoped(segment_shares_release) struct segment_shares whole, on_path = { 0 };

	segment_shares_build(&whole, study, &track->usages, &track->samples, track, NULL);
	profile_count(study, track, &whole);
	if (summary->path) {
		const struct path_part *part = &summary->path[id];
		segment_shares_build(&on_path, study, &part->usages, &part->samples, track, &whole);
		vector_each(usage, &part->usages)
			segment_shares_count(&on_path, track, METRIC_CRITICAL_PATH, usage->activity,
					     usage->ticks);
	}
	table_release(&track->usages);
	table_release(&track->samples);
}

/* The digest, the replay and the backward pass. */
static struct error *follow_waits(struct study *study, struct path_part **path)
{
	scoped(attempt_release) struct attempt attempt = { 0 };

	TRY(find_waits_in_corrected_time(&attempt, study));
	warn_of_mismatches(study->result, attempt.mismatches);
	spill_close_brief_files(&study->spill);
	ship_histories(&attempt.ledger);
	*path = look_back(&attempt.ledger);
	if (study_leads(study)) {
		ledger_publish(&attempt.ledger);
		place_idle_threads(study);
	}
	study_drop_histories(study);
	return spill_error(&study->spill);
}

static struct error *run_passes(struct study *study)
{
	struct summary summary = { study };

	struct error *err = follow_waits(study, &summary.path);
	if (!err)
		gather_profiles(study, summarise, &summary);
	if (!err && summary.path)
		count_imbalance(study);
	critical_path_release(summary.path, study->location_count);
	return err;
}

struct error *analyze(struct trace *trace, const struct analysis_options *options)
{
	scoped(study_release) struct study study;

	trace->result->facts.tasks_count_twice = options->classic && !trace->sampled;
	study_init(&study, trace, options);
	struct error *err = study.location_count ? run_passes(&study) : NULL;
	progress_end();
	if (err || !study_leads(&study))
		return err;

	profile_publish(&study);
	overviews_publish(&study);
	result_seal(trace->result);
	return NULL;
}
