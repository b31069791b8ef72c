#include "switch/names.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "launch/place.h"
#include "switch/launch_line.h"

#define MEASUREMENTS "-measurements"

/* The place of the last such option, or NULL. */
static char *const *find_option(const struct translation *translation, const char *name)
{
	char *const *last = NULL;

	vector_each(option, &translation->options)
		if (strcmp(*option, name) == 0)
			last = option;
	return last;
}

/* Takes `name` over. */
static void offer_output(struct translation *translation, char *name)
{
	if (find_option(translation, "--output")) {
		free(name);
		return;
	}
	vector_push(&translation->options, text_copy("--output"));
	vector_push(&translation->options, name);
}

void name_measurements(struct translation *translation)
{
	scoped(free_pointer) char *job = place_batch_job();
	const char *id = strchr(job, ' ');

	offer_output(translation, text_format("hpctoolkit-%s" MEASUREMENTS "%s%s",
					      basename(translation->operands.items[0]),
					      id ? "-" : "", id ? id + 1 : ""));
}

void name_database(struct translation *translation)
{
	scoped(free_pointer) char *path = realpath(translation->operands.items[0], NULL);
	const char *name = basename(path ?: ""), *middle = strstr(name, MEASUREMENTS);

	offer_output(translation, middle && starts_with(name, "hpctoolkit-")
					  ? text_format("%.*s-database%s", (int)(middle - name),
							name, middle + strlen(MEASUREMENTS))
					  : text_copy("hpctoolkit-database"));
}

/* What the launcher's words, which end at `program`, ask for. Scalasca writes O for unknown. */
static const char *rank_count(char *const *word, char *const *program)
{
	static const char *const options[] = { "--ntasks", "--np", "-np", "--n", "-n" };

	for (; word < program; word++)
		for (size_t i = 0; i < COUNT_OF(options); i++) {
			if (!starts_with(*word, options[i]))
				continue;
			const char *joined = *word + strlen(options[i]);
			const char *count = *joined ? joined + (*joined == '=') : word[1];
			if (*count && !count[strspn(count, "0123456789")])
				return count;
		}
	return getenv("SLURM_NTASKS") ?: "O";
}

void name_archive(struct translation *translation)
{
	const text_list mark = { (char *[]){ "" }, 1 };
	scoped(text_list_release) text_list line = { 0 };
	const char *threads = getenv("OMP_NUM_THREADS") ?: "";
	struct error *err = launch_line(&line, translation, &mark);

	if (err) { /* It comes again when the line is run. */
		error_free(err);
		return;
	}
	char **marked = line.items;
	while (**marked)
		marked++;
	const char *program = basename(marked[1]);
	const char *ranks = marked > line.items ? rank_count(line.items, marked)
			    : *threads		? "O"
						: "";
	offer_output(translation,
		     text_format("scorep_%.*s%s%s%s%s_%s", (int)strcspn(program, "."), program,
				 *ranks ? "_" : "", ranks, *threads ? "x" : "", threads,
				 find_option(translation, "--trace") ? "trace" : "sum"));
}

void name_score(struct translation *translation)
{
	scoped(free_pointer) char *directory = text_format("%s/", translation->operands.items[0]);
	char *const *filter = find_option(translation, "--filter");

	if (strcmp(translation->verb, "score") != 0 || access(directory, W_OK) != 0)
		return;
	translation->standard_output =
		text_format("%sscorep.score%s%s", directory, filter ? "_" : "",
			    filter ? basename(filter[1]) : "");
	translation->also_prints = true;
}

void name_counts(struct translation *translation)
{
	offer_output(translation, text_format("%s.%" PRIu32 ".xml",
					      translation->output_prefix
						      ?: basename(translation->operands.items[0]),
					      (uint32_t)place_find().launch));
}
