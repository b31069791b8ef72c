/* Getting an experiment directory for a launch, and a data file in it for this collector. */
#pragma once

#include "launch/place.h"

struct claim {
	char *directory, *data_path;
	int data_file;
	bool is_shared; /* by the collectors on this machine */
};

/*
 * Creates the directory, or joins it if another process of this launch has. An earlier experiment
 * or any other existing directory is refused. `wanted` may be NULL for a new name.
 */
struct error *claim_take(struct claim *claim, const struct place *place, const char *wanted,
			 char **command);

/* Undoes it after the program did not start. The last to withdraw removes the directory. */
void claim_withdraw(struct claim *claim);

/* Marks this collector as one whose end the others can count on. */
void claim_start(const struct claim *claim);

/*
 * Marks this collector as finished. Returns true in the one that should speak for the job: the last
 * or, since a launcher may then kill the others, the first whose program died of a signal.
 */
bool claim_finish(const struct claim *claim, const struct place *place, bool was_killed,
		  bool wants_to_speak);

void claim_release(struct claim *claim);
