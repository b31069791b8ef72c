"""What measuring a JVM costs, with javac as the workload."""

import pathlib
import statistics
from typing import Iterator

from bench.table import Row
from bench.tools import error_of_mean, interleave, run, under

CLASSES = 60
ROUNDS = 8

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


def javac() -> Iterator[Row]:
    sources = write_sources()

    def seconds(tool: str) -> float:
        return run(*under(tool), "javac", "-d", tool + "-classes", *sources).wall_s

    times = interleave(
        ROUNDS, {"plain": lambda: seconds("plain"), "tarry": lambda: seconds("tarry")}
    )
    slowdowns = [100 * (own / plain - 1) for own, plain in zip(times["tarry"], times["plain"])]
    yield Row(
        "javac, slowdown", "%", statistics.mean(slowdowns), most=2, error=error_of_mean(slowdowns)
    )
