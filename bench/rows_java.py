"""What measuring a JVM costs, with javac as the workload."""

import os
import pathlib
import statistics
from typing import Iterator

from bench.table import Row
from bench.tools import TARRY, Command, Failure, error_of_mean, fresh, words

CLASSES = 60
ROUNDS = 4
# What the optimising compiler takes on differs by chance, and by more than the cost of tarry.
JAVAC = ["javac", "-J-XX:TieredStopAtLevel=1"]

Pair = tuple[float, float]

# Generics, lambdas and streams, which keep javac's deepest recursions busy.
SOURCE = """
import java.util.*;
import java.util.function.*;
import java.util.stream.*;

class Unit{n}<T extends Comparable<T>> {{
    private final Map<String, List<T>> groups = new TreeMap<>();

    Map<Integer, Set<String>> byLength(Collection<T> items) {{
        return items.stream().sorted(Comparator.<T>naturalOrder().reversed())
            .map(item -> item + ":" + {n}).filter(text -> !groups.containsKey(text))
            .collect(Collectors.groupingBy(String::length, Collectors.toCollection(TreeSet::new)));
    }}

    <R> Optional<R> first(Function<? super T, Optional<R>> find) {{
        for (Map.Entry<String, List<T>> entry : groups.entrySet())
            switch (entry.getKey()) {{
            case "previous": new Unit{previous}<T>().byLength(entry.getValue()); break;
            default: return entry.getValue().stream().map(find).flatMap(
                found -> found.map(Stream::of).orElseGet(Stream::empty)).findFirst();
            }}
        return Optional.empty();
    }}
}}
"""


def write_sources() -> list[pathlib.Path]:
    files = [pathlib.Path(f"Unit{n}.java") for n in range(CLASSES)]
    for n, file in enumerate(files):
        file.write_text(SOURCE.format(n=n, previous=(n - 1) % CLASSES))
    return files


def cpu_seconds_side_by_side(sources: list[pathlib.Path], cores: list[int]) -> Iterator[Pair]:
    """On each core a plain run and a measured one take turns, and so meet the same machine."""

    def start(tool: str, core: int) -> int:
        prefix: Command = (
            [TARRY, "run", "--quiet", "-o", fresh(f"tarry-{core}"), "--"] if tool else []
        )
        command: Command = [*prefix, *JAVAC, "-d", f"classes-{tool}-{core}", *sources]
        return os.spawnvp(os.P_NOWAIT, "taskset", words(["taskset", "-c", core, *command]))

    def cpu_seconds(pid: int) -> float:
        _, status, usage = os.wait4(pid, 0)
        if status:
            raise Failure("javac failed")
        return float(usage.ru_utime + usage.ru_stime)

    for plain, own in [(start("", core), start("tarry", core)) for core in cores]:
        yield cpu_seconds(plain), cpu_seconds(own)


def javac() -> Iterator[Row]:
    words(JAVAC)
    sources, cores = write_sources(), sorted(os.sched_getaffinity(0))[:2]
    pairs = [pair for _ in range(ROUNDS) for pair in cpu_seconds_side_by_side(sources, cores)]
    slowdowns = [100 * (own / plain - 1) for plain, own in pairs]
    yield Row(
        "javac, slowdown", "%", statistics.mean(slowdowns), most=2, error=error_of_mean(slowdowns)
    )
