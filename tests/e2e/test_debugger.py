"""`tarry debug`, with real gdbs, from scripts and in a terminal."""

import os
import pathlib
import shlex
import signal

import pytest

from debugging import (
    FAULTY,
    HANGS,
    MPIS,
    THREADS,
    await_condition,
    family,
    has_row,
    job,
    place,
    ready_job,
    state,
)
from harness import TARRY, mpirun, tarry
from test_terminal import Shell

ALLREDUCE = place(FAULTY, "MPI_Allreduce")


def debug(commands, *operands, **options):
    return tarry("debug", *(f"--command={command}" for command in commands), *operands, **options)


def answer(output, command):
    """What follows the last time that the command was given."""
    return output.rpartition(f") {command}\n")[2].partition("(tarry")[0]


def faulty(build, mpi):
    return build(FAULTY, "-O0", cc=f"mpicc.{mpi}")


SCRIPT = f"""\ufeff# Saved by an editor with habits of its own.
break relax if step == 10
[2] log {ALLREDUCE} "step %d has %s", step, "passed"
continue
print rank
print step
[1] watch rate
info breakpoints
continue
print rate
[1] set var rate = 0.25
ranks 1
next
finish
ranks all
interrupt
backtrace
delete
continue"""


@pytest.mark.parametrize("mpi", MPIS)
def test_a_script_finds_and_mends_a_wrong_value(build, mpi):
    pathlib.Path("my script").write_text(SCRIPT, newline="\r\n")
    out = tarry("debug", "-x", "my script", *mpirun(3, mpi), faulty(build, mpi), "wrong").stdout
    assert "[0-2] Breakpoint 1 in relax at faulty.c:" in out
    assert all(f"[2] step {step} has passed\n" in out for step in range(1, 11))
    assert answer(out, "print rank") == "[0] 0\n[1] 1\n[2] 2\n"
    assert answer(out, "print step") == "[0-2] 10\n"
    assert "[1] 3: watch rate\n" in answer(out, "info breakpoints")
    assert "[1] Watchpoint 3: rate changed from 0.25 to -3, in relax" in out
    assert "[0,2] Running, but blocked in MPI_Allreduce" in out
    assert answer(out, "print rate") == "[0,2] 0.25\n[1] -3\n"
    assert "(tarry 1) finish\n[1] Stopped in main at faulty.c:" in out
    assert has_row(answer(out, "backtrace"), "0,2", "hottest", ALLREDUCE)
    assert "the hottest cell has 20.2 degrees" in out and "[0-2] Exited with status 0" in out
    assert not list(pathlib.Path().glob(".tarry-debug*"))


@pytest.mark.unsanitized
@pytest.mark.parametrize("mpi", MPIS)
def test_a_session_in_a_terminal(build, mpi, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", os.getcwd())
    monkeypatch.setenv("TERM", "xterm")
    shell = Shell()
    try:
        command = [TARRY, "debug", *mpirun(3, mpi), faulty(build, mpi), "spin"]
        shell.type(shlex.join(map(str, command)) + "\n").expect("(tarry) ")
        processes = family(shell.pid)[1:]
        shell.type("tbreak relax if step == 10\n").expect("Breakpoint 1 at")
        shell.expect("(tarry) ")
        shell.type("continue &\n").expect("Breakpoint 1 in relax")
        shell.type("wait\n[1] next\n").expect(place(FAULTY, 'strikes("crash"'))
        shell.expect("(tarry) ")
        shell.type("\n").expect(place(FAULTY, "i = CELLS"))
        shell.expect("(tarry) ")
        shell.type("print size * 14\n").expect("[0-2] 42")
        shell.expect("(tarry) ")
        shell.type("\x1b[A\x7f5\n").expect("[0-2] 45")
        shell.expect("(tarry) ")
        shell.type(f'log {ALLREDUCE} "th%s", "ere"\ncontinue\n').expect("there")
        shell.expect("there")
        shell.type("\x03").expect("[1] Stopped in")
        shell.expect("(tarry) ")
        shell.type("half a line\x03").expect("(tarry) ")
        shell.type("\x04").expect("prompt> ")
        await_condition(lambda: {state(pid) for pid in processes} == {"Z"})
    finally:
        os.close(shell.terminal)
        os.waitpid(shell.pid, 0)
    assert "print\\040size" in pathlib.Path("tarry/debug-history").read_text()


@pytest.mark.parametrize("mpi", MPIS)
def test_an_attached_job_runs_on_afterwards(build, mpi):
    with ready_job(*mpirun(3, mpi), build(HANGS, cc=f"mpicc.{mpi}"), "slow_rank") as launcher:
        commands = ["break MPI_Finalize", "print 'hangs.c'::left", "continue &", "wait 0.1"]
        out = debug(commands, "--attach", launcher.pid, "--gdb", "gdb").stdout
        assert "[0] 2\n[1] 0\n[2] 1\n" in out and out.endswith("[0-2] Running\n")
        pathlib.Path("go-on").touch()
        assert launcher.wait(60) == 0


@pytest.mark.parametrize("last", ["status", "continue &"])
def test_killing_the_session_leaves_nothing_stopped(build, last):
    with ready_job(build(THREADS, "-fopenmp"), "deep") as process:
        with job(TARRY, "debug", "--attach", process.pid) as session:
            session.stdin.write(f"break printf\n{last}\nprint 6 * 7\n")
            session.stdin.flush()
            while session.stdout.readline() != "[0] 42\n":
                assert session.poll() is None
            gdbs = family(session.pid)[1:]
            session.send_signal(signal.SIGKILL)
            session.wait()
        await_condition(lambda: {state(pid) for pid in gdbs} == {"Z"})
        assert process.communicate("")[0] == "0 signals\n" and process.returncode == 0


def test_ranks_that_cannot_reach_the_socket_use_files(build):
    elsewhere = ["sh", "-c", 'rm -f .tarry-debug-*/socket; exec "$@"', "-", "tarry", "debug"]
    commands = ["break relax", "continue", "print rank"]
    out = debug(commands, *mpirun(2), *elsewhere, faulty(build, "openmpi")).stdout
    assert answer(out, "print rank") == "[0] 0\n[1] 1\n"
    assert not list(pathlib.Path().glob(".tarry-debug*"))


def test_a_crash_stops_at_its_line(build):
    out = debug(["continue", "continue"], build("debug/crash.c"), "store").stdout
    assert (
        f"[0] SIGSEGV (Segmentation fault) in store at {place('debug/crash.c', ': store')}" in out
    )
    assert "[0] Killed by SIGSEGV" in out


def test_a_log_point_that_cannot_print_stops_the_rank(build):
    out = debug(['log store "%d", nothing', "continue"], build("debug/crash.c"), "store").stdout
    assert '[0] No symbol "nothing" in current context. Stopped in store at' in out


def test_threads_in_a_deadlock_are_not_waited_for(build):
    out = debug(["continue", "interrupt", "bt all"], build(THREADS, "-fopenmp"), "joined").stdout
    assert "[0] Running, but blocked" in out
    assert has_row(out, "cross", place(THREADS, "mark: cross"), "1-3")


def test_the_program_gets_its_arguments_input_and_variables():
    pathlib.Path("input").write_text("typed\n")
    script = 'read line; printf "<%s>" "$line" "$SHELL" "${COLUMNS-none}" "$@"; exit 9'
    words = ["a b", "$HOME", "'\"*", "x\ny"]
    out = debug(
        ["c"], "--input", "input", "sh", "-c", script, "-", *words, env={"SHELL": "/bin/csh"}
    )
    columns = os.environ.get("COLUMNS", "none")
    assert "".join(f"<{word}>" for word in ["typed", "/bin/csh", columns, *words]) in out.stdout
    assert "[0] Exited with status 9" in out.stdout


def test_bad_commands_are_named_and_the_rest_goes_on(build):
    commands = ["frob", "[7] p 1", "log main", "delete 4", "run", "break nowhere", "p 6 * 7"]
    done = debug(commands, build("debug/crash.c"), status=1)
    assert 'Undefined command: "frob"' in done.stdout and done.stdout.endswith("[0] 42\n")
    assert "is pending" in done.stdout
    for words in "no rank among 7", "log needs a place", "delete needs numbers", "'run' cannot":
        assert words in done.stderr


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        ([], 2, "no program to run"),
        (["./nothing"], 1, "./nothing"),
        (["--gdb", "no-gdb", "true"], 1, "debugging needs gdb"),
        (["-x", "nothing", "true"], 2, "cannot read nothing"),
        (["--attach", "abc"], 1, "there is no process abc"),
        ([*mpirun(2), "./nothing"], 1, "cannot find a program to run"),
    ],
)
def test_bad_input_is_named(arguments, status, words):
    assert words in tarry("debug", *arguments, status=status).stderr
