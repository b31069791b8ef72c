#include "debug/stacks.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "debug/explain.h"
#include "debug/frames.h"
#include "debug/words.h"
#include "format/experiment.h"
#include "launch/inspect/requests.h"

enum {
	GAP_US = 500 * 1000,
	LONG_GAP_US = 4 * GAP_US,
	SHOWN_WAITS = 32,
	PIPE_WIDTH = 120
};

struct examination {
	struct job first, second, third;
	struct waits waits; /* of one of them */
};

static void examination_release(struct examination *examination)
{
	waits_release(&examination->waits);
	job_release(&examination->first);
	job_release(&examination->second);
	job_release(&examination->third);
}

static size_t count_stuck(const struct waits *waits)
{
	size_t count = 0;

	for (size_t i = 0; i < waits->job->threads.count; i++)
		count += waits->parties.items[i].is_stuck;
	return count;
}

/* A deadlock is told once, so those who came late to it, or had no core meanwhile, get more time.
 */
static void add_latecomers(struct examination *it, const struct subject *subject,
			   const char *request, const struct stacks_options *options)
{
	uint64_t gap_ns = LONG_GAP_US * UINT64_C(1000);
	scoped(waits_release) struct waits suspected = waits_find(&it->second, NULL, gap_ns);

	if (count_stuck(&suspected) <= count_stuck(&it->waits))
		return;
	usleep(LONG_GAP_US);
	struct error *err = subject_take(&it->third, subject, request, &options->import);
	if (err) {
		error_free(err);
		return;
	}
	struct waits later = waits_find(&it->third, &it->second, gap_ns);
	bool has_more = count_stuck(&later) > count_stuck(&it->waits);
	waits_release(has_more ? &it->waits : &later);
	if (has_more)
		it->waits = later;
}

/* Portraits are not taken at one instant, so what looks like a deadlock gets a second look. */
static struct error *examine(struct examination *it, const struct subject *subject,
			     const char *request, const struct stacks_options *options)
{
	uint64_t gap_ns = GAP_US * UINT64_C(1000);

	TRY(subject_take(&it->first, subject, request, &options->import));
	it->waits = waits_find(&it->first, NULL, gap_ns);
	if (!it->waits.has_deadlock)
		return NULL;
	waits_release(&it->waits);
	usleep(GAP_US);
	struct error *err = subject_take(&it->second, subject, request, &options->import);
	/* If the job has ended meanwhile, nobody has stayed. */
	it->waits = err ? waits_find(&it->first, &(struct job){ 0 }, gap_ns)
			: waits_find(&it->second, &it->first, gap_ns);
	if (!err && it->waits.has_deadlock)
		add_latecomers(it, subject, request, options);
	error_free(err);
	return NULL;
}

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

/* `still_ns` is 0 unless there is a standstill to tell of. */
static struct document describe(const struct waits *waits, uint64_t still_ns, size_t shown_waits,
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

static struct output output_to(FILE *stream)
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

	TRY(examine(&it, subject, REQUEST_OF_USER, options));
	TRY(check_some_are_seen(it.waits.job));

	scoped(document_release) struct document document =
		describe(&it.waits, 0, SHOWN_WAITS, options->is_full);
	struct output output = output_to(stdout);
	if (!options->format->for_people) {
		struct block *job = document_table(&document, BLOCK_RECORD, "job", NULL);
		record_number(job, "processes", COLUMN_COUNT,
			      (double)it.waits.job->portraits.count);
		record_text(job, "deadlock",
			    it.waits.has_deadlock ? (*document.blocks.items)->text : NULL);
	}
	return format_write(options->format, &document, &output);
}

/* How long the whole job has stood still, and a hash of since when. */
static uint64_t standstill_ns(const struct job *job, uint64_t *identity)
{
	uint64_t ns = job->portraits.count && !job->silent_ranks.count ? UINT64_MAX : 0;
	bool uses_mpi = false, computes = false;

	*identity = 0;
	vector_each(thread, &job->threads) {
		const struct portrait_facts *facts = &thread->portrait->facts;
		uses_mpi |= thread->row->call || (facts->has_mpi && !facts->has_begun_to_finalize);
		computes |= thread->row->state == 'R';
		ns = MIN(ns, facts->still_ns);
		*identity = MAX(*identity, hash_mix(0, facts->still_since));
	}
	return ns == UINT64_MAX || (computes && !uses_mpi) ? 0 : ns;
}

/* The latest explanation comes first. */
static struct error *keep_in_experiment(const char *experiment, const struct document *document)
{
	scoped(free_pointer) char *path = text_format("%s/" EXPERIMENT_HANG, experiment);
	scoped(vector_release) byte_vector earlier = system_file_read("%s", path);
	scoped(output_file_release) struct output_file file = { 0 };

	TRY(output_file_open(&file, path));
	write_text(document, &(struct output){ file.stream, { PIPE_WIDTH } });
	if (earlier.count)
		fprintf(file.stream, "\nEarlier:\n\n%s", earlier.items);
	return output_file_commit(&file);
}

/* In one write, so that a launcher does not mix it with the program's lines. */
static void tell_user(const struct document *document, const char *experiment)
{
	scoped(free_pointer) char *text = NULL;
	size_t size;
	struct output output = { memory_stream(&text, &size), output_to(stderr).screen };

	fputs("tarry: ", output.stream);
	write_text(document, &output);
	fclose(output.stream);
	fwrite(text, 1, size, stderr);
	say("this is kept in %s/" EXPERIMENT_HANG, experiment);
}

struct error *stacks_judge(const struct subject *subject, const struct stacks_options *options,
			   uint64_t limit_ns, int *status)
{
	scoped(examination_release) struct examination it = { 0 };
	uint64_t identity;

	*status = 0;
	TRY(examine(&it, subject, REQUEST_OF_JUDGE, options));
	uint64_t still_ns = standstill_ns(it.waits.job, &identity);
	if (!it.waits.has_deadlock && still_ns < limit_ns)
		return NULL;

	scoped(free_pointer) char *mark = it.waits.has_deadlock
						  ? text_copy("told-deadlock")
						  : text_format("told-%" PRIx64, identity);
	struct error *err = requests_add(subject->experiment, mark);
	if (err && errno == EEXIST)
		error_free(take(&err));
	else if (!err)
		*status = it.waits.has_deadlock ? EXIT_DEADLOCK : EXIT_STANDSTILL;
	if (!*status)
		return err;

	scoped(document_release) struct document brief =
		describe(&it.waits, still_ns, SHOWN_WAITS, options->is_full);
	scoped(document_release) struct document whole =
		describe(&it.waits, still_ns, SIZE_MAX, options->is_full);
	err = keep_in_experiment(subject->experiment, &whole);
	tell_user(&brief, subject->experiment);
	return err;
}
