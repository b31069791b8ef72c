#include "launch/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/installation.h"
#include "base/memory.h"
#include "launch/child.h"
#include "launch/claim.h"
#include "launch/collector/collector.h"
#include "launch/inspect/lookout.h"
#include "launch/program.h"

/* More would hold the job's allocation while one core works. */
enum {
	SUMMARY_BYTE_LIMIT = 64 << 20,
	SUMMARY_RANK_LIMIT = 512,
	SUMMARY_NAP_US = 2000
};

/* By default a job's collectors share a budget, within these bounds for each. */
enum {
	JOB_BUDGET_MIB = 16384,
	LEAST_BUDGET_MIB = 64,
	MOST_BUDGET_MIB = 2048
};

struct run {
	const struct launch_options *options;
	struct place place;
	struct claim claim;
	struct collector *collector;
	char *program, *runtime;
	bool could_not_write;
	const char *obstacle; /* to loading the runtime */
	bool unmeasured;
};

static void run_release(struct run *run)
{
	collector_release(&run->collector);
	claim_release(&run->claim);
	free(run->program);
	free(run->runtime);
}

/* Tells of something that will be missing, now and in the report. Frees `err`. */
static void warn(struct run *run, struct error *err)
{
	collector_note(run->collector, error_message(err));
	if (run->options->quiet)
		error_free(err);
	else
		place_say_once(&run->place, err);
}

static struct error *find_runtime(struct run *run)
{
	run->runtime = installation_path(INSTALLED_RUNTIME);
	if (access(run->runtime, R_OK))
		return error_errno("cannot read tarry's library %s", run->runtime);
	if (!strpbrk(run->runtime, ": "))
		return NULL;

	/* The loader splits its list at these characters, so it gets another name for the file. */
	int descriptor = open(run->runtime, O_RDONLY | O_CLOEXEC);
	if (descriptor < 0)
		return error_errno("cannot read tarry's library %s", run->runtime);
	free(run->runtime);
	run->runtime = text_format("/proc/%d/fd/%d", getpid(), descriptor);
	return NULL;
}

static uint64_t trace_budget(const struct run *run)
{
	uint64_t share_mib = JOB_BUDGET_MIB / MAX(run->place.size, 1);
	uint64_t mib = run->options->trace_budget_mib;

	return (mib ? mib : MIN(MAX(share_mib, LEAST_BUDGET_MIB), MOST_BUDGET_MIB)) << 20;
}

static struct error *prepare(struct run *run, char **command)
{
	struct error *rate_problem = NULL;

	TRY(find_runtime(run));
	TRY(collector_create(&run->collector, run->options->rate_hz, &rate_problem));
	struct error *err =
		collector_set_regions(run->collector, &run->options->regions)
			?: claim_take(&run->claim, &run->place, run->options->directory, command);
	if (err) {
		error_free(rate_problem);
		return err;
	}
	collector_hub(run->collector)->watches_progress = run->options->hang_after_ns > 0;
	collector_begin(run->collector, &run->claim, &run->place, trace_budget(run));
	collector_count(run->collector, run->options->counters);

	run->obstacle = program_obstacle(run->program);
	run->unmeasured = run->obstacle && !program_can_be_sampled(run->program);
	if (run->unmeasured) {
		warn(run, error_new("%s runs unmeasured: %s", command[0], run->obstacle));
	} else if (run->obstacle) {
		scoped(free_pointer) char *sentence =
			program_explain_sampling(command[0], run->obstacle);
		warn(run, error_new("%s", sentence));
	}
	if (rate_problem)
		warn(run, rate_problem);
	return NULL;
}

static int start_program(struct run *run, char **command)
{
	struct handover handover = collector_handover(run->collector);
	scoped(free_pointer) char **space =
		allocate(handover_space(environ, run->runtime), sizeof *space);
	char **environment =
		run->obstacle ? environ : handover_extend(space, environ, run->runtime, &handover);

	return child_start(run->program, command, environment, collector_hub(run->collector));
}

static int collect(struct run *run)
{
	scoped(lookout_release) struct lookout lookout = { run->options, &run->place,
							   run->claim.directory, run->collector,
							   child_pid() };
	int wait_status = 0;

	collector_follow(run->collector, child_pid(), run->obstacle);
	for (bool ended = false; !ended;) {
		uint32_t seen = collector_hub(run->collector)->doorbell;
		ended = child_has_ended(&wait_status);
		struct error *err = ended ? collector_end(run->collector, wait_status)
					  : collector_serve(run->collector, seen);
		/* Said even when quiet, since the experiment cannot take a note. */
		run->could_not_write |= err != NULL;
		if (err)
			place_say_once(&run->place, err);
		if (!ended)
			lookout_serve(&lookout);
	}
	return wait_status;
}

/* Returns false if there is no analysis program, or it failed or was interrupted. */
static bool print_summary(const char *experiment)
{
	scoped(free_pointer) char *analysis = installation_path(INSTALLED_ANALYSIS);
	char *arguments[] = { analysis, "report", "--", (char *)experiment, NULL };
	pid_t pid;
	int status = 0;

	dup2(STDERR_FILENO, STDOUT_FILENO);
	if (posix_spawn(&pid, analysis, NULL, NULL, arguments, environ))
		return false;
	while (waitpid(pid, &status, WNOHANG) == 0) {
		if (child_was_told_to_end())
			kill(pid, SIGKILL);
		usleep(SUMMARY_NAP_US);
	}
	return status == 0;
}

static void speak_for_job(const struct run *run, bool job_has_ended)
{
	uint32_t ranks = run->place.size;
	bool small = ranks && ranks <= SUMMARY_RANK_LIMIT &&
		     collector_bytes(run->collector) * ranks <= SUMMARY_BYTE_LIMIT;

	if (run->unmeasured || run->could_not_write)
		return;
	if (access(run->claim.data_path, F_OK))
		say("%s was removed while the program ran", run->claim.data_path);
	else if (!collector_process_count(run->collector))
		say("nothing was measured: no process loaded %s", run->runtime);
	else if (small && job_has_ended && !child_was_told_to_end() &&
		 print_summary(run->claim.directory))
		say("saved as %s; more with 'tarry report --help'", run->claim.directory);
	else
		say("saved as %s; see it with 'tarry report'", run->claim.directory);
}

int launch(const struct launch_options *options, char **command)
{
	scoped(run_release) struct run run = { .options = options, .place = place_find() };

	struct error *err = program_find(command[0], &run.program);
	if (err)
		return place_fail(&run.place, err, program_failure_status(errno));
	err = prepare(&run, command);
	if (err)
		return place_fail(&run.place, err, EXIT_OWN_FAILURE);

	int failure = start_program(&run, command);
	if (failure) {
		claim_withdraw(&run.claim);
		return place_fail(&run.place, program_failure(command[0], failure),
				  program_failure_status(failure));
	}

	claim_start(&run.claim);
	int wait_status = collect(&run);
	/* Closing is what makes an NFS client send the data. */
	close(run.claim.data_file);
	run.claim.data_file = -1;
	if (claim_finish(&run.claim, &run.place, WIFSIGNALED(wait_status), !options->quiet))
		speak_for_job(&run, !WIFSIGNALED(wait_status) || run.place.size == 1);
	/* Once we are gone the launcher may kill the other collectors, with their last records. */
	if (WIFSIGNALED(wait_status) && run.place.size != 1 && !child_was_told_to_end())
		usleep(COLLECTOR_LAG_US);
	return child_imitate_ending(wait_status);
}
