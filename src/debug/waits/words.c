#include "debug/waits/words.h"

#include <inttypes.h>

#include "base/text_buffer.h"
#include "debug/job/frames.h"
#include "debug/job/naming.h"
#include "model/short_name.h"

enum {
	SHOWN_RANGES = 8,
	SHOWN_OPERATIONS = 4
};

const char *words_for_numbers(struct document *document, const char *noun, number_list *numbers)
{
	scoped(vector_release) range_list ranges = { 0 };

	numbers_sort(numbers);
	vector_each(number, numbers)
		ranges_add(&ranges, *number);
	scoped(free_pointer) char *list = ranges_format(&ranges, SHOWN_RANGES);
	const char *plural = noun[strlen(noun) - 1] == 's' ? "es" : "s";
	return document_format(document, "%s%s %s", noun, ranges_size(&ranges) > 1 ? plural : "",
			       list);
}

const char *words_for_threads(const struct speaker *speaker, const thread_list *threads)
{
	struct document *document = speaker->document;
	scoped(vector_release) number_list owners = { 0 }, numbers = { 0 };
	bool has_ranks = false, are_main = true;

	vector_each(thread, threads) {
		vector_push(&owners, job_thread_owner(*thread));
		vector_push(&numbers, (*thread)->number);
		has_ranks |= portrait_has_rank((*thread)->portrait);
		are_main &= !(*thread)->number &&
			    party_of(speaker->waits, *thread)->wait != WAIT_FOR_MUTEX;
	}
	const char *processes =
		words_for_numbers(document, has_ranks ? "rank" : "process", &owners);
	const char *which = words_for_numbers(document, "thread", &numbers);
	if (!has_ranks && speaker->waits->job->portraits.count == 1)
		return which;
	return are_main ? processes : document_format(document, "%s of %s", which, processes);
}

const char *words_for_thread(const struct speaker *speaker, const struct job_thread *thread)
{
	return words_for_threads(speaker, &(thread_list){ &thread, 1 });
}

const char *words_for_place(const struct speaker *speaker, const struct job_thread *thread)
{
	const struct named_frame *frame =
		frames_find_own(thread->frames.items, thread->frames.count);

	if (!frame)
		return "an unknown place";
	scoped(free_pointer) char *function = spoken_name(frame->function);
	return document_format(speaker->document, "%s%s%s", function, frame->line ? " at " : "",
			       frame->line ?: "");
}

const char *words_for_group(const struct speaker *speaker, const struct portrait *portrait,
			    const struct portrait_group *group)
{
	scoped(vector_release) number_list members = { 0 };

	if (group->number == portrait->facts.world_group)
		return "MPI_COMM_WORLD";
	for (uint64_t i = 0; i < (uint64_t)group->size + group->remote_size; i++)
		vector_push(&members, group_rank_at(portrait, group, i));
	const char *name = portrait_text(portrait, group->name);
	return document_format(
		speaker->document, "%scommunicator %s (%s)", group->remote_size ? "inter" : "",
		*name ? document_format(speaker->document, "\"%s\"", name)
		      : document_format(speaker->document, "%04x", (uint16_t)group->id),
		words_for_numbers(speaker->document, "rank", &members));
}

const char *words_for_envelope(const struct speaker *speaker, const struct portrait *portrait,
			       const struct operation *operation)
{
	const struct portrait_group *group = group_by_number(portrait, operation->group);
	const char *tag = operation->tag
				  ? document_format(speaker->document, "tag %u", operation->tag - 1)
				  : "any tag";

	return document_format(speaker->document, "with %s on %s", tag,
			       group ? words_for_group(speaker, portrait, group)
				     : "a freed communicator");
}

static const char *words_for_collective(const struct speaker *speaker,
					const struct portrait *portrait,
					const struct portrait_group *group,
					const struct portrait_operation *row)
{
	number_list absent = waits_outlook(speaker->waits, row)->partners;

	return document_format(speaker->document, "%s collective %" PRIu64 " on %s",
			       absent.count ? document_format(speaker->document, "for %s to join",
							      words_for_numbers(speaker->document,
										"rank", &absent))
					    : "to finish",
			       row->operation.number, words_for_group(speaker, portrait, group));
}

static const char *words_for_operation(const struct speaker *speaker,
				       const struct portrait *portrait,
				       const struct portrait_operation *row)
{
	const struct operation *operation = &row->operation;
	const struct portrait_group *group = group_by_number(portrait, operation->group);

	if (!group || operation->kind <= OPERATION_OPAQUE)
		return "for a request whose partners are not known";
	if (operation->kind == OPERATION_COLLECTIVE)
		return words_for_collective(speaker, portrait, group, row);
	return document_format(
		speaker->document, "%s %s %s",
		operation_sends(operation) ? "to send to" : "for a message from",
		operation->peer ? document_format(speaker->document, "rank %u",
						  group_peer(portrait, group, operation->peer))
				: "any rank",
		words_for_envelope(speaker, portrait, operation));
}

static const char *words_for_call(const struct speaker *speaker, const struct job_thread *thread)
{
	const struct portrait *portrait = thread->portrait;
	scoped(vector_release) text_buffer text = { 0 };
	size_t count = 0;

	vector_each(row, &portrait->operations)
		if (row->tid == thread->row->tid &&
		    waits_outlook(speaker->waits, row)->prospect != PROSPECT_MET &&
		    count++ < SHOWN_OPERATIONS)
			buffer_add_format(&text, ", %s%s",
					  count == 1			? ""
					  : thread->row->needs_only_one ? "or "
									: "and ",
					  words_for_operation(speaker, portrait, row));
	if (count > SHOWN_OPERATIONS)
		buffer_add_format(&text, ", and %zu more", count - SHOWN_OPERATIONS);
	return document_format(speaker->document, "in %s, called from %s%s",
			       portrait_text(portrait, thread->row->call),
			       words_for_place(speaker, thread), buffer_text(&text));
}

static const char *words_for_mutex(const struct speaker *speaker, const struct job_thread *thread)
{
	const struct job_thread *holder = waits_awaited_thread(speaker->waits, thread);
	uint64_t address = thread->row->futex.address;
	scoped(free_pointer) char *name =
		name_variable(thread->portrait, address) ?: text_format("at 0x%" PRIx64, address);

	return document_format(
		speaker->document, "for the mutex %s, which %s", name,
		!holder ? "a thread held when it ended"
		: holder == thread
			? "it holds itself"
			: document_format(speaker->document, "thread %u holds", holder->number));
}

const char *words_for_wait(const struct speaker *speaker, const struct job_thread *thread)
{
	const struct waits *waits = speaker->waits;
	const struct job_thread *awaited = waits_awaited_thread(waits, thread);
	enum wait_kind wait = party_of(waits, thread)->wait;
	const char *what = "for another thread to wake it";

	if (thread->row->call)
		return words_for_call(speaker, thread);
	if (wait == WAIT_NONE)
		return NULL;
	if (wait == WAIT_FOR_MUTEX)
		what = words_for_mutex(speaker, thread);
	else if (wait == WAIT_FOR_END && awaited)
		what = document_format(speaker->document, "for thread %u to end", awaited->number);
	return document_format(speaker->document, "in %s, %s", words_for_place(speaker, thread),
			       what);
}
