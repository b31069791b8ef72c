/* The culprits that make one finding, and the parts of a sentence about them. */
#pragma once

#include "analysis/findings/culprits.h"

/* The culprits, summed. */
struct culprit_group {
	VECTOR(const struct culprit *) culprits; /* largest first */
	struct tally causes, calls;
	struct tally waiters, awaited; /* by location */
	struct tally sites;	       /* by the waiting node of the full tree */
};

/* Finds the culprits of the search's blames, and reports each group that is large enough. */
void report_groups(struct search *search,
		   void (*report)(const struct search *search, struct culprit_group *group));

/* Fills `waiters` and `awaited` from the waits of the search's topic. */
void group_find_waiters(const struct search *search, struct culprit_group *group);

/* Whether one who waits or causes it is selected. */
bool group_is_selected(const struct search *search, const struct culprit_group *group);

/* Whether the same ones wait and cause waits. */
bool take_turns(const struct culprit_group *group);

/* Rather than time in a runtime, or waiting that nothing explains. */
bool is_work(const struct search *search, const struct culprit *culprit);

/* "Ranks 1-3 wait 2 s each for rank 0 in MPI_Barrier, called from step" */
void describe_waiting(text_buffer *text, const struct search *search,
		      const struct culprit_group *group);

/* "rank 0 spends", "they take turns spending"; `verb` is "spend". */
void describe_causers(text_buffer *text, const struct search *search,
		      const struct culprit_group *group, const char *verb);

/* "2 s longer in solve and 1 s longer in pack", each divided by `sharers`. Only names if 0. */
void describe_culprits(text_buffer *text, const struct search *search,
		       const struct culprit_group *group, double sharers);

/*
 * Adds the finding, with the group as its evidence. The same code may hold up others in several
 * ways, so it is left out if an earlier finding about that code saves half as much.
 */
void add_group_finding(const struct search *search, const struct culprit_group *group,
		       struct finding finding, text_buffer *text, const char *fix);
