"""What counting costs."""

import functools
import subprocess
from typing import Iterator

from bench.table import Row, Skip
from bench.tools import BUILD, SOURCES, TARRY, Word, compile_program, library, medians, run


def can_count(event: str) -> bool:
    return not subprocess.run([TARRY, "info", event], capture_output=True).returncode


def stat_start() -> Iterator[Row]:
    def wall_ms(*tool: Word) -> float:
        return 1000 * run(*tool, "true").wall_s

    if not can_count("page-faults"):
        raise Skip("perf events are not allowed")
    tools: dict[str, list[Word]] = {"plain": [], "tarry": [TARRY, "stat"], "perf": ["perf", "stat"]}
    ms = medians(60, {name: functools.partial(wall_ms, *tool) for name, tool in tools.items()})
    own, peer = ms["tarry"] - ms["plain"], ms["perf"] - ms["plain"]
    yield Row("tarry stat: start and stop", "ms", own, "perf stat", peer, most_ratio=0.5)


def counter_reads() -> Iterator[Row]:
    if not can_count("page-faults"):
        raise Skip("perf events are not allowed")
    linking = [f"-I{BUILD}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib"]
    program = compile_program("reads", *linking, "-ltarry-counters", library("libpapi.so"))
    setting = []
    if not can_count("cycles"):
        source = SOURCES.parent / "tests" / "programs" / "counters" / "pretend_pmu.c"
        run("cc", "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", "pretend.so", source, "-ldl")
        setting = ["LD_PRELOAD=./pretend.so", "LIBPFM_FORCE_PMU=skl"]
    runs = [run("env", *setting, program) for _ in range(3)]
    own, peer = (min(each[tool] for each in runs) for tool in ("tarry", "papi"))
    title = "a read of two counters" + (", software ones" if setting else "")
    yield Row(title, "ns", own, "PAPI_read", peer, most_ratio=1)
