/* MPI-IO. Bytes come from the status, since a read may meet the end of its file. */
#include "runtime/mpi/communicators.h"
#include "runtime/mpi/requests.h"
#include "runtime/mpi/shapes.h"
#include "runtime/mpi/status.h"

/* A file that several processes opened together. Its collective calls have a group of their own. */
struct shared_file {
	struct entry entry;
	uint32_t group;
};

/* By MPI_File, which is a pointer even where other handles are integers. */
static struct table shared_files;

static const struct shared_file *call_file(const struct call *call)
{
	return HAS(call, file) ? table_find(&shared_files, ARGUMENT(call, file)) : NULL;
}

static void record_meeting(struct call *call, const struct shared_file *file)
{
	if (file)
		record(call->thread, RECORD_COLLECTIVE, FIELDS(file->group, COLLECTIVE_MANAGEMENT));
}

static void record_access(struct call *call, enum request_kind kind, const int *status)
{
	uint64_t bytes = status_bytes(status);

	record(call->thread, RECORD_FILE_ACCESS,
	       kind == REQUEST_READ ? FIELDS(bytes) : FIELDS(0, bytes));
}

int shape_open_file(struct call *call)
{
	struct communicator *communicator = call_communicator(call);

	if (!communicator)
		return call_run(call);

	uint32_t group = communicator->size > 1 ? communicator_derive_group(call, communicator) : 0;
	notice_collective(call, &communicator->notice, COLLECTIVE_MANAGEMENT, 0);
	record(call->thread, RECORD_COLLECTIVE,
	       FIELDS(communicator->number, COLLECTIVE_MANAGEMENT));
	int result = call_run(call);
	if (result || !group)
		return result;

	const mpi_word *handle = POINTER(call, new_handle);
	struct shared_file *file = table_intern(&shared_files, *handle, sizeof *file);
	if (file)
		file->group = group;
	else
		call_lacks_memory(call);
	return result;
}

int shape_share_file(struct call *call)
{
	record_meeting(call, call_file(call));
	return call_run(call);
}

int shape_close_file(struct call *call)
{
	const mpi_word *handle = POINTER(call, freed);
	struct shared_file *file = handle ? table_take(&shared_files, *handle) : NULL;

	record_meeting(call, file);
	free(file);
	return call_run(call);
}

static int start_shared_access(struct call *call, const struct shared_file *file)
{
	struct record_fields fields = FIELDS(file->group, COLLECTIVE_MANAGEMENT);
	int result = call_run(call);

	if (result)
		return result;

	struct request_state state = request_start(call->thread, RECORD_COLLECTIVE_START, fields);
	state.kind = call->function->variant;
	request_track(call, &requests, POINTER(call, request), state);
	return result;
}

int shape_access_file(struct call *call)
{
	const struct shared_file *file = call_file(call);

	if (HAS(call, request))
		return file ? start_shared_access(call, file)
			    : operation_run_unnumbered(call, call->function->variant);
	record_meeting(call, file);

	struct status_space space = { 0 };
	const int *status = status_demand(call, &space);
	int result = call_run(call);
	if (!result)
		record_access(call, call->function->variant, status);
	return result;
}

void file_record_end(struct call *call, struct request_state state, enum request_end how,
		     const int *status)
{
	if (state.number)
		request_record_done(call->thread, state, how);
	if (how == REQUEST_COMPLETED)
		record_access(call, state.kind, status);
}
