"""What instrumented functions cost."""

import functools
import pathlib
from typing import Iterator

from bench.table import Row
from bench.tools import SOURCES, TARRY, Word, fresh, least, run, size_of

FLAGS = ["-O2", "-g", "-D_GNU_SOURCE", f"-I{SOURCES.parent}/src"]
# Where a hot loop happens to lie changes its time by as much as is to be measured.
SHIFTS = 16, 32, 48, 64


def tarry_run(*flags: Word) -> list[Word]:
    return [TARRY, "run", "--quiet", "-o", fresh("tarry"), *flags, "--"]


def function_calls() -> Iterator[Row]:
    source = SOURCES / "calls.c"
    run("gcc", *FLAGS, source, "-o", "plain")
    run("gcc", *FLAGS, source, "-o", "hooked", "-finstrument-functions")
    run("gcc", *FLAGS, source, "-o", "counted", "-pg")
    run(TARRY, "cc", "gcc", *FLAGS, source, "-o", "instrumented")
    run(TARRY, "cc", "gcc", *FLAGS, source, "-o", "no_leaves", "-DNO_LEAVES")
    pathlib.Path("all.filter").write_text("SCOREP_REGION_NAMES_BEGIN EXCLUDE *")
    few, many = 200_000, 4_000_000

    def under_tarry(program: str, rounds: int, *flags: Word) -> float:
        return run(*tarry_run(*flags), program, rounds)["ns"]

    def under_uftrace() -> float:
        record = ["uftrace", "record", "--no-libcall", "--no-event", "-d", fresh("uftrace")]
        return run(*record, "./hooked", few)["ns"]

    ns = least(
        3,
        {
            "plain": lambda: run("./plain", many)["ns"],
            "alone": lambda: run("./instrumented", many)["ns"],
            "gprof": lambda: run("./counted", many)["ns"],
            "uftrace": under_uftrace,
            "timed": lambda: under_tarry("./instrumented", few, "--no-throttle"),
            "counted": lambda: under_tarry("./instrumented", many),
            "no leaves": lambda: under_tarry("./no_leaves", many),
            "hooked": lambda: under_tarry("./hooked", many),
            "filtered": lambda: under_tarry("./instrumented", many, "--filter", "all.filter"),
            "traced": lambda: under_tarry("./instrumented", few, "--no-throttle", "--trace"),
        },
    )
    cost = {name: value - ns["plain"] for name, value in ns.items()}
    calls = run("./plain", few)["calls"]

    for name in "timed", "traced":
        title = f"a function call, {name}"
        yield Row(title, "ns", cost[name], "uftrace", cost["uftrace"], most_ratio=0.4)
    own, peer = size_of("tarry") - size_of("tarry/binaries"), size_of("uftrace")
    yield Row("data for a traced function call", "B", own / calls, "uftrace", peer / calls, most=5)
    yield Row("a function call, only counted", "ns", cost["counted"], "gprof", cost["gprof"], 2)
    yield Row("the same, where none is a leaf", "ns", cost["no leaves"], "gprof", cost["gprof"], 2)
    yield Row("the same, with -finstrument-functions", "ns", cost["hooked"], "gprof", cost["gprof"])
    yield Row("a function call, filtered at run time", "ns", cost["filtered"], most=0.5)
    yield Row("an instrumented function call without tarry", "ns", cost["alone"], most=0.5)


def link_shifted(compiler: str, name: str) -> list[str]:
    """Links NAME.o once for each shift of its code, and returns the programs."""
    for shift in SHIFTS:
        padding = f'asm(".section .text.unlikely; .skip {shift}; .text");'
        pathlib.Path("padding.c").write_text(padding)
        run(compiler, "padding.c", f"{name}.o", "-o", f"{name}{shift}")
    return [f"./{name}{shift}" for shift in SHIFTS]


def mini_applications() -> Iterator[Row]:
    def seconds(program: str) -> float:
        return run(*([] if "plain" in program else tarry_run()), program)["seconds"]

    for title, compiler, flags in (
        ("C++", "g++", [f"{SOURCES}/particles.cpp"]),
        ("Fortran", "gfortran", [f"{SOURCES}/blocks.f90", "-fno-inline"]),
    ):
        run(compiler, "-O2", "-g", "-c", *flags, "-o", "plain.o")
        run(TARRY, "cc", compiler, "-O2", "-g", "-c", *flags, "-o", "instrumented.o")
        plain, own = link_shifted(compiler, "plain"), link_shifted(compiler, "instrumented")
        best = least(3, {name: functools.partial(seconds, name) for name in plain + own})
        percent = 100 * (sum(map(best.__getitem__, own)) / sum(map(best.__getitem__, plain)) - 1)
        yield Row(f"a fully instrumented {title} mini-application", "%", percent, most=3)
