#include "import/mpi_names.h"

#include <ctype.h>
#include <string.h>

#include "import/signature.h"

enum call_role mpi_call_role(const char *call)
{
	static const struct {
		const char *name;
		enum call_role role;
	} roles[] = {
		{ "MPI_Send", CALL_SEND },
		{ "MPI_Send_c", CALL_SEND },
		{ "MPI_Ssend", CALL_SEND },
		{ "MPI_Ssend_c", CALL_SEND },
		{ "MPI_Sendrecv", CALL_SEND },
		{ "MPI_Sendrecv_c", CALL_SEND },
		{ "MPI_Sendrecv_replace", CALL_SEND },
		{ "MPI_Sendrecv_replace_c", CALL_SEND },
		{ "MPI_Wait", CALL_WAIT_ONE },
		{ "MPI_Waitany", CALL_WAIT_ONE },
		{ "MPI_Waitall", CALL_WAIT_MANY },
		{ "MPI_Waitsome", CALL_WAIT_MANY },
		{ "MPI_Test", CALL_TEST },
		{ "MPI_Testany", CALL_TEST },
		{ "MPI_Testall", CALL_TEST },
		{ "MPI_Testsome", CALL_TEST },
		{ "MPI_Iprobe", CALL_TEST },
		{ "MPI_Improbe", CALL_TEST },
		{ "MPI_Request_get_status", CALL_TEST },
		{ "MPI_Win_test", CALL_TEST },
		{ "MPI_Probe", CALL_PROBE },
		{ "MPI_Mprobe", CALL_PROBE },
		{ "MPI_Init", CALL_INIT },
		{ "MPI_Init_thread", CALL_INIT },
		{ "MPI_Finalize", CALL_FINALIZE },
	};

	for (size_t i = 0; i < COUNT_OF(roles); i++)
		if (strcmp(call, roles[i].name) == 0)
			return roles[i].role;
	return CALL_OTHER;
}

bool mpi_is_call(const char *name)
{
	name += *name == 'P';
	return starts_with(name, "MPI_") && isupper((unsigned char)name[4]) &&
	       islower((unsigned char)name[5]);
}

bool mpi_is_binding_of(const char *function, const char *call)
{
	static const char *const suffixes[] = { "", "_", "__", "_f", "_f08", "_f08_", "_f08ts_" };
	size_t length = strlen(call);

	if (*function && strchr("pPo", *function)) /* pmpi_send_, ompi_send_f */
		function++;
	if (strncasecmp(function, call, length) != 0)
		return false;
	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		if (strcasecmp(function + length, suffixes[i]) == 0)
			return true;
	return false;
}

bool mpi_is_library(const char *file_name)
{
	static const char *const prefixes[] = {
		"libmpi.",	"libmpi_mpifh",	 "libmpi_usempi", "libmpi_cxx",
		"libmpi_abi",	"libmpi_ibm",	 "libmpi_cray",	  "libmpi_gnu",
		"libmpi_intel", "libmpi_nvidia", "libmpich",	  "libmpifort",
		"libmpicxx",	"MPI.cpython-",	 "MPI.mpich.",	  "MPI.openmpi.",
	};

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (starts_with(file_name, prefixes[i]))
			return true;
	return false;
}
