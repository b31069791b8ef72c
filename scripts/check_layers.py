"""Checks that every #include under src/ points the way that docs/architecture.md says."""

import pathlib
import re
import sys
from typing import Iterator

SOURCES = pathlib.Path(__file__).resolve().parents[1] / "src"

# What each directory may use directly, and so all that those may use.
USES: dict[str, list[str]] = {
    "base": [],
    "format": ["base"],
    "filter": ["base"],
    "crew": ["base"],
    # Inside the measured process.
    "unwind": ["base"],
    "runtime/signal": ["unwind", "format"],
    "runtime/core": ["runtime/signal"],
    "runtime/hooks": ["runtime/core"],
    "runtime/mpi": ["runtime/core"],
    "runtime/omp": ["runtime/gpu"],
    "runtime/gpu": ["runtime/core"],
    "runtime/jvm/signal": ["runtime/signal"],
    "runtime/jvm": ["runtime/core", "runtime/jvm/signal"],
    "runtime/python/signal": ["runtime/signal"],
    "runtime/python": ["runtime/python/signal"],
    "runtime/regions": ["runtime/core", "filter"],
    "api/counters": ["host"],
    "api": [],
    # Outside it.
    "instrument": ["filter"],
    "host": ["format"],
    "launch": ["host", "filter", "unwind"],
    "switch": ["launch"],
    "binary": ["format"],
    "model": ["binary", "host"],
    "import": ["model", "filter", "crew"],
    "analysis": ["model", "crew"],
    "report": ["analysis", "import"],
    "view": ["report"],
    "export": ["report"],
    "debug": ["report", "launch"],
    "cli": ["debug", "view", "export", "launch", "instrument"],
}


def layer_of(path: str) -> str | None:
    return next((layer for layer in USES if path.startswith(layer + "/")), None)


def reach(layer: str) -> set[str]:
    return {layer}.union(*(reach(used) for used in USES[layer]))


def faults(file: pathlib.Path) -> Iterator[str]:
    name = file.relative_to(SOURCES).as_posix()
    layer = layer_of(name)
    if not layer:
        yield f"src/{name}: its directory has no row in scripts/check_layers.py"
        return
    for header in re.findall(r'^\s*#\s*include "(.*)"', file.read_text(), re.MULTILINE):
        if layer_of(header) not in reach(layer):
            yield f"src/{name}: {layer} may not use {header}"


def main() -> int:
    files = [file for file in SOURCES.rglob("*") if file.suffix in (".c", ".h", ".def")]
    found = [fault for file in sorted(files) for fault in faults(file)]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
