/* One-sided communication. */
#include "runtime/mpi/communicators.h"
#include "runtime/mpi/requests.h"
#include "runtime/mpi/shapes.h"

struct mpi_window {
	struct entry entry;
	uint32_t number, size;
	uint32_t origins, targets; /* the groups of the open exposure and access epochs */
};

static struct table windows;

static struct mpi_window *call_window(const struct call *call)
{
	return table_find(&windows, HANDLE(call, window));
}

int shape_create_window(struct call *call)
{
	struct communicator *communicator = call_communicator(call);

	if (!communicator)
		return call_run(call);

	uint32_t number = communicator_derive_group(call, communicator), size = communicator->size;
	notice_collective(call, &communicator->notice, COLLECTIVE_WINDOW_CREATE, 0);
	record(call->thread, RECORD_COLLECTIVE, FIELDS(number, COLLECTIVE_WINDOW_CREATE));
	int result = call_run(call);
	if (result)
		return result;

	struct mpi_window *window =
		table_intern(&windows, handle_at(POINTER(call, new_handle), 0), sizeof *window);
	if (window) {
		window->number = number;
		window->size = size;
	} else {
		call_lacks_memory(call);
	}
	return result;
}

int shape_free_window(struct call *call)
{
	const void *variable = POINTER(call, freed);
	struct mpi_window *window = variable ? table_take(&windows, handle_at(variable, 0)) : NULL;

	if (window)
		record(call->thread, RECORD_COLLECTIVE,
		       FIELDS(window->number, COLLECTIVE_WINDOW_FREE));
	free(window);
	return call_run(call);
}

int shape_fence(struct call *call)
{
	const struct mpi_window *window = call_window(call);

	if (window)
		record(call->thread, RECORD_COLLECTIVE,
		       FIELDS(window->number, COLLECTIVE_WINDOW_FENCE));
	return call_run(call);
}

/* The atomic operations have no count, and move one element. */
static uint64_t transfer_bytes(const struct call *call)
{
	return type_bytes(HANDLE(call, type), HAS(call, count) ? COUNT(call, count) : 1);
}

int shape_transfer(struct call *call)
{
	const struct mpi_window *window = call_window(call);
	enum direction direction = call->function->variant;
	uint32_t peer = INTEGER(call, peer);

	if (!window || peer >= window->size)
		return operation_run_unnumbered(call, REQUEST_SILENT);

	uint64_t bytes = transfer_bytes(call);
	bool only_fetches =
		direction == DIRECTION_BOTH && HANDLE(call, op) == predefined(PREDEFINED_NO_OP);
	record(call->thread, RECORD_TRANSFER,
	       FIELDS(window->number, peer + 1,
		      direction == DIRECTION_GET || only_fetches ? 0 : bytes,
		      direction == DIRECTION_PUT ? 0 : bytes));
	return operation_run_unnumbered(call, REQUEST_SILENT);
}

int shape_epoch(struct call *call)
{
	struct mpi_window *window = call_window(call);
	enum window_step step = call->function->variant;

	if (!window)
		return call_run(call);

	uint32_t *partners =
		step == WINDOW_POST || step == WINDOW_WAIT ? &window->origins : &window->targets;
	if (HAS(call, group))
		*partners = group_number(call, HANDLE(call, group));

	struct record_fields fields = FIELDS(window->number, step, *partners);
	const int *flag = POINTER(call, flag);
	int result = call_run(call);
	if (!result && (!flag || *flag)) {
		call_show(call);
		record(call->thread, RECORD_WINDOW_STEP, fields);
	}
	return result;
}

int shape_lock_step(struct call *call)
{
	const struct mpi_window *window = call_window(call);
	enum window_step step = call->function->variant;
	uint32_t peer = INTEGER(call, peer);

	if (HAS(call, lock_type) && INTEGER(call, lock_type) == mpi.abi.exclusive_lock)
		step = WINDOW_LOCK_EXCLUSIVE;
	if (window && peer < window->size)
		record(call->thread, RECORD_WINDOW_STEP,
		       FIELDS(window->number, step, HAS(call, peer) ? peer + 1 : 0));
	return call_run(call);
}
