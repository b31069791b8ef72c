#include "launch/stat/stat.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text_buffer.h"
#include "format/experiment.h"
#include "format/launchers.h"
#include "launch/child.h"
#include "launch/collector/collector.h"
#include "launch/launch.h"
#include "launch/program.h"
#include "launch/stat/census.h"
#include "launch/stat/usage.h"

struct job {
	const struct stat_options *options;
	const group_list *groups;
	char **command;
	char *program;
	VECTOR(int) files; /* by group: its data, also where no experiment keeps that */
};

struct pass {
	struct place place;
	struct claim claim;
	struct collector *collector;
	struct tally_events *events;
	struct usage usage;
};

static void pass_release(struct pass *pass)
{
	usage_release(&pass->usage);
	events_release(&pass->events);
	collector_release(&pass->collector);
	claim_release(&pass->claim);
}

/* A clock runs on in the kernel, whatever is asked. */
static void note_counts_without_kernel(struct collector *collector, const counter_list *counters)
{
	scoped(vector_release) text_buffer names = { 0 };

	vector_each(counter, counters) {
		const struct perf_event_attr *event = &counter->terms.items->attributes;
		if (event->exclude_kernel && !counter->in_user && !term_is_clock(event))
			buffer_add_format(&names, "%s%s", names.count ? ", " : "", counter->name);
	}
	if (!names.count)
		return;
	scoped(free_pointer) char *note = text_format("The kernel's part of %s was not counted, as "
						      "kernel.perf_event_paranoid forbids that.",
						      buffer_text(&names));
	collector_note(collector, note);
}

static struct error *prepare(struct pass *pass, const struct job *job,
			     const struct counter_group *group, const char *directory)
{
	struct error *no_problem = NULL;

	TRY(collector_create(&pass->collector, 0, &no_problem));
	TRY(events_open(&pass->events, &group->counters,
			directory || job->options->breakdown ||
				launcher_is_program(basename(job->program))));
	if (directory || pass->place.size != 1)
		TRY(claim_take(&pass->claim, &pass->place, directory, job->command));
	else
		pass->claim =
			(struct claim){ text_copy("memory"),
					.data_file = job->files.items[group - job->groups->items] };
	collector_begin(pass->collector, &pass->claim, &pass->place, UINT64_MAX);
	collector_count(pass->collector, group);
	note_counts_without_kernel(pass->collector, &group->counters);
	usage_start(&pass->usage, collector_stream(pass->collector));
	return NULL;
}

static int follow(struct pass *pass)
{
	struct hub *hub = collector_hub(pass->collector);
	int wait_status = 0;

	events_follow(pass->events, child_pid());
	for (uint32_t seen; seen = hub->doorbell, !child_has_ended(&wait_status);) {
		events_drain(pass->events);
		hub_await(&hub->doorbell, seen,
			  usage_follow(&pass->usage, events_processes(pass->events)));
	}
	usage_end(&pass->usage, child_usage());
	census_record(events_end(pass->events), collector_stream(pass->collector));
	return wait_status;
}

static int count_group(struct pass *pass, const struct job *job, const struct counter_group *group,
		       const char *directory, int *wait_status)
{
	struct error *err = prepare(pass, job, group, directory);
	if (err)
		return place_fail(&pass->place, err, EXIT_OWN_FAILURE);

	int failure =
		child_start(job->program, job->command, environ, collector_hub(pass->collector));
	if (failure) {
		if (pass->claim.data_path)
			claim_withdraw(&pass->claim);
		return place_fail(&pass->place, program_failure(job->command[0], failure),
				  program_failure_status(failure));
	}
	*wait_status = follow(pass);
	err = collector_end(pass->collector, *wait_status);
	if (err)
		place_say_once(&pass->place, err);
	return 0;
}

static char *path_of_descriptor(int descriptor)
{
	return text_format("/proc/self/fd/%d", descriptor);
}

/* Only the last rank of a job to end speaks, and it does for all. */
static void speak(struct pass *pass, const struct job *job, bool was_killed)
{
	scoped(text_list_release) text_list paths = { 0 };
	struct claim *claim = &pass->claim;
	bool speaks = !job->options->quiet;

	if (claim->data_path) {
		close(claim->data_file);
		claim->data_file = -1;
		speaks = claim_finish(claim, &pass->place, was_killed, speaks);
	}
	if (!speaks)
		return;

	scoped(listing_release) DIR *listing = claim->data_path ? opendir(claim->directory) : NULL;
	for (struct dirent *entry; listing && (entry = readdir(listing));)
		if (strstr(entry->d_name, EXPERIMENT_DATA_SUFFIX))
			vector_push(&paths, text_format("%s/%s", claim->directory, entry->d_name));
	if (!claim->data_path)
		vector_push(&paths, path_of_descriptor(claim->data_file));
	if (job->groups->count == 1)
		summary_print(&paths, 1, job->command[0], job->options->breakdown);
	if (claim->data_path)
		say("saved as %s; see it with 'tarry report'", claim->directory);
}

/* For the summary of all groups. */
static void copy_data(const struct claim *claim, int copy)
{
	scoped(mapped_file_release) struct mapped_file data = { 0 };
	struct error *err = mapped_file_open(&data, claim->data_path);

	if (!err && write(copy, data.bytes, data.size) < 0)
		err = error_errno("cannot keep the counts");
	if (err)
		error_report(err, 0);
}

static int run_group(const struct counter_group *group, const char *directory, void *context)
{
	const struct job *job = context;
	scoped(pass_release) struct pass pass = { place_find() };
	int wait_status = 0, failure = count_group(&pass, job, group, directory, &wait_status);

	if (failure)
		return failure;
	speak(&pass, job, WIFSIGNALED(wait_status));
	if (job->groups->count > 1 && pass.claim.data_path)
		copy_data(&pass.claim, job->files.items[group - job->groups->items]);
	return child_imitate_ending(wait_status);
}

static void job_release(struct job *job)
{
	free(job->program);
	vector_each(file, &job->files)
		descriptor_release(file);
	vector_release(&job->files);
}

int stat_program(const struct stat_options *options, const group_list *groups, char **command)
{
	scoped(job_release) struct job job = { options, groups, command };
	scoped(text_list_release) text_list paths = { 0 };
	struct place place = place_find();

	struct error *err = program_find(command[0], &job.program);
	if (err)
		return place_fail(&place, err, program_failure_status(errno));
	for (size_t i = 0; i < groups->count; i++) {
		if (vector_push(&job.files, memfd_create("counts", MFD_CLOEXEC)) < 0)
			return place_fail(&place, error_errno("cannot keep counts"),
					  EXIT_OWN_FAILURE);
		vector_push(&paths, path_of_descriptor(job.files.items[i]));
	}

	int status = groups_run(groups, options->directory, run_group, &job);
	if (groups->count > 1 && !status && !options->quiet)
		summary_print(&paths, groups->count, command[0], options->breakdown);
	return status;
}
