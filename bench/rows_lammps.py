"""What measuring and reporting cost on a real program."""

import contextlib
import functools
import os
import pathlib
import shutil
import signal
import statistics
import subprocess
import time
from typing import Iterator

from bench.table import Row
from bench.tools import (
    SOURCES,
    TARRY,
    Command,
    Failure,
    error_of_mean,
    forget_structure,
    fresh,
    least,
    medians,
    mpirun,
    run,
    under,
    words,
)

MELT = (SOURCES / "melt.lammps").read_text()
STEPS_PER_TURN = 20  # one cycle of rebuilding the neighbour lists
TURNS = 25
ROUNDS = 20


def lammps() -> Command:
    return words(["lmp", "-log", "none"])


def descendants(pid: int) -> Iterator[int]:
    for listing in pathlib.Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, listing.read_text().split()):
            yield child
            yield from descendants(child)


class PausedJob:
    """LAMMPS on two ranks, stopped but for the turns that it is given."""

    def __init__(self, tool: str) -> None:
        command = words([*mpirun(2), *under(tool), *lammps()])
        self.launcher = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.perform(f"{MELT}\nrun {STEPS_PER_TURN} post no")
        self.processes = list(descendants(self.launcher.pid))
        self.send(signal.SIGSTOP)

    def send(self, number: int) -> None:
        for pid in self.processes:
            os.kill(pid, number)

    def perform(self, commands: str) -> float:
        """Runs commands that end in a `run`, and returns the seconds that LAMMPS counted for it."""
        assert self.launcher.stdin and self.launcher.stdout
        print(commands, file=self.launcher.stdin, flush=True)
        for line in self.launcher.stdout:
            if line.startswith("Loop time of"):
                return float(line.split()[3])
        raise Failure("LAMMPS ended early")

    def take_turn(self) -> float:
        self.send(signal.SIGCONT)
        time.sleep(0.005)  # for both ranks to be back on their cores
        seconds = self.perform(f"run {STEPS_PER_TURN} pre no post no")
        self.send(signal.SIGSTOP)
        return seconds

    def close(self) -> None:
        self.send(signal.SIGCONT)
        self.launcher.communicate()


def loop_seconds(tools: list[str]) -> dict[str, float]:
    """The jobs take short turns at the same steps, and so meet the same state of the machine."""
    seconds = dict.fromkeys(tools, 0.0)
    with contextlib.ExitStack() as stack:
        jobs = {tool: stack.enter_context(contextlib.closing(PausedJob(tool))) for tool in tools}
        for _ in range(TURNS):
            for tool, job in jobs.items():
                seconds[tool] += job.take_turn()
    return seconds


def lammps_overhead() -> Iterator[Row]:
    tools = ["plain", "tarry", "gperftools"]
    rounds = [loop_seconds(tools[i % 3 :] + tools[: i % 3]) for i in range(ROUNDS)]
    own, peer = ([100 * (each[t] / each["plain"] - 1) for each in rounds] for t in tools[1:])
    error = error_of_mean(own)
    title = "LAMMPS, 2 ranks: slowdown"
    yield Row(
        title, "%", statistics.mean(own), "gperftools", statistics.mean(peer), most=1, error=error
    )


def melt(steps: int) -> Command:
    pathlib.Path("input").write_text(f"{MELT}\nrun {steps}\n")
    return [*lammps(), "-in", "input"]


def lammps_start() -> Iterator[Row]:
    def outside_the_loop_ms(tool: str) -> float:
        forget_structure()
        job = run(*mpirun(2), *under(tool), *melt(200))
        return 1000 * (job.wall_s - job["Loop time of"])

    tools = "plain", "tarry", "tarry with summary"
    ms = medians(11, {tool: functools.partial(outside_the_loop_ms, tool) for tool in tools})
    yield Row("LAMMPS: start and stop", "ms", ms["tarry"] - ms["plain"])
    yield Row("LAMMPS: the summary at the end", "ms", ms["tarry with summary"] - ms["tarry"])


def first_report() -> Iterator[Row]:
    run(*mpirun(2), *under("tarry"), *melt(700))
    run(*under("perf"), *mpirun(2), *melt(700))

    def own() -> float:
        forget_structure()
        return run(TARRY, "report", shutil.copytree("tarry", fresh("unread"))).cpu_s

    def peer() -> float:
        return run(*"perf report --stdio --no-inline -i perf/perf.data".split()).cpu_s

    cpu_s = least(15, {"own": own, "peer": peer})
    title = "LAMMPS: first report, with loops"
    yield Row(title, "CPU s", cpu_s["own"], "perf report", cpu_s["peer"], most_ratio=0.5)
