/* What a reader must know to trust the figures: how the run ended, and what is missing. */
#include "format/launchers.h"
#include "import/listing.h"
#include "import/native/counters.h"
#include "import/native/experiment.h"

/* Typical costs, from `make bench`. A sample's is mostly the kernel's, and is what a virtual
 * machine takes. */
#define SAMPLE_SECONDS 20e-6
#define CALL_SECONDS 35e-9
#define POLL_SECONDS 17e-9

#define NOTABLE_OPEN_CALL_NS (NS_PER_SECOND / 10)

static void count_work(struct experiment *experiment)
{
	struct run_facts *facts = &experiment->result->facts;

	facts->overhead_seconds = (double)facts->samples * SAMPLE_SECONDS;
	vector_each(item, &experiment->threads) {
		const struct thread *thread = *item;
		uint64_t own_ns =
			tick_clock_span(&thread->process->collector->clock, thread->own_ticks);

		facts->calls += thread->calls + thread->polls;
		facts->overhead_seconds += (double)own_ns / NS_PER_SECOND +
					   (double)(thread->calls + thread->spans) * CALL_SECONDS +
					   (double)thread->polls * POLL_SECONDS;
		experiment->trace->event_estimate += thread->records;
	}
}

static void pass_on_notes(struct result *result, const struct thread *thread)
{
	vector_each(record, &thread->kept)
		if (record->kind == RECORD_NOTE && record->blob_size)
			result_warn(result, "%.*s", (int)record->blob_size, record->blob);
}

struct file_state {
	bool has_damage, has_writer; /* that may be amid a chunk */
};

static void warn_of_files(struct experiment *experiment)
{
	struct result *result = experiment->result;
	scoped(name_list_release) struct name_list unreadable = { 0 };
	scoped(name_list_release) struct name_list damaged = { 0 };

	scoped(free_pointer) struct file_state *states =
		allocate(experiment->files.count, sizeof *states);
	vector_each(collector, &experiment->collectors) {
		struct file_state *state = &states[collector->source - experiment->files.items];
		state->has_damage |= collector->has_damage;
		state->has_writer |= !collector->outcome;
		result->facts.incomplete |= !collector->outcome;
		pass_on_notes(result, &collector->own);
	}
	vector_each(file, &experiment->files) {
		const struct file_state *state = &states[file - experiment->files.items];
		if (file->failure)
			name_list_add(&unreadable, error_message(file->failure));
		else if (!file->is_stray && (state->has_damage || file->data.damaged_bytes ||
					     (!state->has_writer && file->data.unfinished_bytes)))
			name_list_add(&damaged, basename(file->path));
	}
	warn_of_names(result, &unreadable, "Data files are left out");
	warn_of_names(result, &damaged, "Data files are damaged; their intact parts are used");
	if (experiment->collectors.count < experiment->manifest.collector_count)
		result_warn(result, "Only %zu of the job's %u ranks have left data.",
			    experiment->collectors.count, experiment->manifest.collector_count);
	result->facts.incomplete |=
		unreadable.count || damaged.count ||
		experiment->collectors.count < experiment->manifest.collector_count;
}

static void warn_of_threads(struct experiment *experiment)
{
	struct result *result = experiment->result;
	scoped(vector_release) rank_list unfinished = { 0 };
	scoped(vector_release) rank_list killed = { 0 };
	scoped(vector_release) rank_list gapped = { 0 };

	vector_each(item, &experiment->threads) {
		const struct thread *thread = *item;
		const struct process *process = thread->process;

		if (thread->gaps)
			vector_push(&gapped, process->rank);
		else if (!process->collector->outcome)
			vector_push(&unfinished, process->rank);
		else if (thread->cut_short && process->origin->leads_rank)
			vector_push(&killed, process->rank);
		pass_on_notes(result, thread);
	}
	warn_of_ranks(
		result, &unfinished,
		"The record has no end, as the job still runs, was killed or could not write");
	warn_of_ranks(result, &killed, "Processes were ended from outside or crashed");
	warn_of_ranks(result, &gapped,
		      "Records are lost; after the first gap, messages cannot be matched and only "
		      "calls and samples count");
	result->facts.incomplete |= killed.count || gapped.count;
}

/* With no end there is no wait to find, yet this is what explains a hang. */
static void warn_of_open_calls(struct experiment *experiment)
{
	const struct tree *tree = &experiment->result->tree;
	scoped(name_list_release) struct name_list calls = { 0 };

	vector_each(item, &experiment->threads) {
		const struct thread *thread = *item;
		if (!thread->in_call || thread->aborted || thread->gaps || !thread->calls)
			continue;
		uint64_t begin_ns = tick_clock_ns(&thread->process->collector->clock,
						  thread->latest_call_ticks);
		node_id call = thread->targets[thread_path_index(thread, thread->latest_call)].node;
		if (begin_ns + NOTABLE_OPEN_CALL_NS > thread->end_ns)
			continue;
		scoped(free_pointer) char *text = text_format(
			"rank %u for %.3g s in %s at %s", thread->process->rank,
			(double)(thread->end_ns - begin_ns) / NS_PER_SECOND, node_name(tree, call),
			node_name(tree, node_parent(tree, call)));
		name_list_add(&calls, text);
	}
	warn_of_names(experiment->result, &calls,
		      "Calls had not returned when the record ends; they count as communicating, "
		      "though they probably waited");
}

/* A program that was to replace a measured one, and of which nothing more is heard. */
static void warn_of_lost_programs(struct experiment *experiment)
{
	struct tree *tree = &experiment->result->tree;
	scoped(name_list_release) struct name_list lost = { 0 };
	scoped(map_release) struct map listed = { 0 };

	vector_each(run, &experiment->runs) {
		const struct thread *last = run->threads[run->count - 1];
		if (last->stream->thread || !last->ended || last->how_ended != THREAD_REPLACED ||
		    !last->process->collector->outcome)
			continue;
		string_id command = kept_text(tree, &last->successor);
		const char *name = basename(tree_text(tree, command));
		if (!launcher_is_program(name) && !(*map_slot(&listed, command, 0))++)
			name_list_add(&lost, name);
	}
	warn_of_names(experiment->result, &lost,
		      "Programs ran unmeasured, as they do when static and brief, setuid, another "
		      "user's or in another IPC namespace");
}

static void warn_of_emptiness(struct experiment *experiment)
{
	struct result *result = experiment->result;

	if (!result->facts.samples && !experiment_only_counts(experiment))
		result_warn(result, "No samples were taken: the program used too little CPU time, "
				    "or kept the sampling signal from arriving.");
	if (experiment->loaded_mpi && !result->facts.calls)
		result_warn(result,
			    "The program has an MPI library, but no MPI call was recorded: it "
			    "made none, or this tarry was built without support for that library.");
}

static void explain_worlds(struct experiment *experiment)
{
	scoped(name_list_release) struct name_list starts = { 0 };
	uint32_t largest = 0;

	vector_each(world, &experiment->worlds) {
		largest = MAX(largest, world->size);
		scoped(free_pointer) char *start = text_format("%u", world->first_rank);
		name_list_add(&starts, start);
	}
	if (starts.count > 1 && largest == 1)
		result_warn(
			experiment->result,
			"Several MPI jobs of one rank each ran, as they do under the launcher of "
			"another MPI than the program's. Their ranks are numbered on.");
	else if (starts.count > 1)
		warn_of_names(
			experiment->result, &starts,
			"Several MPI jobs ran, so their ranks are numbered on; the jobs start at");
}

static void warn_of_spent_budget(struct experiment *experiment)
{
	scoped(vector_release) rank_list ranks = { 0 };
	uint64_t covered_ns = UINT64_MAX;

	vector_each(item, &experiment->threads) {
		const struct kept_record *end = thread_find(*item, RECORD_TRACE_ENDS);
		if (!end)
			continue;
		vector_push(&ranks, (*item)->process->rank);
		covered_ns = MIN(covered_ns,
				 tick_clock_ns(&(*item)->process->collector->clock, end->ticks));
	}
	scoped(free_pointer) char *sentence = text_format(
		"Waits, their causes and the traffic between ranks cover only the first %.3g of "
		"%.3g s, though times, calls and bytes are whole. The trace budget "
		"(--trace-budget) was "
		"spent",
		(double)covered_ns / NS_PER_SECOND, experiment->result->facts.wall_seconds);
	warn_of_ranks(experiment->result, &ranks, sentence);
}

void judge_experiment(struct experiment *experiment)
{
	struct result *result = experiment->result;

	result->facts.source = tree_string(&result->tree, "tarry");
	result->facts.command = tree_string(&result->tree, experiment->manifest.command);
	result->facts.job = tree_string(&result->tree, experiment->manifest.job);
	count_work(experiment);
	find_first_failure(experiment);
	warn_of_threads(experiment);
	warn_of_open_calls(experiment);
	warn_of_files(experiment);
	warn_of_lost_programs(experiment);
	warn_of_absent_ranks(result);
	warn_of_emptiness(experiment);
	explain_worlds(experiment);
	warn_of_spent_budget(experiment);
}
