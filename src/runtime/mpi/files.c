/* MPI-IO. Bytes come from the status, since a read may meet the end of its file. */
#include "runtime/mpi/objects.h"
#include "runtime/mpi/requests.h"
#include "runtime/mpi/shapes.h"
#include "runtime/mpi/status.h"

void file_record_access(struct call *call, enum request_kind kind, const int *status)
{
	uint64_t bytes = status_bytes(status);

	record(call->thread, RECORD_FILE_ACCESS,
	       kind == REQUEST_READ ? FIELDS(bytes) : FIELDS(0, bytes));
}

int shape_open_file(struct call *call)
{
	struct communicator *communicator = call_communicator(call);

	if (communicator) {
		notice_collective(call, &communicator->notice, COLLECTIVE_MANAGEMENT, 0);
		record(call->thread, RECORD_COLLECTIVE,
		       FIELDS(communicator->number, COLLECTIVE_MANAGEMENT));
	}
	return call_run(call);
}

int shape_access_file(struct call *call)
{
	if (HAS(call, request))
		return operation_run_unnumbered(call, call->function->variant);

	struct status_space space = { 0 };
	const int *status = status_demand(call, &space);
	int result = call_run(call);
	if (!result)
		file_record_access(call, call->function->variant, status);
	return result;
}
