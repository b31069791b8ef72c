/* tests/programs/mpi/abi_check.c compares these with each real mpi.h. */
#include "runtime/mpi/abi.h"

const struct mpi_abi abi_open_mpi = {
	.mark = "ompi_mpi_comm_world",
	.handle_mask = UINTPTR_MAX,
	.predefined_symbols = {
		[PREDEFINED_WORLD] = "ompi_mpi_comm_world",
		[PREDEFINED_SELF] = "ompi_mpi_comm_self",
		[PREDEFINED_NULL_COMM] = "ompi_mpi_comm_null",
		[PREDEFINED_NULL_GROUP] = "ompi_mpi_group_null",
		[PREDEFINED_NULL_TYPE] = "ompi_mpi_datatype_null",
		[PREDEFINED_NULL_REQUEST] = "ompi_request_null",
		[PREDEFINED_BYTE] = "ompi_mpi_byte",
		[PREDEFINED_NO_OP] = "ompi_mpi_op_no_op",
	},
	.status_layout = STATUS_OPEN_MPI,
	.exchange_has_status = true,
	.status_ints = 6, .source_index = 0, .tag_index = 1,
	.in_place = 1, .ignored_status = 0,
	.no_process = -2, .root = -4,
	.cartesian = 1, .graph = 2, .distributed_graph = 3,
	.exclusive_lock = 1, .thread_multiple = 3,
	.error_truncated = 15, .error_in_status = 18,
};

const struct mpi_abi abi_mpich = {
	.mark = "MPIR_Dup_fn",
	.handle_mask = UINT32_MAX,
	.predefined = {
		[PREDEFINED_WORLD] = 0x44000000,
		[PREDEFINED_SELF] = 0x44000001,
		[PREDEFINED_NULL_COMM] = 0x04000000,
		[PREDEFINED_NULL_GROUP] = 0x08000000,
		[PREDEFINED_NULL_TYPE] = 0x0c000000,
		[PREDEFINED_NULL_REQUEST] = 0x2c000000,
		[PREDEFINED_BYTE] = 0x4c00010d,
		[PREDEFINED_NO_OP] = 0x5800000e,
	},
	.status_layout = STATUS_MPICH,
	.status_ints = 5, .source_index = 2, .tag_index = 3,
	.in_place = UINTPTR_MAX, .ignored_status = 1,
	.no_process = -1, .root = -3,
	.cartesian = 2, .graph = 1, .distributed_graph = 3,
	.exclusive_lock = 234, .thread_multiple = 3,
	.error_truncated = 14, .error_in_status = 17,
};

/* Version 1 of the ABI that MPI 5.0 defines. A library tells by MPI_Abi_get_version(). */
const struct mpi_abi abi_standard = {
	.handle_mask = UINTPTR_MAX,
	.predefined = {
		[PREDEFINED_WORLD] = 0x101,
		[PREDEFINED_SELF] = 0x102,
		[PREDEFINED_NULL_COMM] = 0x100,
		[PREDEFINED_NULL_GROUP] = 0x108,
		[PREDEFINED_NULL_TYPE] = 0x200,
		[PREDEFINED_NULL_REQUEST] = 0x180,
		[PREDEFINED_BYTE] = 0x247,
		[PREDEFINED_NO_OP] = 0x3d,
	},
	.status_layout = STATUS_OPAQUE,
	.status_ints = 8, .source_index = 0, .tag_index = 1,
	.in_place = 1, .ignored_status = 0,
	.no_process = -3, .root = -4,
	.cartesian = 211, .graph = 212, .distributed_graph = 213,
	.exclusive_lock = 301, .thread_multiple = 4096,
	.error_truncated = 15, .error_in_status = 19,
};
