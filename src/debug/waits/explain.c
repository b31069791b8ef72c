#include "debug/waits/explain.h"

#include <ctype.h>

#include "base/amounts.h"
#include "base/text_buffer.h"
#include "debug/job/frames.h"
#include "debug/waits/mismatches.h"

enum {
	SHOWN_CAUSES = 4,
	SHOWN_LINKS = 8
};

static const char *capitalised(struct document *document, const char *text)
{
	return document_format(document, "%c%s", toupper((unsigned char)*text),
			       text + (*text != '\0'));
}

/* Threads of which the same is said. */
struct chorus {
	const char *words;
	thread_list threads;
	size_t order;
};

struct choir {
	VECTOR(struct chorus) choruses;
	struct map indices;
};

static void choir_release(struct choir *choir)
{
	vector_each(chorus, &choir->choruses)
		vector_release(&chorus->threads);
	vector_release(&choir->choruses);
	map_release(&choir->indices);
}

static void choir_add(struct choir *choir, const char *words, const struct job_thread *thread)
{
	uint64_t *number = map_slot(&choir->indices, 0, hash_bytes(0, words, strlen(words)));

	if (!*number) {
		vector_push(&choir->choruses,
			    (struct chorus){ words, .order = choir->choruses.count });
		*number = choir->choruses.count;
	}
	vector_push(&choir->choruses.items[*number - 1].threads, thread);
}

static int compare_choruses(const void *left, const void *right)
{
	const struct chorus *a = left, *b = right;
	return COMPARE(a->threads.count, b->threads.count) ?: COMPARE(a->order, b->order);
}

/* The rarest first. */
static void choir_speak(const struct speaker *speaker, struct choir *choir, const char *singular,
			const char *plural, size_t limit)
{
	vector_sort(&choir->choruses, compare_choruses);
	for (size_t i = 0; i < MIN(choir->choruses.count, limit); i++) {
		const struct chorus *chorus = &choir->choruses.items[i];
		document_say(speaker->document, BLOCK_PARAGRAPH, "%s %s %s.",
			     capitalised(speaker->document,
					 words_for_threads(speaker, &chorus->threads)),
			     chorus->threads.count > 1 ? plural : singular, chorus->words);
	}
	if (choir->choruses.count > limit)
		document_say(speaker->document, BLOCK_PARAGRAPH, "There are %zu more like these.",
			     choir->choruses.count - limit);
}

/* Idle workers wait too, but only if the program's own threads do is that the point. */
static bool is_worth_telling(const struct waits *waits, const struct job_thread *thread)
{
	enum wait_kind wait = party_of(waits, thread)->wait;
	const struct named_frame *own = frames_find_own(thread->frames.items, thread->frames.count);

	return thread->row->call || wait == WAIT_FOR_MUTEX ||
	       (party_of(waits, thread)->is_stuck &&
		(wait == WAIT_FOR_END || !thread->number || (own && frame_is_programs_own(own))));
}

void explain_waits(struct document *document, const struct waits *waits, size_t limit)
{
	const struct speaker speaker = { document, waits };
	scoped(choir_release) struct choir waiting = { 0 }, polling = { 0 };

	vector_each(thread, &waits->job->threads)
		if (is_worth_telling(waits, thread))
			choir_add(thread->row->polls ? &polling : &waiting,
				  words_for_wait(&speaker, thread), thread);
	choir_speak(&speaker, &polling, "polls", "poll", limit);
	choir_speak(&speaker, &waiting, "waits", "wait", limit);
}

/* The first of those awaited that is stuck too, or UINT32_MAX. */
static uint32_t next_stuck(const struct waits *waits, uint32_t index)
{
	vector_each(awaited, &waits->parties.items[index].awaited)
		if (waits->parties.items[*awaited].is_stuck)
			return *awaited;
	return UINT32_MAX;
}

static const char *words_for_cycle(const struct speaker *speaker, uint32_t start)
{
	const struct job *job = speaker->waits->job;
	scoped(vector_release) thread_list cycle = { 0 };
	scoped(vector_release) text_buffer text = { 0 };
	uint32_t index = start;

	do {
		if (index < job->threads.count)
			vector_push(&cycle, &job->threads.items[index]);
	} while ((index = next_stuck(speaker->waits, index)) != start);

	const char *first = cycle.count ? words_for_thread(speaker, *cycle.items) : "a rank";
	if (cycle.count == 1)
		return document_format(speaker->document, "%s waits for itself.",
				       capitalised(speaker->document, first));
	for (size_t i = 1; i < MIN(cycle.count, SHOWN_LINKS); i++)
		buffer_add_format(&text, "%s, which waits for ",
				  words_for_thread(speaker, cycle.items[i]));
	if (cycle.count > SHOWN_LINKS)
		buffer_add_format(&text, "%zu more in turn, and the last for ",
				  cycle.count - SHOWN_LINKS);
	return document_format(speaker->document, "In a cycle, %s waits for %s%s.", first,
			       buffer_text(&text), first);
}

static const char *words_for_dead_end(const struct speaker *speaker,
				      const struct job_thread *waiter, const struct party *end)
{
	const char *who = capitalised(speaker->document, words_for_thread(speaker, waiter));

	if (end->kind != PARTY_RANK)
		return document_format(speaker->document,
				       "%s waits for another thread, but none is left.", who);
	return document_format(speaker->document, "%s waits for rank %u, which has %s.", who,
			       end->rank, end->has_ended ? "exited" : "called MPI_Finalize");
}

/* Follows each stuck thread's wait until it closes a cycle or finds nobody. */
static void add_causes(const struct speaker *speaker, text_buffer *text)
{
	const struct waits *waits = speaker->waits;
	const struct job_thread *threads = waits->job->threads.items;
	scoped(free_pointer) uint32_t *visitor = allocate(waits->parties.count, sizeof *visitor);
	size_t causes = 0;

	for (uint32_t start = 0; start < waits->job->threads.count; start++) {
		uint32_t index = start, last = start, last_thread = start;
		if (!waits->parties.items[start].is_stuck)
			continue;
		for (; index != UINT32_MAX && !visitor[index];
		     index = next_stuck(waits, last = index)) {
			visitor[index] = start + 1;
			last_thread = index < waits->job->threads.count ? index : last_thread;
		}
		if ((index != UINT32_MAX && visitor[index] != start + 1) ||
		    causes++ >= SHOWN_CAUSES)
			continue;
		buffer_add_format(text, " %s",
				  index == UINT32_MAX
					  ? words_for_dead_end(speaker, &threads[last_thread],
							       &waits->parties.items[last])
					  : words_for_cycle(speaker, index));
	}
	if (causes > SHOWN_CAUSES)
		buffer_add_format(text, " There are %zu more such causes.", causes - SHOWN_CAUSES);
}

void explain_deadlock(struct document *document, const struct waits *waits)
{
	const struct speaker speaker = { document, waits };
	scoped(vector_release) thread_list stuck = { 0 };
	scoped(vector_release) number_list ranks = { 0 };
	scoped(vector_release) text_buffer text = { 0 };

	vector_each(thread, &waits->job->threads) {
		if (!party_of(waits, thread)->is_stuck)
			continue;
		vector_push(&stuck, thread);
		if (!thread->number && portrait_has_rank(thread->portrait))
			vector_push(&ranks, thread->portrait->facts.rank);
	}
	add_causes(&speaker, &text);
	mismatches_add(&speaker, &text, SHOWN_CAUSES);
	document_say(document, BLOCK_ALERT, "Deadlock: %s can never go on.%s",
		     ranks.count ? words_for_numbers(document, "rank", &ranks)
				 : words_for_threads(&speaker, &stuck),
		     buffer_text(&text));
}

static const char *words_for_state(char state)
{
	return state == 'R'	     ? "still computing"
	       : strchr("Tt", state) ? "stopped by a signal or a debugger"
				     : "asleep";
}

void explain_standstill(struct document *document, const struct waits *waits, uint64_t still_ns)
{
	const struct speaker speaker = { document, waits };
	scoped(choir_release) struct choir busy = { 0 };
	bool has_mpi = false;

	vector_each(thread, &waits->job->threads) {
		has_mpi |= thread->portrait->facts.has_mpi;
		if (!thread->row->call && (!thread->number || thread->row->state == 'R') &&
		    !frames_are_mpi_helper(thread->frames.items, thread->frames.count) &&
		    frames_find_mpi_call(thread->frames.items, thread->frames.count) ==
			    thread->frames.count)
			choir_add(&busy,
				  document_format(document, "%s, in %s",
						  words_for_state(thread->row->state),
						  words_for_place(&speaker, thread)),
				  thread);
	}
	document_say(document, BLOCK_ALERT, "No progress for %s: %s. It may only be slow.",
		     seconds_text((double)still_ns / NS_PER_SECOND).text,
		     has_mpi ? "no MPI call has begun or ended" : "no thread has run");
	choir_speak(&speaker, &busy, "is", "are", SHOWN_LINKS);
}
