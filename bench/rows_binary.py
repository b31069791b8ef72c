"""How fast binaries are read, with an empty cache."""

import pathlib
import random
from typing import Iterator

from bench.table import Row
from bench.tools import TARRY, Run, Word, forget_structure, least, library, peak_mib, run

ADDRESSES = 10_000


def code_of(binary: pathlib.Path) -> range:
    _, size, start = next(
        line.split()
        for line in run("size", "-A", "-d", binary).output.splitlines()
        if line.startswith(".text ")
    )
    return range(int(start), int(start) + int(size))


def cold(*command: Word, stdin: str = "/dev/null") -> Run:
    forget_structure()
    return run(*command, stdin=stdin, keep_output=False)


def symbols() -> Iterator[Row]:
    binary = library("libpython3*d.so.1.0")
    addresses = random.Random(1).sample(code_of(binary), ADDRESSES)
    pathlib.Path("addresses").write_text("".join(f"{address:#x}\n" for address in addresses))
    peer = "llvm-symbolizer"
    jobs = {
        "own": lambda: cold(TARRY, "structure", binary, "-", stdin="addresses").wall_s,
        "peer": lambda: cold(peer, "--obj", binary, stdin="addresses").wall_s,
    }
    seconds = least(7, jobs)
    title = f"lines of {ADDRESSES:,} addresses in libpython"
    yield Row(title, "s", seconds["own"], peer, seconds["peer"], most_ratio=0.5)


def structure() -> Iterator[Row]:
    binary = library("libLLVM-[0-9][0-9].so")
    cpu_s = min(cold(TARRY, "structure", binary).cpu_s for _ in range(3))
    megabytes = len(code_of(binary)) / 1e6
    yield Row("all loops of libLLVM, per core", "MB/s", megabytes / cpu_s, least=20)
    forget_structure()
    yield Row("its peak memory", "MiB", peak_mib(TARRY, "structure", binary), most=1024)
