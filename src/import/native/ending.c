/* How a run failed: which rank did so first, and where each thread was last. */
#include <signal.h>

#include "import/native/experiment.h"

enum fault_field {
	FAULT_PATH = 1,
	FAULT_SIGNAL,
	FAULT_CODE,
	FAULT_DETAIL,
	FAULT_IS_FATAL
};

enum {
	STATUS_OF_SIGNAL_0 = 128 /* shells and launchers add the signal to this */
};

static bool is_below(const struct thread *thread, uint64_t id, uint64_t ancestor_id)
{
	uint32_t index = thread_path_index(thread, id);
	uint32_t ancestor = thread_path_index(thread, ancestor_id);

	while (index > ancestor)
		index = thread->paths.items[index].parent;
	return index == ancestor;
}

/* A handler often ends by raising a signal itself, which is then only an echo of the first. */
void survey_fault(struct thread *thread, const struct record *record)
{
	struct kept_record *fault = &thread->fault;
	const uint64_t *field = record->field;

	thread->paths.items[thread_path_index(thread, field[FAULT_PATH])].used = true;
	if (fault->kind && !field[FAULT_CODE] &&
	    (field[FAULT_SIGNAL] == fault->field[FAULT_SIGNAL]
		     ? fault->field[FAULT_CODE]
		     : is_below(thread, field[FAULT_PATH], fault->field[FAULT_PATH]))) {
		fault->field[FAULT_IS_FATAL] |= field[FAULT_IS_FATAL];
		return;
	}
	*fault = (struct kept_record){ record->kind, record->ticks };
	memcpy(fault->field, field, sizeof fault->field);
}

void forget_survived_fault(struct thread *thread)
{
	const struct kept_record *fault = &thread->fault;
	bool ran_on = thread->latest_sample_ticks > fault->ticks && !thread->in_call &&
		      !is_below(thread, thread->latest_sample, fault->field[FAULT_PATH]);

	if (!fault->field[FAULT_IS_FATAL] && (ran_on || thread->latest_call_ticks > fault->ticks))
		thread->fault = (struct kept_record){ 0 };
}

static uint64_t exit_status(const struct thread *thread)
{
	const struct kept_record *outcome = thread->process->collector->outcome;
	return outcome ? outcome->field[1] : 0;
}

static uint64_t fatal_signal(const struct thread *thread)
{
	const struct kept_record *outcome = thread->process->collector->outcome;
	uint64_t status = exit_status(thread);

	if (thread->cut_short && !thread->aborted && status - STATUS_OF_SIGNAL_0 < NSIG)
		return status - STATUS_OF_SIGNAL_0;
	return outcome ? outcome->field[2] : 0;
}

/* Whether the thread's last signal, handled or not, is what the run ended of. */
static bool has_crashed(const struct thread *thread)
{
	const uint64_t *fault = thread->fault.field;
	bool leads = thread->process->origin->leads_rank;

	if (!thread->fault.kind || thread->last_sleep_ticks > thread->fault.ticks)
		return thread->fault.kind && leads && fault[FAULT_IS_FATAL];
	if (fault[FAULT_SIGNAL] == fatal_signal(thread))
		return true;
	return leads && (fault[FAULT_IS_FATAL] ||
			 (fault[FAULT_CODE] && !fatal_signal(thread) && exit_status(thread)));
}

enum innocence {
	BROUGHT_IT_DOWN,
	ENDED_EARLY,
	FINISHED,
	BYSTANDER,
	BLAMELESS
};

static enum innocence innocence(const struct thread *thread)
{
	const struct kept_record *outcome = thread->process->collector->outcome;

	if (has_crashed(thread))
		return BROUGHT_IT_DOWN;
	if (!exit_status(thread) && !fatal_signal(thread))
		return BLAMELESS;
	if (thread->aborted)
		return BROUGHT_IT_DOWN;
	if (thread->stream->thread)
		return BLAMELESS;
	if (!thread->process->origin->leads_rank)
		return BYSTANDER;
	/* Launchers end the other ranks with SIGTERM, or kill their collectors too. */
	if (outcome->field[2] && outcome->field[2] != SIGTERM &&
	    !thread->process->collector->has_crash)
		return BROUGHT_IT_DOWN;
	return thread->cut_short || !thread->finalized ? ENDED_EARLY : FINISHED;
}

static uint64_t failure_ns(const struct thread *thread)
{
	const struct tick_clock *clock = &thread->process->collector->clock;

	if (has_crashed(thread))
		return tick_clock_ns(clock, thread->fault.ticks);
	return thread->aborted ? tick_clock_ns(clock, thread->latest_call_ticks) : thread->end_ns;
}

static const struct thread *last_of(const struct thread_run *run)
{
	return run->threads[run->count - 1];
}

static const struct thread *find_culprit(const struct experiment *experiment)
{
	const struct thread *culprit = NULL;
	enum innocence least = BLAMELESS;

	vector_each(run, &experiment->runs)
		last_of(run)->process->collector->has_crash |= has_crashed(last_of(run));
	vector_each(run, &experiment->runs) {
		const struct thread *thread = last_of(run);
		enum innocence own = innocence(thread);
		if (own < least ||
		    (culprit && own == least && failure_ns(thread) < failure_ns(culprit))) {
			culprit = thread;
			least = own;
		}
	}
	return culprit;
}

static node_id node_of(const struct thread *thread, uint64_t path)
{
	return thread->targets[thread_path_index(thread, path)].node;
}

static struct last_place last_place_of(const struct thread *thread)
{
	struct last_place place = { thread->location, ROOT_NODE, LAST_PLACE_SEEN };
	const uint64_t *fault = thread->fault.field;

	if (has_crashed(thread))
		return (struct last_place){ thread->location,  node_of(thread, fault[FAULT_PATH]),
					    LAST_PLACE_EXACT,  fault[FAULT_SIGNAL],
					    fault[FAULT_CODE], .detail = fault[FAULT_DETAIL] };
	if (thread->in_call || thread->aborted) {
		place.kind = LAST_PLACE_EXACT;
		place.node = node_of(thread, thread->latest_call);
	} else if (!thread->cut_short) {
		place.kind = LAST_PLACE_ENDED;
	} else if (thread->last_sleep_path) {
		place.kind = LAST_PLACE_EXACT;
		place.node = thread->targets[thread->last_sleep_path].node;
	} else if (thread->latest_call_ticks > thread->latest_sample_ticks) {
		place.node = node_of(thread, thread->latest_call);
	} else if (thread->latest_sample) {
		place.node = node_of(thread, thread->latest_sample);
	}
	return place;
}

/* In a job of many ranks, the other threads are mostly the library's or wait for work. */
static bool is_worth_placing(const struct thread *thread, uint32_t rank_count)
{
	if (!thread->process->origin->leads_rank || thread->role != THREAD_HOST)
		return false;
	return !thread->stream->thread || thread->in_call || (rank_count == 1 && thread->cut_short);
}

/* A hang that the job could not survive is the failure, whoever was killed first. */
static void tell_of_hangs(struct experiment *experiment)
{
	struct result *result = experiment->result;

	vector_each(collector, &experiment->collectors)
		vector_each(record, &collector->own.kept) {
			if (record->kind != RECORD_HANG || !record->blob_size)
				continue;
			if (record->field[0] && result->last_places.count &&
			    !result->last_places.items->hang)
				result->last_places.items->hang = kept_text(&result->tree, record);
			else
				result_warn(result, "%.*s", (int)record->blob_size, record->blob);
		}
}

void find_first_failure(struct experiment *experiment)
{
	struct result *result = experiment->result;
	struct run_facts *facts = &result->facts;
	const struct thread *culprit = find_culprit(experiment);
	bool was_cut_short = false;

	if (culprit) {
		facts->failed_rank = culprit->process->rank;
		facts->fatal_signal = fatal_signal(culprit);
		if (has_crashed(culprit) && culprit->cut_short && !facts->fatal_signal)
			facts->fatal_signal = culprit->fault.field[FAULT_SIGNAL];
		facts->exit_status = facts->fatal_signal ? 0 : exit_status(culprit);
		facts->incomplete |= facts->fatal_signal || culprit->aborted;
		vector_push(&result->last_places, last_place_of(culprit));
	}
	vector_each(run, &experiment->runs) {
		const struct thread *thread = last_of(run);
		was_cut_short |= thread->cut_short && thread->process->origin->leads_rank &&
				 !thread->stream->thread;
		if (thread != culprit && is_worth_placing(thread, facts->rank_count))
			vector_push(&result->last_places, last_place_of(thread));
	}
	if (!was_cut_short && !(culprit && has_crashed(culprit)))
		result->last_places.count = 0;
	tell_of_hangs(experiment);
}
