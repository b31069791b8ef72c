! The same calls through mpif.h, `use mpi` (-DMODULE) or `use mpi_f08` (-DF08), on two ranks.
program bindings
#if defined(F08)
  use mpi_f08
  implicit none
  type(MPI_Request) :: requests(2)
  type(MPI_Comm) :: comm
  type(MPI_Datatype) :: block
#else
#if defined(MODULE)
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: requests(2), comm, block
#endif
  integer :: rank, error, length, total(1), outgoing(3), incoming(3)

  call MPI_Init(error)
  call MPI_Comm_dup(MPI_COMM_WORLD, comm, error)
  call MPI_Comm_rank(comm, rank, error)
  outgoing = rank
  do length = 1, 3
    call MPI_Type_contiguous(length, MPI_INTEGER, block, error)
    call MPI_Type_commit(block, error)
    call MPI_Irecv(incoming, 1, block, MPI_ANY_SOURCE, 0, comm, requests(1), error)
    call MPI_Isend(outgoing, 1, block, 1 - rank, 0, comm, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    call MPI_Type_free(block, error)
  end do
  total = rank + 1
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, comm, error)
  call MPI_Barrier(comm, error)
  call MPI_Comm_free(comm, error)
  call MPI_Finalize(error)
  if (total(1) /= 3 .or. any(incoming /= 1 - rank)) error stop
end program
