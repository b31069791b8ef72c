/* What every view of a comparison begins and ends with. */
#include <string.h>

#include "model/tally.h"
#include "report/diff/view.h"

const char *diff_size_words(const struct diff *diff, size_t side)
{
	const struct compared_run *run = diff->comparison->sides.items[side].first;
	const char *threads =
		document_format(diff->document, "%s thread%s", count_text(run->threads).text,
				run->threads > 1 ? "s" : "");

	if (run->ranks == 1 &&
	    (run->threads > 1 ||
	     diff->comparison->sides.items[last_side(diff->comparison)].first->ranks == 1))
		return threads;
	return document_format(diff->document, "%s rank%s%s%s", count_text(run->ranks).text,
			       run->ranks > 1 ? "s" : "", run->threads > run->ranks ? ", " : "",
			       run->threads > run->ranks ? threads : "");
}

static const char *runs_words(const struct diff *diff, const char *first, size_t count)
{
	return count == 1 ? first
			  : document_format(diff->document, "%s and %zu more", first, count - 1);
}

static const char *side_words(const struct diff *diff, size_t index)
{
	const struct side *side = &diff->comparison->sides.items[index];

	return runs_words(diff, side->first->name, side->run_count);
}

static const char *total_words(const struct diff *diff)
{
	const char *subtree = diff->request->shared.subtree;

	if (total_is_wall_time(diff->comparison))
		return "wall time";
	return document_format(
		diff->document, "%s%s%s%s", diff->words, subtree ? " in " : "", subtree ?: "",
		diff->comparison->sides.items[1].first->ranks > 1 && !diff->is_ratio ? " per rank"
										     : "");
}

static const char *verdict(const struct diff *diff, struct change total)
{
	double amount = change_amount(total);
	bool is_time = diff->is_time;
	const char *noise = total.noise > 1e-6 * fabs(total.before)
				    ? document_format(diff->document, "noise: %s",
						      diff_amount(diff, total.noise))
				    : "exact";

	if (isnan(amount))
		return "the formula divides by 0";
	if (!change_is_real(total))
		return amount ? document_format(diff->document, "no change beyond noise (%s)",
						diff_amount(diff, total.noise))
			      : "no change";
	const char *word = amount > 0 ? is_time ? "longer" : "more" : is_time ? "shorter" : "less";
	if (!total.before)
		return document_format(diff->document, "%s %s (%s)",
				       diff_amount(diff, fabs(amount)), word, noise);
	return document_format(diff->document, "%s or %.1f %% %s (%s)",
			       diff_amount(diff, fabs(amount)), 100 * fabs(amount / total.before),
			       word, noise);
}

static void open_pair(const struct diff *diff, struct change total)
{
	const char *before = diff_size_words(diff, 0), *after = diff_size_words(diff, 1);
	bool same_size = strcmp(before, after) == 0;
	bool serial = same_size && diff->comparison->runs->threads == 1;

	document_say(diff->document, BLOCK_TITLE, "%s -> %s%s%s%s%s", side_words(diff, 0),
		     side_words(diff, 1), serial ? "" : "    ", serial ? "" : before,
		     same_size ? "" : " -> ", same_size ? "" : after);
	document_say(diff->document, BLOCK_PARAGRAPH, "%s %s -> %s: %s", total_words(diff),
		     diff_amount(diff, total.before), diff_amount(diff, total.after),
		     verdict(diff, total));
}

static void open_scaling(const struct diff *diff)
{
	static const struct column columns[] = {
		{ "ranks", .kind = COLUMN_COUNT },
		{ "threads", .kind = COLUMN_COUNT },
		{ "runs", .kind = COLUMN_COUNT },
		{ "wall_seconds", "wall time", COLUMN_SECONDS },
		{ "speedup", "speed-up", COLUMN_RATIO },
		{ "efficiency", .kind = COLUMN_RATIO },
	};
	const struct comparison *comparison = diff->comparison;
	scoped(free_pointer) double *walls = allocate(comparison->run_count, sizeof *walls);

	document_say(diff->document, BLOCK_TITLE, "%s scaling of %s from %s to %s",
		     comparison->scaling == SCALING_WEAK ? "Weak" : "Strong", diff->words,
		     diff_size_words(diff, 0), diff_size_words(diff, last_side(comparison)));
	/* Formats of a single table take the first, and that is to be the view's. */
	if (!diff->for_people && diff->request->view->build != diff_summary)
		return;
	struct block *table = document_table(diff->document, BLOCK_TABLE, "sizes", NULL);
	table_columns(table, columns, COUNT_OF(columns));
	for (size_t i = 0; i < comparison->run_count; i++)
		walls[i] = comparison->runs[i].wall_seconds;
	for (size_t i = 0; i < comparison->sides.count; i++) {
		const struct side *side = &comparison->sides.items[i];
		struct change whole = change_of(comparison, comparison->wholes, i);
		table_number(table, side->first->ranks);
		table_number(table, side->first->threads);
		table_number(table, side->run_count);
		table_number(table, side_mean(comparison, walls, i));
		table_number(table, whole.before / whole.after * side->first->threads /
					    comparison->runs->threads);
		table_number(table, whole.before / whole.after);
	}
}

static void add_total_record(const struct diff *diff, struct change total)
{
	static const char *const scalings[] = {
		[SCALING_STRONG] = "strong", [SCALING_WEAK] = "weak"
	};
	struct block *record = document_table(diff->document, BLOCK_RECORD, "total", NULL);
	enum column_kind kind = diff->kind;

	record_text(record, "metric", diff->id);
	record_text(record, "scaling", scalings[diff->comparison->scaling]);
	record_number(record, "before", kind, total.before);
	record_number(record, "after", kind, total.after);
	record_number(record, "change", kind, change_amount(total));
	record_number(record, "noise", kind, total.noise);
	record_number(record, "significant", COLUMN_NUMBER, change_is_real(total));
}

static void judge(const struct diff *diff, struct change total)
{
	double limit = diff->request->limit;

	if (diff_exceeds_limit(diff->comparison, diff->request))
		document_say(diff->document, BLOCK_ALERT, "That is over the limit of %g %%.",
			     100 * limit);
	else if (change_amount(total) > limit * fabs(total.before))
		document_say(
			diff->document, BLOCK_ALERT,
			"It grew by more than the limit of %g %%, but passes because noise may "
			"explain that. More runs on both sides can tell.",
			100 * limit);
}

void diff_open(const struct diff *diff)
{
	struct change total = change_of_total(diff->comparison, last_side(diff->comparison));

	if (diff->comparison->scaling)
		open_scaling(diff);
	else
		open_pair(diff, total);
	add_total_record(diff, total);
	if (diff->for_people && diff->request->has_limit)
		judge(diff, total);
}

static void warn_about(const struct diff *diff, const struct compared_run *run)
{
	const struct run_facts *facts = &run->result->facts;
	const struct compared_run *first = diff->comparison->sides.items[run->side].first;
	struct document *document = diff->document;

	if (facts->incomplete || facts->fatal_signal)
		vector_push(&document->warnings,
			    document_format(document, "%s: the run is incomplete.", run->name));
	else if (facts->exit_status)
		vector_push(&document->warnings,
			    document_format(document, "%s: the program exited with status %u.",
					    run->name, facts->exit_status));
	if (run->ranks != first->ranks)
		vector_push(&document->warnings,
			    document_format(document,
					    "%s has %zu ranks, but counts as a repetition of %s, "
					    "which has %zu.",
					    run->name, run->ranks, first->name, first->ranks));
}

/* Runs of one program often have the same ones. */
static void repeat_warnings(const struct diff *diff)
{
	const struct comparison *comparison = diff->comparison;
	scoped(string_pool_release) struct string_pool sentences = { 0 };
	scoped(tally_release) struct tally counts = { 0 };
	scoped(vector_release) VECTOR(const char *) first_names = { 0 };

	for (size_t i = 0; i < comparison->run_count; i++) {
		const struct result *result = comparison->runs[i].result;
		vector_each(warning, &result->warnings) {
			string_id id =
				string_pool_add(&sentences, tree_text(&result->tree, *warning));
			if (tally_add(&counts, id, 1) == first_names.count)
				vector_push(&first_names, comparison->runs[i].name);
		}
	}
	for (size_t i = 0; i < first_names.count; i++) {
		struct tally_entry count = counts.entries.items[i];
		vector_push(&diff->document->warnings,
			    document_format(diff->document, "%s: %s",
					    runs_words(diff, first_names.items[i], count.sum),
					    string_pool_text(&sentences, count.key)));
	}
}

static void add_notes(const struct diff *diff)
{
	const struct comparison *comparison = diff->comparison;
	const struct compared_run *first = comparison->runs,
				  *last = first + comparison->run_count - 1;
	double disturbance = disturbance_of(comparison, last_side(comparison));
	bool repeated = comparison->run_count > comparison->sides.count;

	if (diff->is_ratio)
		document_say(diff->document, BLOCK_NOTE,
			     "Rows are ranked by their change times their share of %s.",
			     first->quantity.words);
	else if (comparison->scaling)
		document_say(diff->document, BLOCK_NOTE,
			     "Values are per thread. Ideal is the smallest run's%s (--scaling).",
			     comparison->scaling == SCALING_WEAK
				     ? ", as the problem grows with the size"
				     : " work, shared by all threads of the largest");
	else if (last->threads > 1 || first->threads > 1)
		document_say(diff->document, BLOCK_NOTE, "Values are %s.%s",
			     last->threads == last->ranks && first->threads == first->ranks
				     ? "per rank"
			     : last->ranks == 1 && first->ranks == 1
				     ? "summed over threads"
				     : "per rank, summed over its threads",
			     first->threads == last->threads
				     ? ""
				     : " --scaling shows what the larger run loses.");
	if (repeated)
		document_say(diff->document, BLOCK_NOTE,
			     "Noise is that of sampling and between the repeated runs.");
	else if (first->summands.items->grain || first->summands.items->is_counter || diff->is_time)
		document_say(diff->document, BLOCK_NOTE,
			     "Noise assumes that runs vary by 1 %%. To measure it: tarry diff "
			     "OLD... vs NEW...");
	if (disturbance > 0.01 * first->wall_seconds)
		document_say(diff->document, BLOCK_NOTE,
			     "Other programs took the cores more on one side, which adds %s to the "
			     "noise.",
			     seconds_text(disturbance).text);
}

void diff_close(const struct diff *diff)
{
	if (diff->for_people)
		add_notes(diff);
	for (size_t i = 0; i < diff->comparison->run_count; i++)
		warn_about(diff, &diff->comparison->runs[i]);
	repeat_warnings(diff);
}
