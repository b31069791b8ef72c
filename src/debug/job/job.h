/* A job at one moment: the portraits of its processes, put in order and given names. */
#pragma once

#include "base/text_list.h"
#include "format/portrait.h"
#include "import/import.h"
#include "model/ranges.h"
#include "report/stack_tree.h"

typedef VECTOR(uint32_t) number_list;

void numbers_sort(number_list *numbers);

struct named_frame {
	const char *function;
	const char *line;   /* "FILE:LINE", or NULL */
	const char *binary; /* its path, or "" */
};

struct job_thread {
	const struct portrait *portrait;
	const struct portrait_thread *row;
	uint32_t number; /* in its rank, or else in its process */
	/* Outermost first, from where the program's part begins. */
	VECTOR(struct named_frame) frames;
};

/* All zero is empty. */
struct job {
	portrait_list portraits;
	range_list ended_ranks, silent_ranks; /* whose collectors did not answer, and why */
	text_list warnings;

	/* Set by job_complete(). */
	VECTOR(struct job_thread) threads; /* those of one process are adjacent */
	struct map ranks;		   /* for job_find_rank() */
	text_list texts;		   /* of the frames */
};

void job_release(struct job *job);

/* Adds a warning, unless the job has that very sentence. */
PRINTF_LIKE(2, 3) void job_warn(struct job *job, const char *format, ...);

/* Call it once all portraits are there. `experiment`, which may be NULL, has copies of binaries. */
void job_complete(struct job *job, const char *experiment, const struct import_options *options);

/* The process with that rank in the world of `asker`, or NULL if no single one is known. */
const struct portrait *job_find_rank(const struct job *job, const struct portrait *asker,
				     uint32_t rank);

/* Whether that rank is known to have ended. */
bool job_rank_has_ended(const struct job *job, const struct portrait *asker, uint32_t rank);

/* The same thread in the other job, which is this one at another moment; or NULL. */
const struct job_thread *job_find_thread(const struct job *job, const struct job_thread *thread);

static inline bool portrait_has_rank(const struct portrait *portrait)
{
	return portrait->facts.rank != PORTRAIT_NO_RANK;
}

/* Its process's rank, or else its pid. */
static inline uint32_t job_thread_owner(const struct job_thread *thread)
{
	const struct portrait_facts *facts = &thread->portrait->facts;
	return portrait_has_rank(thread->portrait) ? facts->rank : facts->pid;
}
