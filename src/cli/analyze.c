#include "cli/input_options.h"
#include "crew/crew.h"
#include "launch/place.h"

enum {
	OUTPUT,
	ALONE,
	FIRST_INPUT_OPTION
};

static const struct option_row options[] = {
	[OUTPUT] = { "output", 'o', "DIR", "a new directory for the result" },
	[ALONE] = { "alone", 0, NULL, "do not share the work with the launch's other processes" },
	INPUT_OPTION_ROWS,
};

static const char *output;
static bool alone;
static struct input_options input;

static struct error *set_option(size_t index, const char *argument)
{
	if (index >= FIRST_INPUT_OPTION)
		return input_set_option(&input, index - FIRST_INPUT_OPTION, argument);
	if (index == OUTPUT)
		output = argument;
	alone |= index == ALONE;
	return NULL;
}

static struct place find_place(void)
{
	return alone ? (struct place){ .size = 1 } : place_find();
}

static int report_once(struct error *err, int status)
{
	struct place place = find_place();

	return place_fail(&place, err, status);
}

/* Of a large launch only every n-th process is needed, so that those lie on many machines. */
static bool find_seat(const struct place *place, struct crew *crew)
{
	uint32_t size = MAX(place->size, 1), stride = (size + CREW_LIMIT - 1) / CREW_LIMIT;

	*crew = (struct crew){ place->launch, place->rank / stride, (size + stride - 1) / stride };
	return place->rank % stride == 0 && crew->member < crew->size;
}

static int execute(int operand_count, char **operands)
{
	struct place place = find_place();
	struct crew crew;
	if (!find_seat(&place, &crew))
		return 0;

	scoped(free_pointer) char *path = NULL;
	int status = input_operand(&analyze_verb, operand_count, operands, &path);
	if (status)
		return status;

	scoped(result_release) struct result result;
	result_init(&result);
	struct error *err =
		input_analyze(&result, path, output, &input, crew.size > 1 ? &crew : NULL);
	if (err)
		return place_fail(&place, err, EXIT_BAD_INPUT);
	if (!crew_leads(&crew))
		return 0;
	vector_each(warning, &result.warnings)
		say("%s", tree_text(&result.tree, *warning));
	return 0;
}

const struct verb analyze_verb = {
	.name = "analyze",
	.operands = "[INPUT]",
	.description =
		"Finds the waits, their causes and the critical path, and stores the result in\n"
		"DIR, which is then an INPUT itself, or else in the experiment. 'tarry report'\n"
		"does this on demand. Under an MPI launcher the processes share the work.",
	.options = options,
	.option_count = COUNT_OF(options),
	.examples = "tarry analyze --jobs 16\n"
		    "mpirun -n 16 tarry analyze\n"
		    "tarry analyze traces.otf2 -o analysed --classic",
	.bad_usage_status = EXIT_BAD_USAGE,
	.report_error = report_once,
	.set_option = set_option,
	.execute = execute,
};
