#include "debug/waits/mismatches.h"

#include <inttypes.h>

/* A message that the sender has for this receiver, and that it does not want. */
static const struct operation *find_stray(const struct portrait *sender,
					  const struct portrait *receiver)
{
	size_t counted = sender->facts.counts_channels && receiver->facts.counts_channels
				 ? sender->channels.count
				 : 0;

	for (size_t i = 0; i < (counted ?: sender->operations.count); i++) {
		const struct operation *send = counted ? &sender->channels.items[i].latest
						       : &sender->operations.items[i].operation;
		const struct portrait_group *group = group_by_number(sender, send->group);
		if (operation_sends(send) && group &&
		    group_peer(sender, group, send->peer) == receiver->facts.rank &&
		    send_is_unanswered(sender, send, receiver))
			return send;
	}
	return NULL;
}

static const char *message_mismatch(const struct speaker *speaker, const struct portrait *own,
				    const struct operation *wanted, const number_list *partners)
{
	vector_each(rank, partners) {
		const struct portrait *sender = job_find_rank(speaker->waits->job, own, *rank);
		const struct operation *stray = sender ? find_stray(sender, own) : NULL;
		if (!stray)
			continue;
		bool same_group = group_by_number(sender, stray->group)->id ==
				  group_by_number(own, wanted->group)->id;
		if (!same_group || (wanted->tag && stray->tag != wanted->tag))
			return document_format(
				speaker->document,
				"The %s do not match: rank %u sends to rank %u %s, but rank %u "
				"receives %s.",
				same_group ? "tags" : "communicators", *rank, own->facts.rank,
				words_for_envelope(speaker, sender, stray), own->facts.rank,
				words_for_envelope(speaker, own, wanted));
	}
	return NULL;
}

/* What a member has called as that collective, or NULL. */
static const char *collective_of(const struct speaker *speaker, const struct portrait *member,
				 uint64_t id, uint64_t number)
{
	const struct portrait_group *group = member ? group_by_id(member, id) : NULL;
	const char *name;
	uint32_t root;

	if (!group || !group_collective(member, group, number, &name, &root))
		return NULL;
	return root ? document_format(speaker->document, "%s with root %u", name, root - 1) : name;
}

static const char *collective_mismatch(const struct speaker *speaker, const struct portrait *own,
				       const struct operation *wanted, const number_list *partners)
{
	const struct portrait_group *group = group_by_number(own, wanted->group);
	const char *ours = collective_of(speaker, own, group->id, wanted->number), *theirs = NULL;
	scoped(vector_release) number_list others = { 0 };

	vector_each(rank, partners) {
		const char *call =
			collective_of(speaker, job_find_rank(speaker->waits->job, own, *rank),
				      group->id, wanted->number);
		theirs = theirs ?: call;
		if (call && strcmp(call, theirs) == 0)
			vector_push(&others, *rank);
	}
	if (!ours || !theirs)
		return NULL;
	return document_format(speaker->document,
			       "The collectives do not match: number %" PRIu64
			       " on %s is %s on rank %u, but %s on %s.",
			       wanted->number, words_for_group(speaker, own, group), ours,
			       own->facts.rank, theirs,
			       words_for_numbers(speaker->document, "rank", &others));
}

void mismatches_add(const struct speaker *speaker, text_buffer *text, size_t limit)
{
	scoped(map_release) struct map groups_told = { 0 };
	size_t count = 0;

	vector_each(thread, &speaker->waits->job->threads)
		vector_each(row, &thread->portrait->operations) {
			const struct operation *operation = &row->operation;
			if (row->tid != thread->row->tid || !thread->row->call ||
			    !party_of(speaker->waits, thread)->is_stuck || count == limit ||
			    operation_sends(operation))
				continue;
			const struct outlook *outlook = waits_outlook(speaker->waits, row);
			if (outlook->prospect < PROSPECT_MAY_BLOCK)
				continue;
			bool is_collective = operation->kind == OPERATION_COLLECTIVE;
			uint64_t id = group_by_number(thread->portrait, operation->group)->id;
			if (is_collective && (*map_slot(&groups_told, 0, id))++)
				continue;
			const char *words =
				(is_collective ? collective_mismatch : message_mismatch)(
					speaker, thread->portrait, operation, &outlook->partners);
			if (words)
				buffer_add_format(text, " %s", words);
			count += words != NULL;
		}
}
