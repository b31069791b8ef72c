"""Building and timing programs, and the command lines of tarry and its peers.

All work happens in the current directory, which is a fresh one for each benchmark.
"""

import dataclasses
import math
import os
import pathlib
import re
import shutil
import statistics
import subprocess
import time
from typing import Callable, Mapping, Sequence

from bench.table import Skip

SOURCES = pathlib.Path(__file__).resolve().parent
BUILD = pathlib.Path(os.environ.get("BUILD", SOURCES.parent / "build")).resolve()
TARRY = BUILD / "bin" / "tarry"
RATE_HZ = 250  # tarry's default, which the peers are given too

Word = str | int | pathlib.Path
Command = Sequence[Word]
Jobs = Mapping[str, Callable[[], float]]


class Failure(Exception):
    """A program ended badly."""


@dataclasses.dataclass
class Run:
    output: str
    wall_s: float
    cpu_s: float

    def __getitem__(self, name: str) -> float:
        """The number that follows `name` at the start of a line of output."""
        match = re.search(rf"^{name} +(\S+)", self.output, re.MULTILINE)
        if not match:
            raise Failure(f"no '{name}' in this output:\n{self.output}")
        return float(match[1])


def words(command: Command) -> list[str]:
    if not shutil.which(str(command[0])):
        raise Skip(f"{command[0]} is not installed")
    return [str(word) for word in command]


def run(*command: Word, stdin: str = os.devnull, keep_output: bool = True) -> Run:
    arguments = words(command)
    with (
        open(stdin) as source,
        open("stdout" if keep_output else os.devnull, "w+") as output,
        open("stderr", "w+") as errors,
    ):
        start = time.perf_counter()
        child = subprocess.Popen(arguments, stdin=source, stdout=output, stderr=errors)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        wall_s = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            raise Failure(f"{' '.join(arguments)}:\n{errors.read()[-2000:]}")
        return Run(output.read(), wall_s, usage.ru_utime + usage.ru_stime)


def peak_mib(*command: Word) -> float:
    """A child of ours would count this interpreter's memory as its own; one of `time` does not."""
    run("time", "--format=%M", "--output=peak", *command, keep_output=False)
    return int(pathlib.Path("peak").read_text()) / 1024


def compile_program(name: str, *libraries: Word, cc: str = "cc") -> pathlib.Path:
    flags = ["-O2", "-g", "-pthread", "-D_GNU_SOURCE", f"-I{SOURCES.parent}/src"]
    run(cc, *flags, "-o", name, SOURCES / f"{name}.c", *libraries)
    return pathlib.Path(name).resolve()


def compile_mpi_program(name: str) -> pathlib.Path:
    return compile_program(name, cc="mpicc.openmpi")


def library(pattern: str) -> pathlib.Path:
    """The last by name of the system's libraries that match."""
    found = sorted(pathlib.Path("/usr/lib").glob(f"*-linux-gnu/{pattern}"))
    if not found:
        raise Skip(f"{pattern} is not installed")
    return found[-1]


def interleave(repeats: int, jobs: Jobs) -> dict[str, list[float]]:
    """Runs the jobs in turn, so that a slow spell of the machine falls on all of them."""
    results: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, job in jobs.items():
            results[name].append(job())
    return results


def medians(repeats: int, jobs: Jobs) -> dict[str, float]:
    return {name: statistics.median(each) for name, each in interleave(repeats, jobs).items()}


def error_of_mean(values: Sequence[float]) -> float:
    """Half of the 95 % confidence interval. Student's t is right to 1 % from six values on."""
    freedom = len(values) - 1
    student_t = 1.96 + 2.4 / freedom + 3 / freedom**2
    return student_t * statistics.stdev(values) / math.sqrt(len(values))


def least(repeats: int, jobs: Jobs) -> dict[str, float]:
    """For times, to which noise only adds."""
    return {name: min(each) for name, each in interleave(repeats, jobs).items()}


def fresh(directory: str) -> str:
    shutil.rmtree(directory, ignore_errors=True)
    return directory


def forget_structure() -> None:
    """Empties tarry's cache of analysed binaries, which __main__ has moved here."""
    fresh(os.environ["XDG_CACHE_HOME"])


def size_of(directory: str) -> int:
    return sum(file.stat().st_size for file in pathlib.Path(directory).rglob("*") if file.is_file())


def mpirun(ranks: int) -> Command:
    local = "--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo"
    return ["mpirun.openmpi", *local.split(), "--allow-run-as-root", "--oversubscribe", "-n", ranks]


def under(tool: str) -> Command:
    """What goes before a program to measure it. The data replace the directory named `tool`."""
    fresh(tool)
    if not tool.startswith("tarry"):
        os.mkdir(tool)
    match tool:
        case "plain":
            return []
        case "tarry":
            return [TARRY, "run", "--quiet", "-o", tool, "--"]
        case "tarry with summary":
            return [TARRY, "run", "-o", tool, "--"]
        case "gperftools":
            settings = [f"CPUPROFILE={tool}/profile", f"CPUPROFILE_FREQUENCY={RATE_HZ}"]
            return ["env", f"LD_PRELOAD={library('libprofiler.so.0')}", *settings]
        case "perf":
            # Without frame pointers, only copies of the stack give perf call paths.
            record = f"perf record -q -N -e cpu-clock:u -F {RATE_HZ} --call-graph dwarf"
            return [*words(record.split()), "-o", f"{tool}/perf.data", "--"]
        case "EZTrace":
            return words(["eztrace", "-t", "openmpi", "-o", tool])
    raise ValueError(tool)
