"""What the tests of crashes, hangs, stacks and the debugger share."""

import contextlib
import os
import pathlib
import signal
import subprocess
import time

from harness import PROGRAMS, ROOT, tarry

FAULTY = ROOT / "examples" / "faulty.c"
HANGS = "debug/hangs.c"
THREADS = "debug/threads.c"
MPIS = ["openmpi", "mpich"]


def place(source, text):
    """FILE:LINE of the first line that holds `text`."""
    path = PROGRAMS / source
    lines = path.read_text().splitlines()
    return f"{path.name}:{next(n for n, line in enumerate(lines, 1) if text in line)}"


def flowing(text):
    return " ".join(text.split())


def has_row(text, *cells):
    """Whether one line has all these words, in this order."""
    rows = (iter(line.split()) for line in text.splitlines())
    return any(all(cell in row for cell in cells) for row in rows)


def await_condition(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def family(pid):
    found = [pid]
    for parent in found:
        with contextlib.suppress(OSError):
            for listing in pathlib.Path(f"/proc/{parent}/task").glob("*/children"):
                found += map(int, listing.read_text().split())
    return found


def state(pid):
    """The kernel's letter for the process, or Z if it is gone."""
    try:
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except OSError:
        return "Z"


@contextlib.contextmanager
def job(*command, **options):
    """Starts a command, and at the end kills it and all below it."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **options}
    with subprocess.Popen([str(word) for word in command], text=True, **pipes) as process:
        try:
            yield process
        finally:
            for pid in family(process.pid) if process.poll() is None else []:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)


@contextlib.contextmanager
def ready_job(*command, **options):
    """The same for a program that prints a line once it is where the test wants it."""
    with job(*command, **options) as process:
        assert process.stdout.readline() == "ready\n"
        yield process


def stacks_with(text, *arguments):
    """The output of `tarry stacks`, once the job has got as far as `text`."""

    def look():
        output = tarry("stacks", *arguments).stdout
        return text in flowing(output) and output

    return await_condition(look)
