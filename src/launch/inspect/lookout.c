#include "launch/inspect/lookout.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/installation.h"
#include "format/experiment.h"
#include "launch/inspect/portray.h"
#include "launch/inspect/requests.h"

#define GRACE_NS (3 * NS_PER_SECOND)

enum {
	LOOKS_PER_LIMIT = 10,
	MOST_LIMITS_BETWEEN_JUDGES = 8
};

static void look(struct lookout *lookout)
{
	uint64_t limit_ns = lookout->options->hang_after_ns;

	progress_look(&lookout->progress, collector_pool(lookout->collector), lookout->program,
		      limit_ns);
	lookout->next_look_ns = clock_ns(CLOCK_MONOTONIC) + limit_ns / LOOKS_PER_LIMIT;
}

static void answer(struct lookout *lookout, const char *path)
{
	scoped(output_file_release) struct output_file file = { 0 };
	scoped(portraits_release) portrait_list portraits = { 0 };
	scoped(vector_release) pid_list family = { 0 };
	bool has_launcher = family_list(lookout->program, &family);

	portray_processes(&portraits, &family, has_launcher);
	if (lookout->options->hang_after_ns) {
		look(lookout);
		vector_each(portrait, &portraits) {
			portrait->facts.still_since = lookout->progress.still_since_ns;
			portrait->facts.still_ns =
				clock_ns(CLOCK_MONOTONIC) - lookout->progress.still_since_ns;
		}
	}

	/* The asker may have given up, and tells the user of any answer that is missing. */
	struct error *err = output_file_open(&file, path);
	if (!err) {
		portraits_write(&portraits, file.stream);
		err = output_file_commit(&file);
	}
	error_free(err);
}

static void signal_family(const struct lookout *lookout, int number)
{
	scoped(vector_release) pid_list family = { 0 };

	if (number == SIGKILL)
		family_list(lookout->program, &family);
	vector_each(pid, &family)
		kill(*pid, number);
	kill(lookout->program, number);
}

static void end_program(struct lookout *lookout)
{
	if (lookout->kill_ns)
		return;
	lookout->kill_ns = clock_ns(CLOCK_MONOTONIC) + GRACE_NS;
	signal_family(lookout, SIGTERM);
}

static void take_requests(struct lookout *lookout)
{
	int requests = requests_open(lookout->experiment);
	scoped(listing_release) DIR *listing = requests < 0 ? NULL : fdopendir(requests);

	for (struct dirent *entry; listing && (entry = readdir(listing));) {
		bool is_judge = starts_with(entry->d_name, REQUEST_OF_JUDGE);
		scoped(free_pointer) char *path =
			text_format("%s/" EXPERIMENT_REQUESTS "/%s/%u", lookout->experiment,
				    entry->d_name, lookout->place->rank);

		if (strcmp(entry->d_name, MARK_END) == 0)
			end_program(lookout);
		if (!(is_judge || starts_with(entry->d_name, REQUEST_OF_USER)) ||
		    access(path, F_OK) == 0)
			continue;
		if (is_judge)
			lookout->judged_ns = clock_ns(CLOCK_MONOTONIC);
		answer(lookout, path);
	}
}

/* As the limit passes, and then ever more rarely: those waited for may have ended meanwhile. */
static bool wants_judge(const struct lookout *lookout, uint64_t now)
{
	uint64_t limit_ns = lookout->options->hang_after_ns,
		 since = lookout->progress.stuck_since_ns;
	uint64_t pause_ns =
		lookout->judged_ns < since + limit_ns
			? limit_ns / 4
			: MIN(lookout->judged_ns - since, MOST_LIMITS_BETWEEN_JUDGES * limit_ns);

	return since && !lookout->kill_ns && now - lookout->judged_ns >= pause_ns;
}

static void start_judge(struct lookout *lookout, uint64_t now)
{
	scoped(free_pointer) char *analysis = installation_path(INSTALLED_ANALYSIS);
	scoped(free_pointer) char *limit = text_format(
		"--hang-after=%.9f", (double)lookout->options->hang_after_ns / NS_PER_SECOND);
	char *arguments[] = { analysis, "stacks", limit, "--", (char *)lookout->experiment, NULL };
	struct error *err = requests_add(lookout->experiment, MARK_JUDGING);

	/* Another collector was first, and its judge's request is about to come. */
	if (err) {
		error_free(err);
		return;
	}
	lookout->judged_ns = now;
	if (posix_spawn(&lookout->judge, analysis, NULL, NULL, arguments, environ) == 0)
		return;
	/* The mark stays, so that this is said once. */
	lookout->judge = 0;
	say("the job may hang, but this tarry was built to measure only: ask a full build with "
	    "'tarry stacks %s'",
	    lookout->experiment);
}

/* The first paragraph of the latest explanation goes into the report. */
static void note_verdict(const struct lookout *lookout, bool is_deadlock, bool ends_job)
{
	scoped(vector_release) byte_vector text =
		system_file_read("%s/" EXPERIMENT_HANG, lookout->experiment);
	char *end = strstr(text.items, "\n\n");

	if (end)
		*end = '\0';
	for (char *at = text.items; (at = strchr(at, '\n'));)
		*at = ' ';
	scoped(free_pointer) char *sentence =
		text_format("%s%s See " EXPERIMENT_HANG " in the experiment.", text.items,
			    ends_job ? " tarry then ended the job." : "");
	collector_note_hang(lookout->collector, is_deadlock || ends_job, sentence);
}

static void hear_judge(struct lookout *lookout)
{
	enum hang_ending ending = lookout->options->hang_ending;
	int status = 0;

	if (!waitpid(lookout->judge, &status, WNOHANG))
		return;
	int verdict = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
	bool has_spoken = verdict == EXIT_DEADLOCK || verdict == EXIT_STANDSTILL;
	bool ends_job = (has_spoken && ending == END_ON_HANG) ||
			(verdict == EXIT_DEADLOCK && ending == END_ON_DEADLOCK);
	if (has_spoken)
		note_verdict(lookout, verdict == EXIT_DEADLOCK, ends_job);
	if (ends_job) {
		say("ending the job, as --end-on asks");
		error_free(requests_add(lookout->experiment, MARK_END));
	}
	lookout->judge = 0;
	requests_remove(lookout->experiment, MARK_JUDGING);
}

void lookout_serve(struct lookout *lookout)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (lookout->judge)
		hear_judge(lookout);
	if (lookout->kill_ns && now >= lookout->kill_ns)
		signal_family(lookout, SIGKILL);
	if (lookout->options->hang_after_ns && now >= lookout->next_look_ns)
		look(lookout);
	if (now < lookout->next_request_ns)
		return;
	lookout->next_request_ns = now + requests_period_ns(lookout->place->size);
	take_requests(lookout);
	now = clock_ns(CLOCK_MONOTONIC);
	if (!lookout->judge && wants_judge(lookout, now))
		start_judge(lookout, now);
}

void lookout_release(struct lookout *lookout)
{
	if (lookout->judge) {
		kill(lookout->judge, SIGTERM);
		waitpid(lookout->judge, NULL, 0);
		requests_remove(lookout->experiment, MARK_JUDGING);
	}
	map_release(&lookout->progress.waits);
}
