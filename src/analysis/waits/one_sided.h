/* Waits in one-sided communication: epochs, fences and locks. */
#pragma once

#include "analysis/waits/claims.h"

struct epoch;
struct transfers;
struct lock;
struct recent_calls;

/* All zero is the start. */
struct one_sided {
	KEYED(struct epoch) epochs;	   /* by window and rank */
	KEYED(struct transfers) transfers; /* by window, origin and target */
	KEYED(struct lock) locks;	   /* by window and target */
	struct recent_calls *recent_calls; /* by rank; only once a window has been created */
};

void one_sided_release(struct one_sided *state);

/* Each is for the actions of its name, as far as they concern windows. */
void one_sided_see_enter(struct one_sided *state, const struct lane *lane);
void one_sided_see_create(struct one_sided *state, const struct study *study,
			  const struct lane *lane);
void one_sided_see_start(struct one_sided *state, const struct action *action);
void one_sided_see_received(struct one_sided *state, const struct lane *lane,
			    const struct message *message);
void one_sided_see_window(struct one_sided *state, struct wait_finder *finder,
			  const struct lane *lane, const struct action *action);

/* `claim` is the fence's wait, or NULL. */
void one_sided_see_fence(struct one_sided *state, struct ledger *ledger, const struct lane *lane,
			 const struct collective *fence, struct claim *claim);
