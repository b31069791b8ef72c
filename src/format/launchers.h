/* How launchers tell a process its place in a job. Both the collector and the runtime ask. */
#pragma once

#include <string.h>

#include "base/macros.h"

/* All are names of environment variables. */
struct launcher {
	const char *rank, *size;
	const char *sign;   /* must be set too; may be NULL */
	const char *unless; /* must not be set; may be NULL */
	const char
		*identity[4]; /* together the same for all processes of one launch, and no other */
};

/* The first row that fits counts, so launchers that run inside others come first. */
static inline const struct launcher *launcher_detect(char *(*value_of)(const char *name))
{
	static const struct launcher launchers[] = {
		{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
		  .identity = { "PMIX_NAMESPACE", "OMPI_MCA_orte_hnp_uri",
				"OMPI_MCA_orte_precondition_transports" } },
		{ "PALS_RANKID", "PMI_SIZE", .identity = { "PALS_APID" } },
		{ "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE",
		  .identity = { "MPIRUN_ID", "MPIRUN_HOST" } },
		{ "PMI_RANK", "PMI_SIZE", .sign = "MPI_LOCALRANKID" }, /* Hydra */
		{ "FLUX_TASK_RANK", "FLUX_JOB_SIZE",
		  .identity = { "FLUX_JOB_ID", "FLUX_JOB_ID_PATH" } },
		{ "ALPS_APP_PE", NULL, .identity = { "ALPS_APP_ID" } },
		/* An interactive shell is a step too, but what is typed there is no launch. */
		{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", .sign = "SLURM_STEP_ID",
		  .unless = "SLURM_PTY_PORT",
		  .identity = { "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT" } },
		{ "PMIX_RANK", "JSM_NAMESPACE_SIZE",
		  .identity = { "PMIX_NAMESPACE", "LSB_JOBID" } },
		{ "PMI_RANK", "PMI_SIZE" },
	};

	for (const struct launcher *row = launchers; row < launchers + COUNT_OF(launchers); row++)
		if (value_of(row->rank) && (!row->sign || value_of(row->sign)) &&
		    !(row->unless && value_of(row->unless)))
			return row;
	return NULL;
}

/* Whether an executable of this name starts ranks and is none itself. */
static inline bool launcher_is_program(const char *name)
{
	static const char *const names[] = { "mpirun",
					     "mpiexec",
					     "orterun",
					     "orted",
					     "prte",
					     "prted",
					     "prterun",
					     "prun",
					     "hydra_pmi_proxy",
					     "hydra_bstrap_proxy",
					     "pmi_proxy",
					     "mpirun_rsh",
					     "mpispawn",
					     "srun",
					     "jsrun",
					     "aprun" };
	size_t length = strcspn(name, "."); /* mpiexec.hydra */

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strncmp(name, names[i], length) == 0 && !names[i][length])
			return true;
	return false;
}
