"""The MPI installations that the tests run on.

Debian's two are always used. TARRY_TEST_MPI adds others, as prefixes separated by colons.
Run the tests under scripts/offline for Open MPI 5.
"""

import dataclasses
import os
import pathlib

from harness import LAUNCHERS


@dataclasses.dataclass
class Library:
    name: str
    launcher: list
    cc: str
    fc: str
    flags: tuple = ()

    def mpirun(self, ranks):
        words = [*self.launcher, "-n", str(ranks)]
        # A lone rank waits for nobody, and on a busy machine each yield costs it a time slice.
        if ranks == 1 and "mpi_yield_when_idle" in words:
            words[words.index("mpi_yield_when_idle") + 1] = "0"
        return words


def libraries_under(prefix):
    name, tools = prefix.name, prefix / "bin"
    compilers = tools / "mpicc", tools / "mpifort"
    flags = (f"-Wl,-rpath,{prefix / 'lib'}",)
    if (tools / "ompi_info").exists():
        launcher = [tools / "mpirun", *LAUNCHERS["openmpi"][1:]]
        yield Library(name, launcher, *compilers, flags)
        return
    launcher = [tools / "mpirun", *LAUNCHERS["mpich"][1:]]
    yield Library(name, launcher, *compilers, flags)
    if (prefix / "lib" / "libmpi_abi.so").exists():
        flags += ("-mpi-abi",)
        yield Library(f"{name}-abi", launcher, compilers[0], None, flags)


OPEN_MPI = Library("openmpi", LAUNCHERS["openmpi"], "mpicc.openmpi", "mpif90.openmpi")
MPICH = Library("mpich", LAUNCHERS["mpich"], "mpicc.mpich", "mpif90.mpich")
LIBRARIES = [OPEN_MPI, MPICH] + [
    library
    for prefix in os.environ.get("TARRY_TEST_MPI", "").split(":")
    if prefix
    for library in libraries_under(pathlib.Path(prefix))
]
