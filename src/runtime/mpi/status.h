/* Reading an MPI_Status, which we hold as an array of int. */
#pragma once

#include <string.h>

#include "runtime/mpi/call.h"

/* As records have them: the peer and the tag plus 1, or 0 for a wildcard. */
struct envelope {
	uint32_t peer, tag;
	uint64_t bytes;
};

struct status_space {
	_Alignas(8) int ints[STATUS_INTS_LIMIT];
};

static ALWAYS_INLINE bool status_is_ignored(const struct call *call)
{
	return ARGUMENT(call, status) == mpi.abi.ignored_status;
}

/* Where the call's statuses will be: in `space`, if the program does not want them. */
static ALWAYS_INLINE int *status_demand(struct call *call, struct status_space *space)
{
	if (status_is_ignored(call))
		ARGUMENT(call, status) = (mpi_word)space;
	return POINTER(call, status);
}

static ALWAYS_INLINE uint64_t status_bytes(const int *status)
{
	int64_t bytes = 0;

	if (mpi.abi.status_layout == STATUS_OPEN_MPI)
		memcpy(&bytes, status + 4, sizeof bytes);
	else if (mpi.abi.status_layout == STATUS_MPICH)
		return (uint64_t)((uint32_t)status[1] >> 1) << 32 | (uint32_t)status[0];
	else
		mpi.Get_elements_x(status, predefined(PREDEFINED_BYTE), &bytes);
	return MAX(bytes, 0);
}

static ALWAYS_INLINE struct envelope status_envelope(const int *status)
{
	return (struct envelope){ status[mpi.abi.source_index] + 1u, status[mpi.abi.tag_index] + 1u,
				  status_bytes(status) };
}

static inline bool status_is_cancelled(const int *status)
{
	int cancelled = false;

	mpi.Test_cancelled(status, &cancelled);
	return cancelled;
}

static inline int error_class(int code)
{
	int class = code;

	mpi.Error_class(code, &class);
	return class;
}

/* Set only by a call that returns MPI_ERR_IN_STATUS. In every ABI it follows the tag. */
static inline int status_error(const int *status)
{
	return status[mpi.abi.tag_index + 1];
}

/* A message that was too long has been received all the same. */
static ALWAYS_INLINE bool result_has_status(int result)
{
	return likely(!result) || error_class(result) == mpi.abi.error_truncated;
}
