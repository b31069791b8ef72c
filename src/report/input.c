#include "report/input.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/check.h"
#include "base/file.h"
#include "base/progress.h"
#include "crew/crew.h"
#include "format/experiment.h"
#include "import/sources.h"
#include "model/counters.h"
#include "model/derived.h"
#include "model/store.h"
#include "report/provenance.h"
#include "report/result_directory.h"

enum input_kind {
	INPUT_EXPERIMENT,
	INPUT_RESULT, /* a result without the data that it was made from */
	INPUT_OTHER,  /* for the importers to read or refuse */
};

struct input {
	const char *path;
	enum input_kind kind;
	char *result_path;
	struct survey survey;
};

static void input_release(struct input *input)
{
	free(input->result_path);
}

static bool succeeded(struct error *err)
{
	error_free(err);
	return !err;
}

/* Also of one whose format is too new to be read. */
static bool experiment_start(const char *path, uint64_t *start_unix_ns)
{
	scoped(manifest_release) struct manifest manifest = { 0 };
	bool readable = succeeded(manifest_read(&manifest, path));

	*start_unix_ns = manifest.start_unix_ns;
	return readable || manifest.start_unix_ns;
}

static bool file_satisfies(const char *path, bool (*test)(const uint8_t *bytes, size_t size))
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };

	return succeeded(mapped_file_open(&file, path)) && test(file.bytes, file.size);
}

static struct input input_examine(const char *path)
{
	struct input input = { path, INPUT_OTHER };
	uint64_t start;

	if (file_satisfies(path, store_recognises))
		return (struct input){ path, INPUT_RESULT, text_copy(path) };
	input.result_path = text_format("%s/" EXPERIMENT_RESULT, path);
	input.survey = experiment_survey(path);
	if (!input.survey.data_files && file_satisfies(input.result_path, store_recognises))
		input.kind = INPUT_RESULT;
	else if (experiment_start(path, &start))
		input.kind = INPUT_EXPERIMENT;
	return input;
}

struct error *input_find_newest(char **path)
{
	scoped(listing_release) DIR *listing = opendir(".");
	uint64_t newest = 0, start;

	*path = NULL;
	if (!listing)
		return error_errno("cannot list the current directory");
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (entry->d_type == DT_REG || !strcmp(entry->d_name, "..") ||
		    !experiment_start(entry->d_name, &start) || (*path && start <= newest))
			continue;
		free(*path);
		*path = text_copy(entry->d_name);
		newest = start;
	}
	return *path ? NULL
		     : error_new("there is no experiment in this directory: name an input, or "
				 "measure a program with 'tarry run PROGRAM'");
}

static struct error *run_pipeline(struct result *result, const char *path,
				  const struct input_options *options)
{
	scoped(trace_release) struct trace trace = { 0 };
	struct error *err = import_trace(&trace, result, path, &options->import);

	if (!err && !result->facts.is_profile)
		err = analyze(&trace, &options->analysis);
	progress_end();
	return err;
}

/* Root may write anywhere, so the mode counts too. */
static bool is_writable(const char *directory)
{
	struct stat status;

	return !access(directory, W_OK) && !stat(directory, &status) &&
	       (status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH));
}

/* Nothing is kept if the data changed since the survey, as the result may cover any part of it. */
static struct error *keep_in_experiment(const struct input *input, const struct result *result,
					const struct input_options *options)
{
	struct provenance provenance = { input->survey.stamp,
					 experiment_digest(input->path, &input->survey),
					 recipe_of(options) };

	if (input->survey.growing || experiment_survey(input->path).stamp != provenance.data_stamp)
		return NULL;
	return store_write(input->result_path, result, &provenance);
}

/* What an earlier analysis has left in an experiment. */
struct earlier {
	struct result result;
	uint64_t recipe;
	bool is_intact;
	bool has_same_data; /* as the experiment holds now */
};

static void earlier_read(struct earlier *earlier, const struct input *input)
{
	struct provenance provenance = { 0 };

	result_init(&earlier->result);
	earlier->is_intact =
		succeeded(store_read(input->result_path, &earlier->result, &provenance));
	earlier->recipe = provenance.recipe;
	earlier->has_same_data =
		earlier->is_intact &&
		(provenance.data_stamp == input->survey.stamp ||
		 provenance.data_digest == experiment_digest(input->path, &input->survey));
}

static void earlier_release(struct earlier *earlier)
{
	result_release(&earlier->result);
}

/* Another build's result is made again only while all that it was made from is at hand. */
static bool earlier_serves(const struct earlier *earlier, const struct input_options *options)
{
	return earlier->has_same_data && (earlier->recipe == recipe_of(options) ||
					  (recipe_has_options(earlier->recipe, options) &&
					   !options->import.search_paths.count &&
					   result_outlives_its_files(&earlier->result)));
}

static bool is_of_same_run(const struct result *fresh, const struct earlier *earlier)
{
	return earlier->is_intact &&
	       earlier->result.facts.start_unix_ns == fresh->facts.start_unix_ns;
}

static bool loses_names(const struct result *fresh, const struct earlier *earlier)
{
	return is_of_same_run(fresh, earlier) &&
	       fresh->facts.missing_binaries > earlier->result.facts.missing_binaries;
}

/* Why the earlier result must stay, or NULL. */
static const char *obstacle_to_replacing(const struct input *input, const struct result *fresh,
					 const struct earlier *earlier)
{
	if (loses_names(fresh, earlier))
		return "has a result with names from binaries that are gone";
	return file_satisfies(input->result_path, store_is_newer)
		       ? "has a result from a newer tarry"
		       : NULL;
}

static void swap_results(struct result *a, struct result *b)
{
	struct result kept = *a;

	*a = *b;
	*b = kept;
}

static struct error *load_experiment(struct result *result, const struct input *input,
				     const struct input_options *options)
{
	scoped(earlier_release) struct earlier earlier;

	earlier_read(&earlier, input);
	if (earlier_serves(&earlier, options)) {
		swap_results(result, &earlier.result);
		return NULL;
	}
	TRY(run_pipeline(result, input->path, options));
	if (earlier.has_same_data && loses_names(result, &earlier)) {
		swap_results(result, &earlier.result);
		if (!recipe_has_options(earlier.recipe, options))
			result_warn(result,
				    "This is a stored result from other options, because it "
				    "has names from binaries that cannot be found now. "
				    "'tarry analyze -o DIR' makes a new one.");
		return NULL;
	}
	if (is_of_same_run(result, &earlier))
		inherit_source_lines(result, &earlier.result);
	if (!is_writable(input->path) || obstacle_to_replacing(input, result, &earlier))
		return NULL;
	struct error *err = keep_in_experiment(input, result, options);
	if (err)
		error_report(error_wrap(err, "the result is not kept"), 0);
	return NULL;
}

static struct error *add_formulas(struct result *result, const struct input_options *options)
{
	scoped(derived_release) struct derived_metrics derived = { 0 };

	vector_each(formula, &options->formulas.list)
		result_define(result, formula->id, formula->text, formula->meaning);
	return options->formulas.is_strict ? derived_open(&derived, result) : NULL;
}

struct error *input_load(struct result *result, const char *path,
			 const struct input_options *options)
{
	scoped(input_release) struct input input = input_examine(path);

	if (input.kind == INPUT_RESULT)
		TRY(store_read(input.result_path, result, &(struct provenance){ 0 }));
	else if (input.kind == INPUT_EXPERIMENT)
		TRY(load_experiment(result, &input, options));
	else
		TRY(run_pipeline(result, path, options));
	TRY(add_formulas(result, options));
	return options->check ? result_check(result) : NULL;
}

void result_list_release(result_list *results)
{
	vector_each(result, results)
		result_release(result);
	vector_release(results);
}

struct error *input_load_all(result_list *results, char *const *paths, size_t count,
			     const struct input_options *options)
{
	for (size_t i = 0; i < count; i++) {
		vector_extend(results, i + 1);
		result_init(&results->items[i]);
		TRY(input_load(&results->items[i], paths[i], options));
	}
	return NULL;
}

static struct error *needs_output(const struct input *input, const char *obstacle)
{
	return error_new("%s %s: give -o DIR for the result", input->path, obstacle);
}

static struct error *check_has_room(const struct input *input)
{
	if (access(input->path, F_OK))
		return error_errno("cannot read %s", input->path);
	if (input->kind == INPUT_OTHER && !input->survey.data_files)
		return needs_output(input, "is not a tarry experiment");
	if (!is_writable(input->path))
		return needs_output(input, "is read-only");
	return input->survey.growing ? needs_output(input, "is still being written") : NULL;
}

static struct error *store_in_place(struct result *result, const struct input *input,
				    const struct input_options *options)
{
	scoped(earlier_release) struct earlier earlier;

	earlier_read(&earlier, input);
	const char *obstacle = obstacle_to_replacing(input, result, &earlier);
	if (obstacle)
		return needs_output(input, obstacle);
	if (is_of_same_run(result, &earlier))
		inherit_source_lines(result, &earlier.result);
	return keep_in_experiment(input, result, options);
}

/* Data that still grows would differ from process to process, so the leader reads it alone. */
static struct error *run_shared_pipeline(struct result *result, const struct input *input,
					 struct input_options options, struct crew *crew)
{
	uint64_t growing = input->survey.growing;

	crew_agree(crew, recipe_of(&options), "their options, or their builds of tarry");
	crew_announce(crew, &growing);
	if (!growing)
		options.import.crew = options.analysis.crew = crew;
	return !growing || crew_leads(crew) ? run_pipeline(result, input->path, &options) : NULL;
}

static struct error *analyze_and_store(struct result *result, const struct input *input,
				       struct result_directory *directory,
				       const struct input_options *options, struct crew *crew)
{
	TRY(run_shared_pipeline(result, input, *options, crew));
	if (!crew_leads(crew))
		return NULL;
	TRY(add_formulas(result, options));
	TRY(directory->path ? result_directory_fill(directory, result, options)
			    : store_in_place(result, input, options));
	return options->check ? result_check(result) : NULL;
}

static struct error *lacks_data(const char *path)
{
	return error_new("%s is a result already, without the data to analyse again", path);
}

struct error *input_open(struct trace *trace, struct result *result, const char *path,
			 const struct input_options *options)
{
	scoped(input_release) struct input input = input_examine(path);

	if (input.kind == INPUT_RESULT)
		return error_new("%s is a result, without the events that it was made from", path);
	return import_trace(trace, result, path, &options->import);
}

struct error *input_replay(struct result *result, const char *path,
			   const struct input_options *options)
{
	scoped(input_release) struct input input = input_examine(path);

	if (input.kind == INPUT_RESULT)
		return lacks_data(path);
	return run_pipeline(result, path, options);
}

struct error *input_analyze(struct result *result, const char *path, const char *output,
			    const struct input_options *options, struct crew *crew)
{
	scoped(input_release) struct input input = input_examine(path);
	scoped(result_directory_release) struct result_directory directory = { 0 };

	if (input.kind == INPUT_RESULT)
		return lacks_data(path);
	TRY(output ? result_directory_claim(&directory, output) : check_has_room(&input));
	if (!crew)
		return analyze_and_store(result, &input, &directory, options, NULL);

	TRY(crew_join(crew, output ?: path, directory.unused));
	struct error *err = analyze_and_store(result, &input, &directory, options, crew);
	if (err)
		crew_fail(crew, err);
	crew_finish(crew);
	return NULL;
}
