"""`mpi_calls.py DEPTH` times mpi4py's MPI_Barrier below that many Python frames."""

import statistics
import sys
import time

from mpi4py import MPI

CALLS, BATCHES = 10_000, 21


def batch_ns(depth: int) -> float:
    if depth:
        return batch_ns(depth - 1)
    barrier = MPI.COMM_WORLD.Barrier
    start = time.perf_counter_ns()
    for _ in range(CALLS):
        barrier()
    return (time.perf_counter_ns() - start) / CALLS


print("ns_per_call", statistics.median(batch_ns(int(sys.argv[1])) for _ in range(BATCHES)))
