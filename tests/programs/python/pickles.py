"""Computes for half a second, and has mpi4py pickle a large list in between."""

from mpi4py import MPI
from scenes import burn

items = [{"number": number, "text": str(number)} for number in range(30_000)]
for _ in range(50):
    burn(0.01)
    MPI.COMM_SELF.sendrecv(items, 0)
