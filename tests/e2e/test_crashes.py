"""After a crash or a kill, the report tells who failed and where; the program notices nothing."""

import os
import pathlib
import signal

import pytest

from debugging import FAULTY, MPIS, await_condition, family, flowing, has_row, job, place, state
from harness import TARRY, measure, mpirun, run, tarry

CRASH = "debug/crash.c"
STORE = place(CRASH, "mark: store")
SEGV = "signal 11 (Segmentation fault)"
AT_STORE = f"{SEGV} in store at {STORE}, for address 0x10."


@pytest.mark.parametrize(
    "way, words",
    [
        ("store", f"was killed by {AT_STORE}"),
        ("divide", "was killed by signal 8 (Floating point exception) in divide at crash.c:"),
        ("insist", f"was killed by signal 6 (Aborted) in insist at {place(CRASH, 'mark: insist')}"),
        ("recurse", f"was killed by {SEGV} in recurse at crash.c:"),
        ("give_up", f"was killed by signal 9 (Killed) in give_up at {place(CRASH, ': give_up')}"),
        ("in_thread", f"was killed by {AT_STORE}"),
        ("handler_exits", f"exited with status 7 after {AT_STORE}"),
        ("handler_raises", f"was killed by {AT_STORE}"),
        ("handler_runs_once", f"was killed by {AT_STORE}"),
        ("handler_aborts", f"was killed by signal 6 (Aborted) after {AT_STORE}"),
        ("survive", "exited with status 3. "),
    ],
)
def test_the_report_leads_with_the_signal_and_its_line(build, way, words):
    program = build(CRASH)
    measure(program, way, status=run(program, way, status=None).returncode)
    report = tarry("report").stdout
    assert flowing(report).startswith(f"The program {words}")
    if way == "in_thread":
        assert has_row(report, "in_thread", place(CRASH, "mark: join"))
    elif way == "recurse":
        assert "more frames>" in report and len(report.splitlines()) < 40
    elif way != "survive":
        assert has_row(report, "main", place(CRASH, "mark: main"))


def test_the_program_sees_its_own_signal_settings(build):
    command = [build(CRASH), "show_settings"]
    assert measure(*command).stdout == run(*command).stdout != ""


def test_a_core_is_as_it_is_without_tarry(build):
    if not pathlib.Path("/proc/sys/kernel/core_pattern").read_text().startswith("core"):
        pytest.skip("cores go elsewhere")
    program, seen = build(CRASH), []
    for prefix in [], [TARRY, "run", "--quiet"]:
        script = 'ulimit -c unlimited; exec "$@"'
        run("sh", "-c", script, "-", *prefix, program, "store", status=-signal.SIGSEGV)
        (core,) = pathlib.Path().glob("core*")
        asked = ["x/i $pc", "p $_siginfo.si_code", "p $_siginfo._sifields._sigfault.si_addr"]
        answers = run("gdb", "-nx", "-batch", program, core, *(f"-ex={a}" for a in asked)).stdout
        seen.append(answers.partition("<store")[2])
        core.unlink()
    assert seen[0] == seen[1] and "0x10" in seen[0]


@pytest.mark.parametrize("outside", [False, True], ids=["each rank", "around the launcher"])
@pytest.mark.parametrize("mpi", MPIS)
def test_the_rank_that_crashed_and_where_the_others_were(build, mpi, outside):
    program = build(FAULTY, cc=f"mpicc.{mpi}")
    if outside:
        measure(*mpirun(3, mpi), program, "crash", status=None)
    else:
        measure(program, "crash", launcher=mpirun(3, mpi), status=None)
    report = tarry("report").stdout
    assert flowing(report).startswith(f"Rank 1 was killed by {SEGV} in relax at faulty.c:")
    assert has_row(report, "1", "main", place(FAULTY, "relax(step);"))
    assert has_row(report.partition("other ranks")[2], "main")


def is_measured_rank_1(pid):
    variables = pathlib.Path(f"/proc/{pid}/environ").read_bytes()
    is_rank_1 = b"PMIX_RANK=1\0" in variables or b"PMI_RANK=1\0" in variables
    return is_rank_1 and b"TARRY_HUB" in variables and state(pid) != "Z"


@pytest.mark.parametrize("mpi", MPIS)
def test_a_rank_that_is_killed_from_outside(build, mpi):
    program = build(FAULTY, cc=f"mpicc.{mpi}")
    with job(*mpirun(3, mpi), TARRY, "run", "-q", "-o", "experiment", program, "spin") as launcher:
        await_condition(lambda: has_row(tarry("report", status=None).stdout, "1", "relax"))
        # Look first: once a rank is dead, the launcher ends the others.
        (victim,) = filter(is_measured_rank_1, family(launcher.pid))
        os.kill(victim, signal.SIGKILL)
        launcher.wait()
    report = tarry("report").stdout
    assert report.startswith("Rank 1 was killed by signal 9")
    assert has_row(report, "1", "relax") and has_row(report, "0,2", "MPI_Allreduce")
