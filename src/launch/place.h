/* Which launch this process belongs to, and its place there, learnt without communicating. */
#pragma once

#include "base/error.h"

struct place {
	uint64_t launch; /* the same in all processes of one launch */
	uint32_t rank;
	uint32_t size; /* 0 if the launcher does not say */
	bool has_launcher;
};

struct place place_find(void);

/* The batch system and its job's id, such as "Slurm 1234", or "". The caller frees it. */
char *place_batch_job(void);

/* False while another process of the launch, on this machine, lives that asked the same. */
bool place_is_first_to(const struct place *place, const char *deed);

/* Says what all processes of the launch are likely to meet, once per machine. Frees `err`. */
void place_say_once(const struct place *place, struct error *err);

/* The same for a failure. Returns `status`, to exit with. */
int place_fail(const struct place *place, struct error *err, int status);
