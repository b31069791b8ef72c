"""Running tarry and reading its answers."""

import collections
import os
import pathlib
import re
import subprocess

import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TARRY = pathlib.Path(os.environ.get("TARRY", ROOT / "build" / "bin" / "tarry")).resolve()

# Both stay on this machine, and run as root and on fewer cores than ranks.
LAUNCHERS = {
    "openmpi": (
        "mpirun.openmpi --mca btl self,vader --mca oob_tcp_if_include lo"
        " --allow-run-as-root --oversubscribe --mca mpi_yield_when_idle 1"
    ).split(),
    "mpich": "mpirun.mpich -launcher fork -iface lo -genv UCX_TLS self,sm".split(),
}

Cell = collections.namedtuple("Cell", "metric path rank thread value")


def run(*command, status=0, env=None, timeout=120, **options):
    """Runs a command and checks its exit status, unless `status` is None."""
    done = subprocess.run(
        [str(word) for word in command],
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        timeout=timeout,
        **options,
    )
    assert status in (None, done.returncode), f"status {done.returncode}: {done.stderr}"
    return done


def tarry(*arguments, **options):
    return run(TARRY, *arguments, **options)


VERBS = re.findall(r"^  ([a-z]+)  ", tarry("--help").stdout, re.MULTILINE)


def mpirun(ranks, mpi="openmpi"):
    return [*LAUNCHERS[mpi], "-n", str(ranks)]


def require_several_executables(launcher):
    if run(*launcher, "true", ":", "-n", 1, "true", status=None).returncode:
        pytest.skip("this launcher fails on several executables, also without tarry")


def measure(*command, launcher=(), flags=(), output="experiment", **options):
    """Runs a program under `tarry run --quiet` and returns the finished process."""
    return run(*launcher, TARRY, "run", "--quiet", "-o", output, *flags, "--", *command, **options)


class Result:
    """The whole result of an input, from `tarry report --format tsv`."""

    def __init__(self, path="experiment", *flags):
        done = tarry("report", path, "--format", "tsv", *flags)
        self.warnings = done.stderr
        rows = (line.split("\t") for line in done.stdout.splitlines()[1:])
        self.cells = [Cell(m, p.split(";"), int(r), int(t), float(v)) for m, p, r, t, v in rows]

    def total(self, metric, under=(), leaf=None, rank=None, thread=None):
        """Sums the cells whose path has the frames `under` in that order and ends in `leaf`."""
        under = [under] if isinstance(under, str) else under

        def wanted(cell):
            rest = iter(cell.path)
            return (
                cell.metric == metric
                and rank in (None, cell.rank)
                and thread in (None, cell.thread)
                and leaf in (None, cell.path[-1])
                and all(frame in rest for frame in under)
            )

        return sum(cell.value for cell in self.cells if wanted(cell))

    def share(self, metric, under=(), leaf=None, **where):
        return self.total(metric, under, leaf, **where) / self.total(metric, **where)
