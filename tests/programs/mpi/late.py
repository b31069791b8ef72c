"""MPI that is loaded late and privately, beside a plug-in with a stand-in of its own."""

import ctypes
import sys

plugin = ctypes.CDLL(sys.argv[1])
assert plugin.main() == 0

from mpi4py import MPI  # noqa: E402

world = MPI.COMM_WORLD
peer = 1 - world.rank
incoming = bytearray(10)
world.Sendrecv(bytes([world.rank] * 10), peer, recvbuf=incoming)
assert incoming[9] == peer
assert world.sendrecv({"from": world.rank}, peer) == {"from": peer}
