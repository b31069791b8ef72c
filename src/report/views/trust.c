#include "report/views/trust.h"

#include <string.h>

#include "base/amounts.h"
#include "model/counters.h"
#include "model/crowd.h"
#include "report/formats/text/text.h"
#include "report/views/ending.h"

static void add_count(text_buffer *text, size_t count, size_t of, const char *noun)
{
	buffer_add_format(text, "%s", count_text(count).text);
	if (count < of)
		buffer_add_format(text, " of %s", count_text(of).text);
	buffer_add_format(text, " %s%s, ", noun, MAX(count, of) == 1 ? "" : "s");
}

/* A command that is too long loses its program's directory first. */
static void fit_command(text_buffer *cell, const char *command, size_t width)
{
	const char *slash = memrchr(command, '/', strcspn(command, " '"));

	fit_text(cell, slash && strlen(command) > width ? slash + 1 : command, width);
}

static size_t selected_of_kind(const struct report *report, enum location_kind kind)
{
	size_t count = 0;

	for (location_id id = 0; id < report->result->locations.count; id++)
		count += selection_has_location(&report->selection, id) &&
			 report->result->locations.items[id].kind == kind;
	return count;
}

static void add_title(struct report *report)
{
	const struct result *result = report->result;
	size_t ranks = selected_rank_count(result, &report->selection);
	size_t streams = selected_of_kind(report, LOCATION_DEVICE_STREAM);
	size_t in_children = selected_of_kind(report, LOCATION_CHILD_PROCESS);
	size_t threads = selected_location_count(result, &report->selection) - streams;
	scoped(vector_release) text_buffer size = { 0 }, command = { 0 };

	if (result->facts.rank_count > 1)
		add_count(&size, ranks, result->facts.rank_count, "rank");
	if (threads > ranks || report->request->threads.count)
		add_count(&size, threads, 0, "thread");
	if (in_children && threads > ranks)
		buffer_add_format(&size, "%s of them in child processes, ",
				  count_text(in_children).text);
	if (streams)
		add_count(&size, streams, 0, "device stream");
	if (result->facts.wall_seconds > 0 || !result->facts.is_profile)
		buffer_add_format(&size, "%s%s", seconds_text(result->facts.wall_seconds).text,
				  time_metric_of(result) == METRIC_CPU_TIME &&
						  result_cells(result, METRIC_CPU_TIME).count
					  ? " of CPU time"
					  : "");
	else
		size.count -= MIN(size.count, strlen(", "));

	size_t width = MIN(report->width, PARAGRAPH_WIDTH), taken = size.count + strlen("    ");
	if (!report->on_page)
		fit_command(&command, report_text(report, result->facts.command),
			    width - MIN(taken, width));
	document_say(&report->document, BLOCK_TITLE, "%s%s%s", buffer_text(&command),
		     command.count && size.count ? "    " : "", buffer_text(&size));
}

void trust_open(struct report *report)
{
	const char *ending = ending_words(report);

	if (ending && report->for_people)
		document_say(&report->document, BLOCK_ALERT, "%s", ending);
	else if (ending)
		vector_push(&report->document.warnings, ending);
	if (report->for_people && report->request->view->build == view_summary)
		ending_add_stacks(report);
	add_title(report);
}

/* Half the 95 % confidence interval of a share near one half, where it is widest. */
static double sampling_error(const struct report *report)
{
	double samples = report_total(report, quantity_of_metric(report->result, METRIC_SAMPLES));

	return samples > 0 ? 1.96 * 0.5 / sqrt(samples) : NAN;
}

/* Overhead is summed over threads, which run side by side. */
static double overhead_share(const struct result *result)
{
	scoped(selection_release) struct selection working = { 0 };

	deselect_dormant_threads(result, &working);
	return share_of(result->facts.overhead_seconds,
			quantity_total(result, quantity_of_metric(result, METRIC_TIME), &working));
}

static double whole_stack_share(const struct run_facts *facts)
{
	return share_of((double)facts->samples - facts->broken_samples, facts->samples);
}

static void add_sample_note(struct report *report)
{
	const struct run_facts *facts = &report->result->facts;
	const char *source = report_text(report, facts->source);
	double overhead = overhead_share(report->result);
	scoped(vector_release) text_buffer text = { 0 };

	if (facts->samples) {
		add_count(&text, facts->samples, 0, "sample");
		buffer_add_format(&text, "%s with whole stacks",
				  percent_text(whole_stack_share(facts)).text);
	} else {
		buffer_add_text(&text, "No samples");
	}
	if (facts->samples && facts->guessed_samples)
		buffer_add_format(
			&text, " (%s guessed in part)",
			percent_text((double)facts->guessed_samples / facts->samples).text);
	if (facts->samples || facts->lost_samples)
		buffer_add_format(&text, ", %s lost",
				  facts->lost_samples ? count_text(facts->lost_samples).text
						      : "none");
	if (overhead > 0)
		buffer_add_format(&text, "; overhead %s%s", overhead < 0.0005 ? "" : "about ",
				  percent_text(overhead).text);
	else if (*source && strcmp(source, "tarry") != 0)
		buffer_add_format(&text, "; recorded by %s, with unknown overhead", source);
	document_say(&report->document, BLOCK_NOTE, "%s.", buffer_text(&text));
}

static void add_error_note(struct report *report)
{
	scoped(vector_release) text_buffer text = { 0 };
	double error = sampling_error(report);

	if (!isnan(error))
		buffer_add_format(&text, "%s may be off by %.*f points. ",
				  report->result->wait_links.count ? "Waits are timed; shares"
								   : "Shares",
				  error < 0.1, MAX(100 * error, 0.1));
	if (report->dormant_threads)
		buffer_add_format(&text, "%zu sleeping thread%s left out.", report->dormant_threads,
				  report->dormant_threads == 1 ? "" : "s");
	if (text.count)
		document_say(&report->document, BLOCK_NOTE, "%s", buffer_text(&text));
}

static void add_notes(struct report *report)
{
	const struct run_facts *facts = &report->result->facts;

	if (facts->is_profile)
		document_say(&report->document, BLOCK_NOTE,
			     "A profile from %s: sums without events, and with unknown overhead.",
			     report_text(report, facts->source));
	else if (!result_only_counts(report->result))
		add_sample_note(report);
	add_error_note(report);
	if (report->further_views && !report->on_page)
		document_say(&report->document, BLOCK_NOTE,
			     "More: tarry view, or tarry report --view %s", report->further_views);
}

static void add_run_record(struct report *report)
{
	const struct run_facts *facts = &report->result->facts;
	struct block *run = document_table(&report->document, BLOCK_RECORD, "run", NULL);

	record_text(run, "command", report_text(report, facts->command));
	record_text(run, "job", report_text(report, facts->job));
	record_text(run, "source", report_text(report, facts->source));
	record_number(run, "ranks", COLUMN_COUNT, facts->rank_count);
	record_number(run, "wall_seconds", COLUMN_SECONDS, facts->wall_seconds);
	record_number(run, "incomplete", COLUMN_NUMBER, facts->incomplete);
	record_number(run, "exit_status", COLUMN_NUMBER, facts->exit_status);
	record_number(run, "fatal_signal", COLUMN_NUMBER, facts->fatal_signal);
	record_number(run, "samples", COLUMN_COUNT, facts->samples);
	record_number(run, "whole_stacks", COLUMN_SHARE, whole_stack_share(facts));
	record_number(run, "lost_samples", COLUMN_COUNT, facts->lost_samples);
	record_number(run, "sampling_error", COLUMN_SHARE, sampling_error(report));
	record_number(run, "overhead", COLUMN_SHARE,
		      facts->overhead_seconds > 0 ? overhead_share(report->result) : NAN);
	record_text(run, "metric",
		    report->formula		    ? report->formula->definition.id
		    : report->request->view->metric ? report->quantity.id
						    : NULL);
}

void trust_close(struct report *report)
{
	if (report->for_people)
		add_notes(report);
	else
		add_run_record(report);
	vector_each(warning, &report->result->warnings)
		vector_push(&report->document.warnings, report_text(report, *warning));
}
