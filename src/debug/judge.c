#include "debug/judge.h"

#include <errno.h>
#include <inttypes.h>

#include "base/file.h"
#include "format/experiment.h"
#include "launch/inspect/requests.h"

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
	struct output output = { memory_stream(&text, &size), stacks_output(stderr).screen };

	fputs("tarry: ", output.stream);
	write_text(document, &output);
	fclose(output.stream);
	fwrite(text, 1, size, stderr);
	say("this is kept in %s/" EXPERIMENT_HANG, experiment);
}

struct error *judge_job(const struct subject *subject, const struct stacks_options *options,
			uint64_t limit_ns, int *status)
{
	scoped(examination_release) struct examination it = { 0 };
	uint64_t identity;

	*status = 0;
	TRY(examine(&it, subject, REQUEST_OF_JUDGE, &options->import));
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
		stacks_describe(&it.waits, still_ns, SHOWN_WAITS, options->is_full);
	scoped(document_release) struct document whole =
		stacks_describe(&it.waits, still_ns, SIZE_MAX, options->is_full);
	err = keep_in_experiment(subject->experiment, &whole);
	tell_user(&brief, subject->experiment);
	return err;
}
