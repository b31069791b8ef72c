"""What OpenMP's constructs and mutexes cost in time and data, and what threaded GROMACS loses."""

import functools
import pathlib
import statistics
from typing import Iterator

from bench.table import Row
from bench.tools import (
    TARRY,
    compile_program,
    error_of_mean,
    fresh,
    interleave,
    least,
    peak_mib,
    run,
    size_of,
    under,
)

# The case of constructs.c, its title, its threads, and the target in readings of the clock.
CONSTRUCTS = [
    ("parallel", "a parallel region", 2, 26),
    ("barrier", "a barrier", 2, 5),
    ("critical", "a critical section", 2, 5),
    ("task", "a task", 1, 12),
]
RUNTIMES = {"libgomp": "gcc", "libomp": "clang"}
BOUND = ["env", "OMP_PROC_BIND=true"]
BATCHES = 11  # of constructs.c

WATER_TOPOLOGY = """
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
"""
WATER_SETTINGS = """
nsteps = 400
dt = 0.002
coulombtype = PME
gen-vel = yes
gen-seed = 1
tcoupl = v-rescale
tc-grps = System
tau-t = 0.1
ref-t = 300
"""
GROMACS_ROUNDS = 20


def openmp() -> Iterator[Row]:
    for runtime, cc in RUNTIMES.items():
        program = compile_program("constructs", "-fopenmp", cc=cc)

        def ns(tool: str, case: str, threads: int) -> float:
            return run(*BOUND, *under(tool), program, case, threads, 5000)["ns"]

        clock = min(ns("plain", "clock", 1) for _ in range(3))
        for case, title, threads, readings in CONSTRUCTS:
            best = least(
                5, {t: functools.partial(ns, t, case, threads) for t in ("plain", "tarry")}
            )
            own = best["tarry"] - best["plain"]
            yield Row(f"{title}, {runtime}", "ns", own, "one rdtsc", clock, most_ratio=readings)


def mutex() -> Iterator[Row]:
    program = compile_program("constructs", "-fopenmp", cc="gcc")

    def ns(tool: str) -> float:
        uftrace = ["uftrace", "record", "--force", "--no-event", "-d", fresh(tool)]
        prefix = uftrace if tool == "uftrace" else under(tool)
        return run(*prefix, program, "mutex", 2, 20_000)["ns"]

    best = least(5, {tool: functools.partial(ns, tool) for tool in ("plain", "tarry", "uftrace")})
    own, peer = best["tarry"] - best["plain"], best["uftrace"] - best["plain"]
    yield Row("an uncontended mutex, both calls", "ns", own, "uftrace", peer, most_ratio=1 / 20)


def tiny_things() -> Iterator[Row]:
    program = compile_program("constructs", "-fopenmp", cc="gcc")

    for case, title in ("task", "tiny tasks"), ("critical", "contended critical sections"):
        run(*BOUND, *under("tarry"), program, case, 2, 10_000_000 // BATCHES)
        yield Row(f"data for 10 M {title}", "MB", size_of("tarry") / 1e6)
        yield Row(
            "the peak memory of their report", "MiB", peak_mib(TARRY, "report", "tarry"), most=128
        )


def gromacs() -> Iterator[Row]:
    pathlib.Path("topol.top").write_text(WATER_TOPOLOGY)
    pathlib.Path("grompp.mdp").write_text(WATER_SETTINGS)
    run(*"gmx solvate -cs spc216.gro -box 3.8 -o conf.gro -p topol.top".split())
    run("gmx", "grompp")

    def days_per_ns(tool: str) -> float:
        options = "-ntmpi 1 -ntomp 2 -pin on -nobackup -noconfout -notunepme -nb cpu"
        run(*under(tool), "gmx", "mdrun", *options.split())
        log = pathlib.Path("md.log").read_text()
        return 1 / float(log.rpartition("Performance:")[2].split()[0])

    times = interleave(
        GROMACS_ROUNDS, {t: functools.partial(days_per_ns, t) for t in ("plain", "tarry")}
    )
    slowdowns = [100 * (own / plain - 1) for own, plain in zip(times["tarry"], times["plain"])]
    mean, error = statistics.mean(slowdowns), error_of_mean(slowdowns)
    yield Row("GROMACS, 2 threads: slowdown", "%", mean, most=2, error=error)
