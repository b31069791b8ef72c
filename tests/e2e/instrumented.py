"""Building programs with `tarry cc`, and reading their visits."""

import collections
import pathlib

from harness import PROGRAMS, Result, tarry

SOURCES = PROGRAMS / "regions"


def instrument(source, *flags, cc="gcc", options=(), output="program"):
    command = [cc, "-O2", "-g", "-pthread", f"-I{PROGRAMS}", SOURCES / source, "-o", output]
    tarry("cc", *options, *command, *flags)
    return pathlib.Path(output).resolve()


def by_path(metric="visits", result=None):
    sums = collections.Counter()
    for cell in (result or Result()).cells:
        if cell.metric == metric:
            sums[";".join(cell.path)] += cell.value
    return dict(sums)


def by_name(metric="visits", result=None):
    sums = collections.Counter()
    for path, value in by_path(metric, result).items():
        sums[path.split(";")[-1]] += value
    return dict(sums)


def own_clock(done):
    """The lines "NAME SECONDS" that a program printed."""
    return {name: float(value) for name, value in map(str.split, done.stdout.splitlines())}
