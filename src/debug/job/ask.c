#include "debug/job/ask.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "format/experiment.h"
#include "launch/inspect/requests.h"

#define PATIENCE_NS (5 * NS_PER_SECOND)

static volatile sig_atomic_t interruption;

static void note_interruption(int number)
{
	interruption = number;
}

static void set_handlers(void (*handler)(int))
{
	signal(SIGINT, handler);
	signal(SIGTERM, handler);
	signal(SIGHUP, handler);
}

/* The names in a directory that are numbers, in order. */
static void list_numbered(number_list *numbers, const char *directory)
{
	scoped(listing_release) DIR *listing = opendir(directory);
	char *rest;

	numbers->count = 0;
	for (struct dirent *entry; listing && (entry = readdir(listing));) {
		uint32_t number = strtoul(entry->d_name, &rest, 10);
		if (rest > entry->d_name && !*rest)
			vector_push(numbers, number);
	}
	numbers_sort(numbers);
}

struct inquiry {
	const char *experiment;
	char *request;
	uint64_t started, announced; /* collectors */
	number_list answers;
	bool is_accounted_for; /* each collector has answered or finished */
};

static void inquiry_release(struct inquiry *inquiry)
{
	free(inquiry->request);
	vector_release(&inquiry->answers);
}

static void await_answers(struct inquiry *inquiry)
{
	size_t all = inquiry->started;
	uint64_t period_ns = requests_period_ns(MAX(all, inquiry->announced)),
		 news_ns = clock_ns(CLOCK_MONOTONIC);

	while (!interruption && inquiry->answers.count < all) {
		size_t before = inquiry->answers.count;
		usleep(period_ns / 1000 / 20);
		list_numbered(&inquiry->answers, inquiry->request);

		uint64_t now = clock_ns(CLOCK_MONOTONIC);
		if (inquiry->answers.count > before)
			news_ns = now;
		inquiry->is_accounted_for =
			inquiry->answers.count +
				experiment_count_marks(inquiry->experiment, EXPERIMENT_FINISHED) >=
			all;
		/* One that answers and then finishes counts twice, so the others get their turn. */
		if (now - news_ns > 2 * period_ns + (inquiry->is_accounted_for ? 0 : PATIENCE_NS))
			return;
	}
}

static struct error *read_answer(struct job *job, const struct inquiry *inquiry, uint32_t rank)
{
	scoped(free_pointer) char *path = text_format("%s/%" PRIu32, inquiry->request, rank);
	scoped(mapped_file_release) struct mapped_file file = { 0 };

	TRY(mapped_file_open(&file, path));
	struct error *err =
		file.size ? portraits_read(&job->portraits, cursor_over(file.bytes, file.size))
			  : NULL;
	return err ? error_wrap(err, "cannot use the answer of rank %" PRIu32, rank) : NULL;
}

/* If only some ranks run under tarry, one without an answer may be any of the others. */
static void add_absent(struct job *job, const struct inquiry *inquiry, uint32_t first, uint32_t end)
{
	if (first < end && !inquiry->is_accounted_for)
		vector_push(&job->silent_ranks, (struct range){ first, end - 1 });
	else if (first < end && inquiry->started == inquiry->announced)
		vector_push(&job->ended_ranks, (struct range){ first, end - 1 });
}

static struct error *read_answers(struct job *job, const struct inquiry *inquiry)
{
	size_t next = 0;

	if (!inquiry->answers.count)
		return error_new(
			"the job of %s does not answer: it has ended, is suspended, or runs "
			"where this directory cannot be seen ('tarry report' tells where its "
			"record ends)",
			inquiry->experiment);
	vector_each(rank, &inquiry->answers) {
		TRY(read_answer(job, inquiry, *rank));
		add_absent(job, inquiry, next, *rank);
		next = *rank + 1;
	}
	add_absent(job, inquiry, next, inquiry->announced);
	return NULL;
}

struct error *ask_collectors(struct job *job, const char *experiment, const char *prefix)
{
	scoped(manifest_release) struct manifest manifest = { 0 };
	scoped(free_pointer) char *name =
		text_format("%s%d-%" PRIx64, prefix, getpid(), clock_ns(CLOCK_REALTIME));
	scoped(inquiry_release) struct inquiry inquiry = {
		experiment, text_format("%s/" EXPERIMENT_REQUESTS "/%s", experiment, name)
	};
	struct stat status;

	TRY(manifest_read(&manifest, experiment));
	inquiry.announced = manifest.collector_count;
	inquiry.started = MAX(experiment_count_marks(experiment, EXPERIMENT_STARTED), 1);
	if (experiment_count_marks(experiment, EXPERIMENT_FINISHED) >= inquiry.started)
		return error_new("the job of %s has ended: 'tarry report' tells how", experiment);
	if (stat(experiment, &status) == 0 && status.st_uid != geteuid())
		return error_new("the owner of %s is user %u, and a job answers only its own user",
				 experiment, status.st_uid);

	set_handlers(note_interruption);
	struct error *err = requests_add(experiment, name);
	if (!err) {
		await_answers(&inquiry);
		err = read_answers(job, &inquiry);
	}
	requests_remove(experiment, name);
	set_handlers(SIG_DFL);
	if (interruption)
		raise(interruption);
	return err;
}
