#include "debug/job/job.h"

#include "debug/job/naming.h"

/* The second words of keys in `ranks`, other than worlds. */
enum {
	ANY_WORLD,
	BY_PID
};

#define AMBIGUOUS UINT64_MAX

static int compare_numbers(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void numbers_sort(number_list *numbers)
{
	vector_sort(numbers, compare_numbers);
}

void job_release(struct job *job)
{
	portraits_release(&job->portraits);
	vector_release(&job->ended_ranks);
	vector_release(&job->silent_ranks);
	vector_each(thread, &job->threads)
		vector_release(&thread->frames);
	vector_release(&job->threads);
	map_release(&job->ranks);
	text_list_release(&job->texts);
	text_list_release(&job->warnings);
}

void job_warn(struct job *job, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	scoped(free_pointer) char *sentence = text_vformat(format, arguments);
	va_end(arguments);

	vector_each(known, &job->warnings)
		if (strcmp(*known, sentence) == 0)
			return;
	vector_push(&job->warnings, take(&sentence));
}

/* A rank's own process comes before its wrapper scripts and children. */
static int compare_portraits(const void *left, const void *right)
{
	const struct portrait_facts *a = left, *b = right;

	return COMPARE(a->rank, b->rank)
		?: COMPARE(!a->world_size, !b->world_size)
		?: COMPARE(!a->has_mpi, !b->has_mpi) ?: COMPARE(a->pid, b->pid);
}

static uint64_t world_key(const struct portrait *portrait)
{
	return hash_mix(portrait->facts.world, portrait->facts.world_size) | UINT64_C(1) << 63;
}

static uint64_t thread_key(const struct job_thread *thread)
{
	const char *host = portrait_text(thread->portrait, thread->portrait->facts.host);
	return hash_bytes(thread->row->tid, host, strlen(host)) >> 1;
}

static void index_portrait(struct job *job, const struct portrait *portrait, uint32_t *number)
{
	map_slot(&job->ranks, portrait->facts.rank, ANY_WORLD);
	if (portrait->facts.world_size) {
		uint64_t *slot = map_slot(&job->ranks, portrait->facts.rank, world_key(portrait));
		*slot = *slot ? AMBIGUOUS : (uintptr_t)portrait;
	}
	vector_each(row, &portrait->threads) {
		struct job_thread thread = { portrait, row, (*number)++ };
		*map_slot(&job->ranks, thread_key(&thread), BY_PID) = job->threads.count;
		vector_push(&job->threads, thread);
	}
}

void job_complete(struct job *job, const char *experiment, const struct import_options *options)
{
	uint32_t number = 0;

	vector_sort(&job->portraits, compare_portraits);
	vector_each(portrait, &job->portraits) {
		if (portrait == job->portraits.items || !portrait_has_rank(portrait) ||
		    portrait->facts.rank != portrait[-1].facts.rank)
			number = 0;
		index_portrait(job, portrait, &number);
	}
	name_frames(job, experiment, options);
}

const struct portrait *job_find_rank(const struct job *job, const struct portrait *asker,
				     uint32_t rank)
{
	const uint64_t *slot = map_find(&job->ranks, rank, world_key(asker));
	return slot && *slot != AMBIGUOUS ? (const struct portrait *)*slot : NULL;
}

bool job_rank_has_ended(const struct job *job, const struct portrait *asker, uint32_t rank)
{
	return rank < asker->facts.world_size && !map_find(&job->ranks, rank, ANY_WORLD) &&
	       (asker->facts.is_among_all || ranges_contain(&job->ended_ranks, rank));
}

const struct job_thread *job_find_thread(const struct job *job, const struct job_thread *thread)
{
	const uint64_t *index = map_find(&job->ranks, thread_key(thread), BY_PID);
	return index ? &job->threads.items[*index] : NULL;
}
