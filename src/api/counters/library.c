#include "api/counters/library.h"

#include <dlfcn.h>
#include <libgen.h>

#include "base/installation.h"
#include "host/helper.h"

enum {
	MESSAGE_SIZE = 512
};

static __thread char message[MESSAGE_SIZE];
static char *helper;

int library_outcome(struct error *err)
{
	if (!err)
		return 0;
	snprintf(message, sizeof message, "%s", error_message(err));
	error_free(err);
	return -1;
}

const char *tarry_counters_error(void)
{
	return message;
}

/* At once, since the loader's path may be relative to a directory that the program then leaves. */
__attribute__((constructor)) static void find_helper(void)
{
	Dl_info self;
	scoped(free_pointer) char *path =
		dladdr(&helper, &self) ? realpath(self.dli_fname, NULL) : NULL;

	if (path)
		helper_set_path(helper =
					text_format("%s/tarry/" INSTALLED_ANALYSIS, dirname(path)));
}

static struct error *open_events(struct tarry_counters **counters, const char *events)
{
	scoped(plan_release) struct counter_plan plan = { 0 };
	scoped(free_pointer) char *left_out = NULL;

	TRY(plan_add_events(&plan, events ? events : ""));
	if (plan.formulas.list.count)
		return error_new("%s is a timer of tarry run; count task-clock",
				 plan.formulas.list.items->id);
	TRY(plan_complete(&plan, 0, &left_out));
	return counter_set_open(counters, &plan.counters);
}

struct tarry_counters *tarry_counters_open(const char *events)
{
	struct tarry_counters *counters = NULL;

	library_outcome(open_events(&counters, events));
	return counters;
}
