#include "base/plugin.h"
#include "binary/binary.h"
#include "cli/verb.h"
#include "host/inventory.h"
#include "host/permissions.h"
#include "import/operands.h"
#include "import/xml/perfsuite.h"

enum task {
	EVENTS,
	ENCODE,
	EVENT_LIST,
	METRIC_FILE,
	SPLIT_DWARF,
	EVERYTHING
};

static const struct option_row rows[] = {
	[EVENTS] = { "events", 0, NULL, "list every event that works, with its meaning" },
	[ENCODE] = { "encode", 0, NULL }, /* print the terms of events, untried */
	[EVENT_LIST] = { "event-list", 0, NULL, "print PerfSuite's event list FILE as text" },
	[METRIC_FILE] = { "metric-file", 0, NULL, "print PerfSuite's metrics in FILE as formulas" },
	[SPLIT_DWARF] = { "split-dwarf", 0, NULL }, /* list the .dwo files of a binary */
};

static const struct {
	const char *title, *what;
} support[] = {
	{ "MPI", "Open MPI, MPICH and those of its ABI, and the standard ABI of MPI 5" },
	{ "OpenMP", "GCC's libgomp, and runtimes with OMPT such as LLVM's and Intel's" },
	{ "GPUs", "OpenCL, OpenACC, OpenMP target" },
#ifdef TARRY_WITH_CUDA
	{ "CUDA", "yes" },
#else
	{ "CUDA", "no: build where cuda.h and cupti.h are found" },
#endif
#ifdef TARRY_WITH_JAVA
	{ "Java", "HotSpot" },
#else
	{ "Java", "no: build on x86-64 where jvmti.h is found" },
#endif
};

static enum task task = EVERYTHING;

static struct error *set_option(size_t index, const char *argument UNUSED)
{
	if (task != EVERYTHING && task != index)
		return error_new("--%s and --%s do not go together", rows[task].name,
				 rows[index].name);
	task = index;
	return NULL;
}

static void print_everything(void)
{
	inventory_print_machine(stdout);
	putchar('\n');
	inventory_print_events(stdout, false);
	puts("\nThis build measures");
	for (size_t i = 0; i < COUNT_OF(support); i++)
		printf("  %-8s%s\n", support[i].title, support[i].what);
	puts("\nPermitted");
	permissions_print(stdout);
}

static struct error *convert(const char *operand)
{
	scoped(free_pointer) char *path = NULL;

	TRY(inputs_gather(&path, (char *[]){ (char *)operand }, 1));
	return task == EVENT_LIST
		       ? PLUGIN_CALL("xml_import", perfsuite_print_events, path, stdout)
		       : PLUGIN_CALL("xml_import", perfsuite_print_metrics, path, stdout);
}

static struct error *list_split_files(const char *path)
{
	scoped(binary_close) struct binary *binary = NULL;

	TRY(binary_open(path, NULL, NULL, &binary));
	binary_print_split_files(binary, stdout);
	return NULL;
}

static int execute(int count, char **operands)
{
	bool takes_file = task == EVENT_LIST || task == METRIC_FILE || task == SPLIT_DWARF;

	if (takes_file ? count != 1 : task == ENCODE ? !count : task == EVENTS && count)
		return verb_reject(&info_verb, error_new("--%s takes %s", rows[task].name,
							 takes_file ? "one file"
							 : count    ? "no operand"
								    : "events"));
	if (takes_file) {
		struct error *err =
			task == SPLIT_DWARF ? list_split_files(operands[0]) : convert(operands[0]);
		return err ? error_report(err, EXIT_BAD_INPUT) : 0;
	}
	if (task == ENCODE)
		inventory_encode(stdout, operands, count);
	else if (task == EVENTS)
		inventory_print_events(stdout, true);
	else if (count)
		return inventory_explain_events(stdout, operands, count) ? 0 : EXIT_BAD_INPUT;
	else
		print_everything();
	return 0;
}

const struct verb info_verb = {
	.name = "info",
	.operands = "[EVENT]... | FILE",
	.description =
		"Tells what this machine has and permits: processors, caches, the events that\n"
		"really work, what this build measures, and how to lift each limit. With events,\n"
		"it says what they are made of and whether they work, and exits with 1 if not.",
	.options = rows,
	.option_count = COUNT_OF(rows),
	.examples = "tarry info\n"
		    "tarry info --events | grep -i miss\n"
		    "tarry info PAPI_DP_OPS cycles:pp",
	.bad_usage_status = EXIT_BAD_USAGE,
	.set_option = set_option,
	.execute = execute,
};
