#include "runtime/mpi/world.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/mpi/notices.h"
#include "runtime/mpi/shapes.h"

enum {
	SESSION_LIMIT = 64,
	LIBRARY_NAME_LIMIT = 80
};

/* Any one that is open will do to ask for the world. */
static _Atomic mpi_word sessions[SESSION_LIMIT];

bool world_is_up(void)
{
	int initialized = false, finalized = false;

	mpi.Initialized(&initialized);
	mpi.Finalized(&finalized);
	return initialized && !finalized;
}

mpi_word world_open_group(void)
{
	mpi_word group = 0;

	if (world_is_up())
		return mpi.Comm_group(predefined(PREDEFINED_WORLD), &group) ? 0 : group;
	for (size_t i = 0; i < SESSION_LIMIT; i++) {
		mpi_word session = sessions[i];
		if (session)
			return mpi.Group_from_session_pset(session, "mpi://WORLD", &group) ? 0
											   : group;
	}
	return 0;
}

/* What the launcher gives all ranks of one world, and no rank of another. */
static uint64_t world_identity(void)
{
	static const char *const variables[] = { "PMIX_NAMESPACE", "PMI_KVSNAME", "PMI_JOBID",
						 "PMI_SPAWNED" };
	uint64_t hash = 0;

	for (size_t i = 0; i < COUNT_OF(variables); i++) {
		const char *value = getenv(variables[i]) ?: "";
		hash = hash_bytes(hash, value, strlen(value));
	}
	return hash;
}

/* "Open MPI v4.1.4, package: ..." and "MPICH Version:\t4.0.2\n..." up to the version. */
static void name_library(char name[LIBRARY_NAME_LIMIT])
{
	char *version = calloc(1, LIBRARY_VERSION_LIMIT + 1), *end = name;
	int length;

	if (version && !mpi.Get_library_version(version, &length)) {
		version[MIN(strcspn(version, ",\n"), LIBRARY_NAME_LIMIT - 1)] = '\0';
		for (const char *at = version; *at; at++) {
			if (!strchr(" \t", *at))
				*end++ = *at;
			else if (end > name && end[-1] != ' ')
				*end++ = ' ';
		}
	}
	*end = '\0';
	free(version);
}

bool world_introduce(struct thread *thread)
{
	static atomic_flag introduced = ATOMIC_FLAG_INIT;
	mpi_word group = world_open_group();

	if (!group)
		return false;
	if (!atomic_flag_test_and_set(&introduced)) {
		char library[LIBRARY_NAME_LIMIT];
		int rank = 0, size = 0;

		mpi.Group_rank(group, &rank);
		mpi.Group_size(group, &size);
		name_library(library);
		record_with_text(thread, RECORD_RANK, FIELDS(rank, size, world_identity()),
				 library);
		notices_open(rank, size, world_identity());
	}
	mpi.Group_free(&group);
	return true;
}

static void record_on_world(struct call *call, enum collective_kind kind)
{
	struct communicator *world = communicator_find(call, predefined(PREDEFINED_WORLD));

	if (!world)
		return;
	record(call->thread, RECORD_COLLECTIVE, FIELDS(world->number, kind));
	if (kind == COLLECTIVE_FINALIZE)
		notice_collective(call, &world->notice, kind, 0);
}

/* A session may have a thread level of its own. */
static _Atomic bool has_sessions;

int shape_init(struct call *call)
{
	int result = call_run(call), level;

	if (result)
		return result;
	mpi.serial = !has_sessions && !mpi.Query_thread(&level) && level != mpi.abi.thread_multiple;
	board.is_serial = mpi.serial;
	record_on_world(call, COLLECTIVE_INIT);
	return result;
}

int shape_finalize(struct call *call)
{
	record_on_world(call, COLLECTIVE_FINALIZE);
	board.has_begun_to_finalize = !has_sessions;

	int result = call_run(call);
	communicator_forget(predefined(PREDEFINED_WORLD));
	communicator_forget(predefined(PREDEFINED_SELF));
	return result;
}

int shape_abort(struct call *call)
{
	record_note(call->thread, "The program called MPI_Abort, so the run is incomplete.");
	writer_flush(call->thread); /* Hydra kills the collectors outright */
	return call_run(call);
}

static void replace_session(mpi_word old, mpi_word new)
{
	for (size_t i = 0; i < SESSION_LIMIT; i++)
		if (atomic_compare_exchange_strong(&sessions[i], &(mpi_word){ old }, new))
			return;
}

int shape_session_init(struct call *call)
{
	has_sessions = true;
	board.is_serial = false;
	mpi.serial = false;

	int result = call_run(call);
	if (!result) {
		replace_session(0, handle_at(POINTER(call, new_handle), 0));
		world_introduce(call->thread);
	}
	return result;
}

int shape_session_finalize(struct call *call)
{
	if (POINTER(call, freed))
		replace_session(handle_at(POINTER(call, freed), 0), 0);
	return call_run(call);
}
