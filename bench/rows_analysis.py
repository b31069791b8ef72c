"""How fast traces are analysed, beside the time that it takes only to decode them."""

import pathlib
from typing import Iterator

from bench.table import Row
from bench.tools import (
    TARRY,
    compile_mpi_program,
    compile_program,
    fresh,
    least,
    library,
    mpirun,
    peak_mib,
    run,
    under,
)

EVENTS = 20_000_000
EVENTS_PER_STEP, MPI_EVENTS_PER_STEP = 45, 19  # see halo_trace.c
PEER = "otf2-print"


def simulate(ranks: int, steps: int, *options: str) -> pathlib.Path:
    writer = compile_program("halo_trace", library("libopen-trace-format2.so"))
    run(writer, fresh("trace"), ranks, steps, *options)
    return pathlib.Path("trace/traces.otf2")


def compare(title: str, source: pathlib.Path, trace: pathlib.Path, target: float) -> Iterator[Row]:
    jobs = {
        "own": lambda: run(TARRY, "analyze", source, "-o", fresh("result")).wall_s,
        "peer": lambda: run(PEER, "--silent", trace).wall_s,
    }
    seconds = least(5, jobs)
    yield Row(title, "s", seconds["own"], PEER, seconds["peer"], most_ratio=target)
    peak = peak_mib(TARRY, "analyze", source, "-o", fresh("result"))
    yield Row("its peak memory", "MiB", peak, most=128)


def otf2() -> Iterator[Row]:
    for events, ranks in (EVENTS // 10, 2), (EVENTS, 2), (EVENTS, 64):
        trace = simulate(ranks, events // EVENTS_PER_STEP // ranks)
        title = f"analysis of {events // 1_000_000} M OTF2 events, {ranks} ranks"
        yield from compare(title, trace, trace, 2)


def native() -> Iterator[Row]:
    steps = EVENTS // MPI_EVENTS_PER_STEP // 2
    run(*mpirun(2), *under("tarry"), compile_mpi_program("halo"), steps)
    trace = simulate(2, steps, "mpi-only")
    yield from compare("the like from tarry's format, 2 ranks", pathlib.Path("tarry"), trace, 0.8)
