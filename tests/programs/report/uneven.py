"""Rank 0 computes longer in pure Python. Rank 1 prints how long it waited for that."""

import time

from mpi4py import MPI

world = MPI.COMM_WORLD
waited = 0
for step in range(20):
    total = sum(i * i % 7 for i in range(20_000 if world.rank else 400_000))
    before = time.perf_counter()
    world.allgather(total)
    waited += time.perf_counter() - before
if world.rank:
    print(waited)
