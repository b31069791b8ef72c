"""What samples cost."""

import functools
import statistics
from typing import Iterator

from bench.table import Row
from bench.tools import (
    BUILD,
    RATE_HZ,
    SOURCES,
    compile_program,
    error_of_mean,
    interleave,
    library,
    medians,
    run,
    size_of,
    under,
)


def sample() -> Iterator[Row]:
    deep = compile_program("deep")

    def lost_us(tool: str) -> float:
        return run(*under(tool), deep, 2, 64)["lost_ns_per_second"] / 1000 / RATE_HZ

    jobs = {t: functools.partial(lost_us, t) for t in ("plain", "tarry", "gperftools", "perf")}
    lost = {tool: statistics.mean(each) for tool, each in interleave(8, jobs).items()}
    for peer in "gperftools", "perf":
        own, cost = lost["tarry"] - lost["plain"], lost[peer] - lost["plain"]
        yield Row("a sample at depth 100", "µs", own, peer, cost, most_ratio=0.5)


def handler() -> Iterator[Row]:
    lines = run(*under("tarry"), compile_program("handler"), 10, 4).output.splitlines()
    excess = [float(line.split()[1]) / 1000 for line in lines]
    title = "a sample, beyond an empty handler"
    yield Row(title, "µs", statistics.mean(excess), most=1, error=error_of_mean(excess))


def walk() -> Iterator[Row]:
    unwinder = BUILD / "src" / "unwind" / "libtarry_unwind.a"
    process = SOURCES.parent / "tests" / "programs" / "unwind" / "process.c"
    program = compile_program("walk", process, unwinder, library("libunwind.so"))
    runs = [run(program) for _ in range(3)]
    for state, words in ("call", "warm"), ("sample", "in a sample"), ("cold", "cold caches"):
        own, peer = (min(each[f"{who}_{state}"] for each in runs) for who in ("tarry", "libunwind"))
        title = f"a walk of 100 frames, {words}"
        yield Row(title, "ns", own, "unw_backtrace", peer, most_ratio=0.5)


def sample_data() -> Iterator[Row]:
    deep = compile_program("deep")

    def marginal_bytes(tool: str) -> float:
        """What the later seconds add, when the paths are known."""
        short_s = run(*under(tool), deep, 4, 4)["cpu_seconds"]
        short_bytes = size_of(tool)
        long_s = run(*under(tool), deep, 10, 4)["cpu_seconds"]
        return (size_of(tool) - short_bytes) / (long_s - short_s) / RATE_HZ

    yield Row(
        "data per sample", "B", marginal_bytes("tarry"), "perf", marginal_bytes("perf"), most=8
    )


def start() -> Iterator[Row]:
    def wall_ms(tool: str) -> float:
        # gperftools needs `env` to start, so all get one.
        return 1000 * run(*([] if tool == "gperftools" else ["env"]), *under(tool), "true").wall_s

    tools = "plain", "tarry", "gperftools"
    ms = medians(100, {tool: functools.partial(wall_ms, tool) for tool in tools})
    own, peer = ms["tarry"] - ms["plain"], ms["gperftools"] - ms["plain"]
    yield Row("start and stop", "ms", own, "gperftools", peer, most_ratio=0.5)
