#include "report/views/ending.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "base/file.h"
#include "base/text_buffer.h"
#include "model/short_name.h"
#include "report/stack_tree.h"

static string_id fatal_hang(const struct result *result)
{
	return result->last_places.count ? result->last_places.items->hang : 0;
}

/* NULL if no thread is known to have failed. */
static const struct last_place *place_of_failure(const struct result *result)
{
	bool failed = result->facts.fatal_signal || result->facts.exit_status;

	return failed && !fatal_hang(result) && result->last_places.count
		       ? result->last_places.items
		       : NULL;
}

/* The innermost line outside the system's libraries, or ROOT_NODE. */
static node_id line_in_program(const struct tree *tree, node_id node)
{
	for (; node != ROOT_NODE; node = node_parent(tree, node)) {
		const struct frame *frame = node_frame(tree, node);
		const char *module = tree_text(tree, frame->module);
		if (frame->kind == FRAME_LINE && frame->line && frame->paradigm == PARADIGM_USER &&
		    !is_system_library(module))
			break;
	}
	return node;
}

static void add_circumstances(text_buffer *text, const struct result *result,
			      const struct last_place *place)
{
	const struct tree *tree = &result->tree;
	node_id line = line_in_program(tree, place->node);
	bool has_address = place->signal == SIGSEGV || place->signal == SIGBUS;

	if (place->signal && place->signal != result->facts.fatal_signal)
		buffer_add_format(text, " after signal %u (%s)", place->signal,
				  strsignal(place->signal));
	if (!place->code && place->detail)
		buffer_add_format(text, " from process %" PRIu64, place->detail);
	if (line != ROOT_NODE && place->kind == LAST_PLACE_EXACT) {
		scoped(free_pointer) char *function =
			spoken_name(node_name(tree, node_function(tree, line)));
		buffer_add_format(text, " in %s at %s", function, node_name(tree, line));
	}
	if (has_address && place->code && place->code != SI_KERNEL)
		buffer_add_format(text, ", for address 0x%" PRIx64, place->detail);
}

const char *ending_words(struct report *report)
{
	const struct result *result = report->result;
	const struct run_facts *facts = &result->facts;
	scoped(vector_release) text_buffer text = { 0 };

	if (fatal_hang(result))
		return document_format(&report->document, "%s The run is incomplete.",
				       report_text(report, fatal_hang(result)));
	if (!facts->fatal_signal && !facts->exit_status)
		return facts->incomplete ? "The run is incomplete: a part was killed, still runs, "
					   "lost data or ran without tarry."
					 : NULL;
	if (facts->rank_count > 1)
		buffer_add_format(&text, "Rank %u", facts->failed_rank);
	else
		buffer_add_text(&text, "The program");
	if (facts->fatal_signal)
		buffer_add_format(&text, " was killed by signal %u (%s)", facts->fatal_signal,
				  strsignal(facts->fatal_signal));
	else
		buffer_add_format(&text, " exited with status %u", facts->exit_status);
	if (place_of_failure(result))
		add_circumstances(&text, result, place_of_failure(result));
	return document_format(
		&report->document, "%s.%s%s", buffer_text(&text),
		facts->rank_count > 1 && result->last_places.count ? " It was the first to fail."
								   : "",
		facts->incomplete || facts->fatal_signal ? " The run is incomplete." : "");
}

static void add_stack(struct stack_tree *stacks, const struct result *result,
		      const struct last_place *place)
{
	const struct tree *tree = &result->tree;
	const struct location *location = &result->locations.items[place->location];
	scoped(vector_release) stack_frames inward = { 0 }, outward = { 0 };
	const char *line = NULL;

	if (place->kind == LAST_PLACE_ENDED)
		vector_push(&outward, (struct stack_frame){ "<ended>" });
	for (node_id node = place->node; node != ROOT_NODE; node = node_parent(tree, node)) {
		const struct frame *frame = node_frame(tree, node);
		if (frame->kind == FRAME_LINE && frame->line)
			line = node_name(tree, node);
		if (frame_is_inside_function(frame))
			continue;
		const char *binary = basename(tree_text(tree, frame->module));
		vector_push(&outward,
			    (struct stack_frame){ node_name(tree, node), take(&line) ?: binary });
	}
	while (outward.count)
		vector_push(&inward, outward.items[--outward.count]);
	stack_tree_add(stacks, location->rank, location->thread, &inward);
}

static void add_table(struct report *report, const char *heading, size_t first, size_t end)
{
	scoped(stack_tree_release) struct stack_tree stacks;

	stack_tree_init(&stacks);
	for (size_t i = first; i < end; i++)
		add_stack(&stacks, report->result, &report->result->last_places.items[i]);
	stack_tree_show(&stacks, &report->document, NULL, heading,
			report->result->facts.rank_count > 1 ? "ranks" : NULL);
}

void ending_add_stacks(struct report *report)
{
	const struct result *result = report->result;
	const struct last_place *failure = place_of_failure(result);
	uint32_t thread = failure ? result->locations.items[failure->location].thread : 0;

	if (failure && failure->kind != LAST_PLACE_ENDED)
		add_table(report,
			  document_format(&report->document, "%s%s",
					  failure->kind == LAST_PLACE_EXACT
						  ? "Its stack"
						  : "Where it was last seen, some moments earlier",
					  thread ? document_format(&report->document,
								   " (thread %u)", thread)
						 : ""),
			  0, 1);
	add_table(report,
		  !failure			 ? "Where the record ends"
		  : result->facts.rank_count > 1 ? "Where the other ranks were last"
						 : "Where the other threads were last",
		  failure != NULL, result->last_places.count);
}
