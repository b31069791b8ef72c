#include "debug/stacks.h"

#include <signal.h>

#include "debug/job/frames.h"
#include "debug/waits/explain.h"
#include "debug/waits/words.h"
#include "launch/inspect/requests.h"

static void list_frames(stack_frames *shown, const struct job_thread *thread, bool is_full)
{
	const struct portrait_thread *row = thread->row;
	const struct portrait *portrait = thread->portrait;

	/* Open MPI has two in each rank, whose stacks would fill half of the tree. */
	if (!is_full && row != portrait->threads.items &&
	    row->tid != portrait->facts.signalled_tid &&
	    frames_are_mpi_helper(thread->frames.items, thread->frames.count)) {
		vector_push(shown, (struct stack_frame){ "<MPI's own threads>" });
		return;
	}
	if (row->caveat)
		vector_push(shown, (struct stack_frame){ portrait_text(portrait, row->caveat) });
	frames_show(thread->frames.items, thread->frames.count, is_full, shown);
}

static void add_tree(struct document *document, const struct job *job, bool of_ranks, bool is_full)
{
	scoped(stack_tree_release) struct stack_tree stacks;
	scoped(vector_release) stack_frames shown = { 0 };
	bool job_has_ranks = job->portraits.count && portrait_has_rank(job->portraits.items);

	stack_tree_init(&stacks);
	vector_each(thread, &job->threads) {
		if (portrait_has_rank(thread->portrait) != of_ranks)
			continue;
		shown.count = 0;
		list_frames(&shown, thread, is_full);
		stack_tree_add(&stacks, job_thread_owner(thread), thread->number, &shown);
	}
	bool is_second = job_has_ranks && !of_ranks;
	stack_tree_show(&stacks, document, is_second ? "other_stacks" : "stacks",
			is_second ? "Processes without a rank" : NULL,
			of_ranks		   ? "ranks"
			: job->portraits.count > 1 ? "pids"
						   : NULL);
}

static void add_signals(struct document *document, const struct waits *waits)
{
	const struct speaker speaker = { document, waits };
	scoped(vector_release) thread_list threads = { 0 };

	for (uint32_t signal = 1; signal < NSIG; signal++) {
		threads.count = 0;
		vector_each(thread, &waits->job->threads)
			if (thread->portrait->facts.signal == signal &&
			    thread->portrait->facts.signalled_tid == thread->row->tid)
				vector_push(&threads, thread);
		if (threads.count)
			document_say(document, BLOCK_PARAGRAPH, "Signal %u (%s) met %s.", signal,
				     strsignal((int)signal), words_for_threads(&speaker, &threads));
	}
}

static void warn_of_ranks(struct document *document, const range_list *ranks, const char *cause)
{
	scoped(free_pointer) char *list = ranges_format(ranks, SHOWN_WAITS);

	if (ranks->count)
		vector_push(&document->warnings, document_format(document, "%s: %s.", cause, list));
}

static void add_warnings(struct document *document, const struct job *job)
{
	scoped(vector_release) number_list refused = { 0 };
	const char *reason = NULL;

	vector_each(portrait, &job->portraits)
		if (portrait->facts.refusal) {
			reason = reason ?: portrait_text(portrait, portrait->facts.refusal);
			vector_push(&refused, portrait->facts.pid);
		}
	if (reason)
		vector_push(&document->warnings,
			    document_format(document, "Cannot look at %s%s: %s.",
					    words_for_numbers(document, "process", &refused),
					    refused.count > 1 ? ". Of the first" : "", reason));
	warn_of_ranks(document, &job->ended_ranks, "These ranks have ended");
	warn_of_ranks(document, &job->silent_ranks, "These ranks do not answer");
	vector_each(warning, &job->warnings)
		vector_push(&document->warnings, *warning);
}

struct document stacks_describe(const struct waits *waits, uint64_t still_ns, size_t shown_waits,
				bool is_full)
{
	struct document document = { 0 };

	if (waits->has_deadlock)
		explain_deadlock(&document, waits);
	else if (still_ns)
		explain_standstill(&document, waits, still_ns);
	add_signals(&document, waits);
	explain_waits(&document, waits, shown_waits);
	add_tree(&document, waits->job, true, is_full);
	add_tree(&document, waits->job, false, is_full);
	add_warnings(&document, waits->job);
	return document;
}

struct output stacks_output(FILE *stream)
{
	struct output output = { stream, screen_of(stream) };

	if (output.screen.unknown)
		output.screen.width = PIPE_WIDTH;
	return output;
}

static struct error *check_some_are_seen(const struct job *job)
{
	const struct portrait *first = job->portraits.items;

	vector_each(portrait, &job->portraits)
		if (!portrait->facts.refusal)
			return NULL;
	if (!first)
		return error_new("the job has no process left");
	return error_new("cannot attach to process %u: %s", first->facts.pid,
			 portrait_text(first, first->facts.refusal));
}

struct error *stacks_print(const struct subject *subject, const struct stacks_options *options)
{
	scoped(examination_release) struct examination it = { 0 };

	TRY(examine(&it, subject, REQUEST_OF_USER, &options->import));
	TRY(check_some_are_seen(it.waits.job));

	scoped(document_release) struct document document =
		stacks_describe(&it.waits, 0, SHOWN_WAITS, options->is_full);
	struct output output = stacks_output(stdout);
	if (!options->format->for_people) {
		struct block *job = document_table(&document, BLOCK_RECORD, "job", NULL);
		record_number(job, "processes", COLUMN_COUNT,
			      (double)it.waits.job->portraits.count);
		record_text(job, "deadlock",
			    it.waits.has_deadlock ? (*document.blocks.items)->text : NULL);
	}
	return format_write(options->format, &document, &output);
}
