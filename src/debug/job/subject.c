#include "debug/job/subject.h"

#include <sys/stat.h>
#include <unistd.h>

#include "debug/job/ask.h"
#include "debug/job/core.h"
#include "launch/inspect/portray.h"

void subject_release(struct subject *subject)
{
	vector_release(&subject->processes);
	vector_release(&subject->cores);
	vector_release(&subject->programs);
}

struct error *subject_parse_pid(const char *text, pid_t *pid)
{
	long number = text[strspn(text, "0123456789")] ? 0 : strtol(text, NULL, 10);

	if (number <= 0 || number > INT32_MAX || !family_thread_state((pid_t)number, (pid_t)number))
		return error_new("there is no process %s", text);
	*pid = family_leader((pid_t)number);
	return NULL;
}

static struct error *add_operand(struct subject *subject, const char *operand)
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };
	bool is_number = *operand && !operand[strspn(operand, "0123456789")];
	struct stat status;
	pid_t pid = 0;

	if (is_number &&
	    (access(operand, F_OK) || family_thread_state(atoi(operand), atoi(operand)))) {
		TRY(subject_parse_pid(operand, &pid));
		vector_push(&subject->processes, pid);
	} else if (stat(operand, &status)) {
		return error_errno("cannot read %s", operand);
	} else if (S_ISDIR(status.st_mode)) {
		if (subject->experiment)
			return error_new("name one experiment at a time");
		subject->experiment = operand;
	} else {
		TRY(mapped_file_open(&file, operand));
		if (core_is_binary(&file))
			vector_push(&subject->programs, operand);
		else
			vector_push(&subject->cores, operand);
	}
	return NULL;
}

struct error *subject_parse(struct subject *subject, char **operands)
{
	for (; *operands; operands++)
		TRY(add_operand(subject, *operands));
	if (subject->programs.count && !subject->cores.count)
		return error_new("%s is a program: name its process, or its core file too",
				 *subject->programs.items);
	if (subject->experiment && (subject->processes.count || subject->cores.count))
		return error_new("name an experiment alone, without processes or cores");
	vector_push(&subject->programs, NULL);
	return NULL;
}

static struct error *take_processes(struct job *job, const pid_list *roots)
{
	scoped(vector_release) pid_list members = { 0 };
	bool has_launcher = roots->count == 1;

	vector_each(root, roots)
		has_launcher &= family_list(*root, &members);
	if (roots->count && !members.count)
		return error_new(
			"no program runs in or below process %d on this machine; for ranks on "
			"others, start them with 'tarry run' and name the experiment",
			*roots->items);
	portray_processes(&job->portraits, &members, has_launcher);
	return NULL;
}

/* One bad core among many costs only itself. */
static struct error *take_cores(struct job *job, const struct subject *subject,
				const struct import_options *options)
{
	vector_each(path, &subject->cores) {
		scoped(mapped_file_release) struct mapped_file file = { 0 };
		struct error *err = mapped_file_open(&file, *path)
					    ?: core_portray(job, &file, *path, options,
							    subject->programs.items);
		if (err && !job->portraits.count &&
		    path + 1 == subject->cores.items + subject->cores.count)
			return err;
		if (err)
			job_warn(job, "%s.", error_message(err));
		error_free(err);
	}
	return NULL;
}

struct error *subject_take(struct job *job, const struct subject *subject, const char *request,
			   const struct import_options *options)
{
	if (subject->experiment)
		TRY(ask_collectors(job, subject->experiment, request));
	TRY(take_processes(job, &subject->processes));
	TRY(take_cores(job, subject, options));
	job_complete(job, subject->experiment, options);
	return NULL;
}
