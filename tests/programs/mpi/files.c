/* MPI-IO, on two ranks. */
#include "scenes.h"

static MPI_File file;
static char data[1000];

SCENE(writing)
{
	MPI_Request request;

	MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
	MPI_File_write_at(file, rank * 100, data, 25, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_write_at_all(file, 200 + rank * 50, data, 50, MPI_CHAR, MPI_STATUS_IGNORE);
	MPI_File_iwrite_at(file, 300 + rank * 20, data, 20, MPI_CHAR, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_File_write_at_all_begin(file, 340 + rank * 30, data, 30, MPI_CHAR);
	MPI_File_write_at_all_end(file, data, MPI_STATUS_IGNORE);
	MPI_File_sync(file);
	EXPECT(File_write_at, bytes_written, 100);
	EXPECT(File_write_at_all, bytes_written, 50);
	EXPECT(Wait, bytes_written, 20);
	EXPECT(File_write_at_all_end, bytes_written, 30);
}

/* A library may let a rank pass these calls alone, which the expectation allows for. */
SCENE(waiting)
{
	MPI_Request request;

	EXPECT_WAIT(0, 1, File_set_view, mpi_wait_management,
		    MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "native", MPI_INFO_NULL));
	EXPECT_WAIT(0, 1, File_write_at_all, mpi_wait_management,
		    MPI_File_write_at_all(file, rank, data, 1, MPI_CHAR, MPI_STATUS_IGNORE));
	EXPECT_WAIT(0, 1, Wait, mpi_wait_nonblocking,
		    MPI_File_iwrite_at_all(file, rank, data, 1, MPI_CHAR, &request),
		    MPI_Wait(&request, MPI_STATUS_IGNORE));
	EXPECT(Wait, bytes_written, 1);
}

SCENE(reading)
{
	MPI_File_read_all(file, data, 70, MPI_CHAR, MPI_STATUS_IGNORE);
	MPI_File_read_at(file, 390, data, 1000, MPI_CHAR, MPI_STATUS_IGNORE);
	EXPECT_WAIT(0, 1, File_close, mpi_wait_management, MPI_File_close(&file));
	EXPECT(File_read_all, bytes_read, 70);
	EXPECT(File_read_at, bytes_read, 10);

	/* The library's own collectives are not the program's. */
	EXPECT(Barrier, visits, 1);
	EXPECT(Allreduce, visits, 0);
}

int main(void)
{
	return PLAY(writing, waiting, reading);
}
