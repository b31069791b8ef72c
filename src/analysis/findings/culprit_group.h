/* The culprits that make one finding, and the parts of a sentence about them. */
#pragma once

#include "analysis/findings/culprits.h"

/* The culprits, summed. */
struct grievance {
	VECTOR(const struct culprit *) culprits; /* largest first */
	struct tally causes, calls;
	struct tally waiters, awaited; /* by location */
	struct tally sites;	       /* by the waiting node of the full tree */
};

/* Finds the culprits of the search's blames, and reports each grievance that is large enough. */
void report_grievances(struct search *search,
		       void (*report)(const struct search *search, struct grievance *grievance));

/* Fills `waiters` and `awaited` from the waits of the search's topic. */
void grievance_find_waiters(const struct search *search, struct grievance *grievance);

/* Whether one who waits or causes it is selected. */
bool grievance_is_selected(const struct search *search, const struct grievance *grievance);

/* Whether the same ones wait and cause waits. */
bool take_turns(const struct grievance *grievance);

/* Rather than time in a runtime, or waiting that nothing explains. */
bool is_work(const struct search *search, const struct culprit *culprit);

/* "Ranks 1-3 wait 2 s each for rank 0 in MPI_Barrier, called from step" */
void describe_waiting(text_buffer *text, const struct search *search,
		      const struct grievance *grievance);

/* "rank 0 spends", "they take turns spending"; `verb` is "spend". */
void describe_causers(text_buffer *text, const struct search *search,
		      const struct grievance *grievance, const char *verb);

/* "2 s longer in solve and 1 s longer in pack", each divided by `sharers`. Only names if 0. */
void describe_culprits(text_buffer *text, const struct search *search,
		       const struct grievance *grievance, double sharers);

/*
 * Adds the finding, with the grievance as its evidence. The same code may hold up others in several
 * ways, so it is left out if an earlier finding about that code saves half as much.
 */
void add_grievance(const struct search *search, const struct grievance *grievance,
		   struct finding finding, text_buffer *text, const char *fix);
