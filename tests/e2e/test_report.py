"""`tarry report` and `tarry analyze` on real experiments."""

import fcntl
import json
import os
import pathlib
import pty
import re
import resource
import shlex
import shutil
import signal
import struct
import subprocess
import termios

import pytest

from harness import PROGRAMS, ROOT, TARRY, Result, measure, mpirun, run, tarry

RESULT = pathlib.Path("experiment/result")


@pytest.fixture
def serial(build):
    program = build("report/serial.c")
    measure(program)
    return program


@pytest.fixture
def uneven(build):
    return build("report/uneven.c", cc="mpicc.openmpi")


def identity(path):
    """Changes whenever the file is replaced."""
    status = path.stat()
    return status.st_ino, status.st_mtime_ns


def on_terminal(*arguments, columns=80, env=None):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    environment = {"PATH": os.environ["PATH"], "TERM": "xterm", **(env or {})}
    subprocess.run([TARRY, *arguments], stdout=theirs, env=environment, check=True)
    os.close(theirs)
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        return terminal.read(1 << 16).decode()


def test_a_serial_summary_names_the_hot_loop_and_its_trust(serial):
    text = " ".join(tarry("report").stdout.split())
    assert re.search(r"simmer \(?loop at serial\.c:9", text)
    assert re.search(r"\d+ samples, 100 % with whole stacks, none lost", text)


def test_the_source_view_outlives_the_source(build):
    shutil.copy(PROGRAMS / "report/serial.c", "copy.c")
    run("gcc", "-O2", "-g", "copy.c", "-o", "copy")
    measure("./copy")
    tarry("analyze", "-o", "analysed")
    shutil.rmtree("experiment")
    os.remove("copy.c")
    source = tarry("report", "analysed", "--view", "source", "--format", "tsv").stdout
    (hot,) = (line for line in open(PROGRAMS / "report/serial.c") if "sink * 0.5 + 1;" in line)
    assert f"\t{hot.expandtabs(8)}" in source
    listing = tarry("report", "analysed/result", "--view", "disassembly").stdout
    assert re.search(r"simmer, loop at copy\.c:9.*\n.*\n.* 0x[0-9a-f]+ +[a-z]+", listing)


def test_instructions_stand_under_their_own_instance_of_a_template(build):
    measure(build("report/instances.cpp", cc="g++"))
    listing = tarry("report", "--view", "disassembly", "--format", "tsv").stdout
    additions = re.findall(r"^(halve<\w+>), loop.*\t(adds[sd]) ", listing, re.MULTILINE)
    assert sorted(additions) == [("halve<double>", "addsd"), ("halve<float>", "addss")]


def test_a_crash_is_the_first_thing_said(build):
    measure(build("report/serial.c"), "crash", status=-signal.SIGSEGV)
    assert tarry("report").stdout.startswith("The program was killed by signal 11")
    assert "killed by signal 11" in Result().warnings


def test_text_follows_the_terminal(serial):
    assert "\033[1m" in on_terminal("report")
    plain = on_terminal("report", columns=50, env={"NO_COLOR": "1"})
    assert "\033" not in plain
    assert 40 < max(map(len, plain.splitlines())) <= 50
    assert "\033" not in tarry("report").stdout


def test_the_default_input_is_the_experiment_that_started_last():
    assert "no experiment in this directory" in tarry("report", status=1).stderr
    measure("true", output="z")
    measure("echo", output="a")
    os.utime("z/manifest")
    assert json.loads(tarry("report", "--format", "json").stdout)["run"]["command"] == "echo"


def test_a_result_is_kept_and_survives_a_copy(serial):
    first = Result().cells
    kept = identity(RESULT)
    assert Result().cells == first and identity(RESULT) == kept

    shutil.copytree("experiment", "copy", copy_function=shutil.copy)
    copied = identity(pathlib.Path("copy/result"))
    assert Result("copy").cells == first and identity(pathlib.Path("copy/result")) == copied


def test_a_result_is_made_again_for_other_options_or_data(serial):
    assert not Result().warnings
    default = RESULT.read_bytes()
    tarry("analyze", "--classic")
    assert RESULT.read_bytes() != default
    tarry("report")
    assert RESULT.read_bytes() == default

    (data,) = pathlib.Path("experiment").glob("*.data")
    data.write_bytes(data.read_bytes()[:-64] + b"\xff" * 64)
    assert "incomplete" in Result().warnings


def test_a_damaged_result_is_replaced_if_it_can_be_and_else_refused(serial):
    cells = Result().cells
    tarry("analyze", "-o", "analysed")
    for path in RESULT, pathlib.Path("analysed/result"):
        path.write_bytes(path.read_bytes()[:999])
    assert Result().cells == cells
    assert "analysed/result: it is cut short" in tarry("report", "analysed", status=1).stderr


def test_names_from_binaries_that_are_gone_are_not_lost(build):
    shutil.copy(build("report/serial.c"), "program")
    measure("./program")
    tarry("analyze")
    kept = identity(RESULT)
    os.remove("program")
    shutil.rmtree("experiment/binaries")

    result = Result("experiment", "--classic")
    assert result.total("cpu_time", "simmer") > 0 and "stored result" in result.warnings
    assert "give -o DIR" in tarry("analyze", status=1).stderr
    assert identity(RESULT) == kept


def test_a_read_only_experiment_is_not_written_to(serial):
    os.chmod("experiment", 0o555)
    assert Result().total("cpu_time", "simmer") > 0
    assert "read-only" in tarry("analyze", status=1).stderr
    os.chmod("experiment", 0o755)
    assert not RESULT.exists()


def test_a_running_job_is_reported_on_but_not_stored():
    script = "echo started; while :; do :; done"
    command = [TARRY, "run", "--quiet", "-o", "experiment", "sh", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as job:
        try:
            job.stdout.readline()
            while "samples," not in (text := tarry("report", status=None).stdout):
                assert job.poll() is None
        finally:
            job.terminate()
    assert "incomplete" in text.splitlines()[0]
    assert not RESULT.exists()


def test_analyze_overwrites_nothing(serial):
    pathlib.Path("taken").mkdir()
    pathlib.Path("taken/result").write_text("mine")
    assert "exists already" in tarry("analyze", "-o", "taken", status=1).stderr
    assert pathlib.Path("taken/result").read_text() == "mine"

    tarry("analyze", "nowhere", "-o", "new", status=1)
    assert not os.path.exists("new")
    tarry("analyze", "-o", "new", "--check")
    assert not RESULT.exists()
    assert Result("new").cells == Result().cells


def test_a_full_disk_leaves_no_half_written_result(serial):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    before = sorted(os.listdir("experiment"))
    failed = tarry("analyze", "-o", "new", status=1, preexec_fn=limit_file_size)
    assert "cannot write new/result" in failed.stderr and not os.path.exists("new")
    answered = tarry("report", preexec_fn=limit_file_size)
    assert "simmer" in answered.stdout and "not kept" in answered.stderr
    assert sorted(os.listdir("experiment")) == before
    run("sh", "-c", f"{shlex.quote(str(TARRY))} report > /dev/full", status=1)


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        (["--view", "flta"], 2, "did you mean flat?"),
        (["--metric", "cputime"], 2, "did you mean cpu_time?"),
        (["--rank", "1"], 2, "there is no rank 1"),
        (["--subtree", "simer"], 2, "did you mean simmer?"),
        (["--threshold", "nan"], 2, "percentage"),
        (["experiment", "again"], 2, "one input"),
        (["nowhere"], 1, "nowhere"),
        (["experiment/binaries"], 1, "experiment/binaries"),
    ],
)
def test_bad_usage_and_input_get_one_line(serial, arguments, status, words):
    done = tarry("report", *arguments, status=status)
    assert words in done.stderr and done.stderr.count("\n") == 1 and not done.stdout


def test_the_first_finding_is_the_planted_imbalance(uneven):
    extra_seconds = float(measure(uneven, launcher=mpirun(2)).stdout)
    summary = json.loads(tarry("report", "--view", "summary", "--format", "json").stdout)
    finding = next(each for each in summary["findings"] if each["kind"] == "imbalance")
    line = 1 + (PROGRAMS / "report/uneven.c").read_text().split("the slow loop")[0].count("\n")

    assert re.match(r"Rank 1 waits .* for rank 0 in MPI_Barrier, called from step", finding["text"])
    assert f"longer in extra (loop at uneven.c:{line})" in finding["text"]
    assert finding["saving"] == pytest.approx(extra_seconds / 2, rel=0.5)
    assert len(tarry("report").stdout.splitlines()) <= 24


def test_ranks_that_share_a_core_are_not_told_to_balance_their_work(uneven):
    core = min(os.sched_getaffinity(0))
    measure(uneven, "0", launcher=[*mpirun(2), "--bind-to", "none", "taskset", "-c", core])
    first = json.loads(tarry("report", "--format", "json").stdout)["findings"][0]
    assert first["kind"] == "cores"
    assert first["waiting_callpath"] is None
    assert ("bad pinning" if os.cpu_count() > 1 else "oversubscribed") in first["text"]


def test_the_manual_lists_every_view(uneven):
    manual = (ROOT / "docs/reports.md").read_text()
    measure(uneven, launcher=mpirun(2), output="before")

    help_text = tarry("report", "--help").stdout
    views = re.findall(r"^  (\S+)", help_text.split("Views:")[1].split("Examples:")[0], re.M)
    assert views == re.findall(r"^\| `(\S+)`", manual.split("## Views")[1].split("\n## ")[0], re.M)
    for view in views:
        tarry("report", "before", "--view", view)
