"""How fast traces are analysed, beside the time that it takes only to decode them."""

import pathlib
from typing import Iterator

from bench.table import Row
from bench.tools import (
    TARRY,
    Run,
    best_runs,
    compile_mpi_program,
    compile_program,
    fresh,
    library,
    mpirun,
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


def analyze_and_decode(source: str | pathlib.Path, trace: pathlib.Path) -> tuple[Run, Run]:
    jobs = {
        "own": lambda: run(TARRY, "analyze", source, "-o", fresh("result")),
        "peer": lambda: run(PEER, "--silent", trace),
    }
    runs = best_runs(5, jobs)
    return runs["own"], runs["peer"]


def otf2() -> Iterator[Row]:
    for events, ranks in (EVENTS // 10, 2), (EVENTS, 2), (EVENTS, 64):
        trace = simulate(ranks, events // EVENTS_PER_STEP // ranks)
        own, peer = analyze_and_decode(trace, trace)
        title = f"analysis of {events // 1_000_000} M OTF2 events, {ranks} ranks"
        yield Row(title, "s", own.wall_s, PEER, peer.wall_s, most_ratio=2)
        yield Row("its peak memory", "MiB", own.peak_mib, most=128)


def native() -> Iterator[Row]:
    steps = EVENTS // MPI_EVENTS_PER_STEP // 2
    run(*mpirun(2), *under("tarry"), compile_mpi_program("halo"), steps)
    own, peer = analyze_and_decode("tarry", simulate(2, steps, "mpi-only"))
    title = "analysis of an experiment, worth 20 M events"
    yield Row(title, "s", own.wall_s, PEER, peer.wall_s, most_ratio=0.8)
    yield Row("its peak memory", "MiB", own.peak_mib, most=128)
