"""What looking at a running job costs."""

import functools
import pathlib
import subprocess
import time
from typing import Iterator

from bench.table import Row
from bench.tools import TARRY, Command, compile_mpi_program, fresh, least, mpirun, run, words

RANKS = 64
RANKS_FOR_GDB = 4


def stacks() -> Iterator[Row]:
    gdb = words(["gdb", "-nx", "-batch", "-ex", "thread apply all backtrace", "-p"])
    command = words([*mpirun(RANKS), compile_mpi_program("idle_ranks")])
    watch, end = pathlib.Path("watch"), pathlib.Path("end")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as job:
        assert job.stdout
        try:
            pids = [job.stdout.readline().strip() for _ in range(RANKS)]
            watch.touch()
            time.sleep(0.1)
            own = min(run(TARRY, "stacks", job.pid).wall_s for _ in range(3))
            watch.unlink()
            late = max(float(job.stdout.readline()) for _ in range(RANKS))
            peer = min(run(*gdb, pid).wall_s for pid in pids[:RANKS_FOR_GDB]) * RANKS
        finally:
            end.touch()
    end.unlink()
    yield Row(f"merged stacks of {RANKS} ranks", "s", own, most=1)
    yield Row("the same", "s", own, "gdb on each", peer, most_ratio=0.1)
    yield Row("longest stop of a rank", "ms", late * 1e3, most=20)


def hang_watch() -> Iterator[Row]:
    program = compile_mpi_program("mpi_calls")

    def ns_per_call(*flags: str) -> float:
        command: Command = [TARRY, "run", "--quiet", "-o", fresh("tarry"), *flags, program]
        return run(*mpirun(1), *command, "nonblocking", 25)["ns_per_call"]

    ns = least(5, {"own": functools.partial(ns_per_call, "--hang-after=10"), "peer": ns_per_call})
    title = "a non-blocking MPI call with `--hang-after`"
    yield Row(title, "ns", ns["own"], "without", ns["peer"], most_ratio=1.05)
