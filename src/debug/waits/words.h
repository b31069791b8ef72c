/* How threads, communicators and operations are spoken of. Texts last with the document. */
#pragma once

#include "debug/waits/waits.h"

struct speaker {
	struct document *document;
	const struct waits *waits;
};

/* "rank 3" or "ranks 0-2,5". `numbers` may be in any order, and is sorted. */
const char *words_for_numbers(struct document *document, const char *noun, number_list *numbers);

/* "rank 3", "thread 1 of rank 3", "thread 1" or "process 1234", as little as tells it apart. */
const char *words_for_thread(const struct speaker *speaker, const struct job_thread *thread);

/* The same for several. */
typedef VECTOR(const struct job_thread *) thread_list;
const char *words_for_threads(const struct speaker *speaker, const thread_list *threads);

/* "solve at heat.c:12" */
const char *words_for_place(const struct speaker *speaker, const struct job_thread *thread);

/* "with tag 7 on MPI_COMM_WORLD" */
const char *words_for_envelope(const struct speaker *speaker, const struct portrait *portrait,
			       const struct operation *operation);
const char *words_for_group(const struct speaker *speaker, const struct portrait *portrait,
			    const struct portrait_group *group);

/* What the thread waits in and for, like "in MPI_Recv, ..."; NULL if that is not known. */
const char *words_for_wait(const struct speaker *speaker, const struct job_thread *thread);
