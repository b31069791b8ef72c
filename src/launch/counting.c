#include "launch/counting.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text_buffer.h"
#include "host/probe.h"
#include "launch/child.h"
#include "launch/launch.h"
#include "launch/place.h"

struct error *groups_make(group_list *groups, const struct counter_plan *plan, bool per_group)
{
	const counter_list *counters = &plan->counters;
	size_t first = 0;

	do {
		size_t size = probe_group_size(counters, first, !per_group);
		vector_push(groups,
			    (struct counter_group){ { size ? counters->items + first : NULL, size },
						    &plan->formulas });
		first += size;
	} while (first < counters->count);
	if (groups->count > 1 && !per_group)
		return error_new("cannot count %s: no debug register is left for it; --per-group "
				 "runs the program as often as it takes",
				 groups->items[1].counters.items->name);
	if (groups->count > 1 && place_find().has_launcher)
		return error_new("--per-group needs %zu runs, so tarry must start the launcher, as "
				 "in 'tarry stat --per-group ... mpirun ./app'",
				 groups->count);
	return NULL;
}

static char *directory_of_pass(const char *directory, size_t index)
{
	int length = directory ? (int)strlen(directory) : 0;

	while (length > 1 && directory[length - 1] == '/')
		length--;
	return directory ? text_format("%.*s-%zu", length, directory, index + 1) : NULL;
}

int groups_run(const group_list *groups, const char *directory,
	       int (*pass)(const struct counter_group *group, const char *directory, void *context),
	       void *context)
{
	int wait_status = 0;

	if (groups->count == 1)
		return pass(groups->items, directory, context);
	for (size_t i = 0; directory && i < groups->count; i++) {
		scoped(free_pointer) char *name = directory_of_pass(directory, i);
		if (access(name, F_OK) == 0)
			return error_report(error_new("%s already exists, and tarry overwrites "
						      "nothing: give a new name with -o",
						      name),
					    EXIT_OWN_FAILURE);
	}
	for (size_t i = 0; i < groups->count && !wait_status; i++) {
		scoped(free_pointer) char *name = directory_of_pass(directory, i);
		void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
		pid_t pid = fork();
		if (pid == 0) {
			signal(SIGCHLD, on_child);
			prctl(PR_SET_PDEATHSIG, SIGTERM);
			_exit(pass(&groups->items[i], name, context));
		}
		if (pid < 0 || waitpid(pid, &wait_status, 0) < 0)
			return error_report(error_errno("cannot start a run"), EXIT_OWN_FAILURE);
		signal(SIGCHLD, on_child);
	}
	return child_imitate_ending(wait_status);
}

void group_record(const struct counter_group *group, struct stream_writer *stream)
{
	uint64_t index = 0, factor;

	vector_each(counter, &group->counters)
		vector_each(term, &counter->terms) {
			const char *name = term == counter->terms.items ? counter->name : NULL;
			memcpy(&factor, &term->factor, sizeof factor);
			stream_writer_add(stream, RECORD_COUNTER,
					  FIELDS(index++, factor, term->joins), name,
					  name ? strlen(name) : 0);
		}
	vector_each(formula, &group->formulas->list) {
		scoped(vector_release) text_buffer texts = { 0 };
		buffer_add(&texts, formula->id, strlen(formula->id) + 1);
		buffer_add(&texts, formula->text, strlen(formula->text) + 1);
		buffer_add_text(&texts, formula->meaning);
		stream_writer_add(stream, RECORD_FORMULA, FIELDS(0), texts.items,
				  MIN(texts.count, RECORD_BLOB_LIMIT));
	}
}
