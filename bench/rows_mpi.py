"""What recorded MPI calls cost in time, data and memory."""

import functools
import sys
from typing import Iterator

from bench.table import Row
from bench.tools import SOURCES, compile_mpi_program, least, mpirun, run, size_of, under

# The case of mpi_calls.c, its title, and the target as a share of EZTrace's cost.
CALLS = [
    ("nonblocking", "a non-blocking MPI call", 1 / 4),
    ("allreduce", "MPI_Allreduce", 1 / 5),
    ("iprobe", "an empty MPI_Iprobe", 1 / 3),
]


def mpi_calls() -> Iterator[Row]:
    program = compile_mpi_program("mpi_calls")

    def ns_per_call(case: str, tool: str) -> float:
        return run(*mpirun(1), *under(tool), program, case, 25)["ns_per_call"]

    for case, title, share in CALLS:
        jobs = {t: functools.partial(ns_per_call, case, t) for t in ("plain", "tarry", "EZTrace")}
        ns = least(5, jobs)
        own, peer = ns["tarry"] - ns["plain"], ns["EZTrace"] - ns["plain"]
        yield Row(title, "ns", own, "EZTrace", peer, most_ratio=share)


def mpi4py_calls() -> Iterator[Row]:
    def ns_per_call(tool: str) -> float:
        script = SOURCES / "mpi_calls.py"
        return run(*mpirun(1), *under(tool), sys.executable, script, 10)["ns_per_call"]

    ns = least(3, {tool: functools.partial(ns_per_call, tool) for tool in ("plain", "tarry")})
    title = "an mpi4py call, with ten Python frames"
    yield Row(title, "ns", ns["tarry"] - ns["plain"], "the call itself", ns["plain"])


def mpi_data() -> Iterator[Row]:
    program = compile_mpi_program("mpi_calls")

    def marginal_bytes(case: str, tool: str) -> float:
        few = run(*mpirun(1), *under(tool), program, case, 5)["calls"]
        few_bytes = size_of(tool)
        many = run(*mpirun(1), *under(tool), program, case, 50)["calls"]
        return (size_of(tool) - few_bytes) / (many - few)

    for case, title, _ in CALLS:
        own, peer = marginal_bytes(case, "tarry"), marginal_bytes(case, "EZTrace")
        yield Row(f"data for {title}", "B", own, "EZTrace", peer, most_ratio=1 / 4)


def memory() -> Iterator[Row]:
    program = compile_mpi_program("mpi_threads")

    def added_kib(tool: str, threads: int, calls: int) -> tuple[float, float]:
        """In the measured process, and in its parent."""
        plain, measured = (
            run(*mpirun(1), *under(t), program, threads, calls) for t in ("plain", tool)
        )
        return measured["peak_kib"] - plain["peak_kib"], measured["parent_peak_kib"]

    for millions in 1, 10:
        own, parent = added_kib("tarry", 1, millions * 1_000_000)
        title = f"memory per process, {millions} M calls"
        yield Row(title, "MiB", own / 1024, most=8)
        yield Row("the same, `tarry run` included", "MiB", (own + parent) / 1024, most=8)
    for thousands in 100, 1000:
        few, many = (added_kib("tarry", threads, thousands * 1000)[0] for threads in (1, 33))
        yield Row(
            f"memory per thread, {thousands / 1000:g} M calls", "KiB", (many - few) / 32, most=256
        )
