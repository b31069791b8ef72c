"""Rank 0 computes longer. Rank 1 prints how long it waited for that."""

import time

from mpi4py import MPI

world = MPI.COMM_WORLD


def refine(count):
    total = 0
    for i in range(count):
        total += i * i % 7
    return total


def early():
    world.Barrier()


def late():
    world.Barrier()


waited = 0
for step in range(20):
    early()
    total = refine(20_000 if world.rank else 400_000)
    before = time.perf_counter()
    world.allgather(total)  # mark: gather
    waited += time.perf_counter() - before
    late()
    late()
if world.rank:
    print(waited)
