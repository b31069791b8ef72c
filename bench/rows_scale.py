"""How time and memory grow with the ranks and with the events, on simulated jobs."""

import dataclasses
import math
import pathlib
import resource
from typing import Iterator

from bench.rows_analysis import EVENTS, EVENTS_PER_STEP, simulate
from bench.table import Row
from bench.tools import (
    BUILD,
    TARRY,
    Command,
    Failure,
    Run,
    Word,
    compile_program,
    fresh,
    least,
    mpirun,
    run,
)

OPEN_FILES = 1024
MOST_MIB = 4096
VIEWS = "summary top-down bottom-up flat waits causes critical-path efficiency ranks matrix".split()


@dataclasses.dataclass
class Cost:
    wall_s: float
    cpu_s: float
    mib: float


def write_job(ranks: int, steps: int) -> Run:
    flags = ["-g0", "-no-pie", "-Wl,--build-id=none"]
    libraries = [BUILD / f"src/{name}/libtarry_{name}.a" for name in ("format", "base")]
    simulator = compile_program("simulated_job", *flags, *libraries)
    return run(simulator, fresh("job"), ranks, steps)


def analyse(source: Word, launcher: Command = ()) -> Cost:
    """Under a launcher, CPU time and memory are those of the busiest process."""
    pathlib.Path("costs").write_text("")
    limit = ["prlimit", f"--nofile={OPEN_FILES}"]
    timer = ["time", "--format=%U %S %M", "--append", "--output=costs"]
    done = run(*launcher, *limit, *timer, TARRY, "analyze", source, "-o", fresh("result"))
    costs = [[*map(float, line.split())] for line in pathlib.Path("costs").read_text().splitlines()]
    return Cost(done.wall_s, max(u + s for u, s, _ in costs), max(kib for *_, kib in costs) / 1024)


def check_answer(known: Run) -> None:
    for metric in "mpi_latesender", "mpi_wait_nxn":
        folded = run(TARRY, "report", "result", "--format", "folded", "--metric", metric).output
        seconds = sum(int(line.split()[-1]) for line in folded.splitlines()) / 1e6
        if not math.isclose(seconds, known[metric], rel_tol=1e-5):
            raise Failure(f"{metric} is {seconds} s, and should be {known[metric]} s")
    summary = " ".join(run(TARRY, "report", "result").output.split())
    if f"because rank {known['culprit']:.0f} " not in summary or "in refine" not in summary:
        raise Failure(f"the planted delay is not found: {summary}")


def reading(title: str) -> Iterator[Row]:
    def timed(*words: Word) -> float:
        return run(TARRY, *words, keep_output=False).wall_s

    views = {view: lambda view=view: timed("report", "result", "--view", view) for view in VIEWS}
    yield Row(f"{title}: the slowest report", "s", max(least(2, views).values()), most=1)
    page = least(2, {"page": lambda: timed("view", "result", "-o", "page.html")})
    yield Row(f"{title}: `view -o`", "s", page["page"], most=1)


def growth(*sizes: tuple[int, int]) -> Iterator[Row]:
    """The second size is ten times the first, which is its peer."""
    costs = []
    for ranks, steps in sizes:
        known = write_job(ranks, steps)
        costs.append(analyse("job"))
        check_answer(known)
    tenth, whole = costs
    title, peer = f"{ranks:,} ranks, {known['events'] / 1e6:,.0f} M events", "a tenth of it"
    yield Row(f"analysis of {title}", "s", whole.wall_s, peer, tenth.wall_s)
    yield Row("its peak memory", "MiB", whole.mib, peer, tenth.mib, most=MOST_MIB)
    yield from reading(title)


def more_ranks() -> Iterator[Row]:
    yield from growth((1_000, 44), (10_000, 44))


def more_events() -> Iterator[Row]:
    yield from growth((256, 1_720), (256, 17_200))


def most_ranks() -> Iterator[Row]:
    yield from growth((10_000, 44), (100_000, 44))


def most_events() -> Iterator[Row]:
    yield from growth((256, 17_200), (256, 172_000))


def otf2_ranks() -> Iterator[Row]:
    ranks = 1024
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # for the writer
    trace = simulate(ranks, EVENTS // EVENTS_PER_STEP // ranks)
    alone, shared = analyse(trace), analyse(trace, [*mpirun(8), "--bind-to", "none"])
    yield Row(f"analysis of 20 M OTF2 events, {ranks:,} ranks", "s", alone.wall_s)
    yield Row("its peak memory", "MiB", alone.mib, most=512)
    yield Row("the busiest of 8 processes", "CPU s", shared.cpu_s, "one alone", alone.cpu_s)
