"""`tarry run` towards the outside: launches, endings, and bad input."""

import os
import pathlib
import re
import resource
import select
import shutil
import signal
import subprocess
import time

import pytest

from harness import require_several_executables
from harness import TARRY, Result, measure, mpirun, run, tarry

KEEP_FRAMES = "-fno-optimize-sibling-calls"


@pytest.fixture
def signals(build):
    return build("runtime/signals.c", KEEP_FRAMES)


def chatter(build, mpi="openmpi"):
    return build("runtime/chatter.c", cc=f"mpicc.{mpi}")


def experiments():
    return sorted(path.parent for path in pathlib.Path().glob("*/manifest"))


def one_line(done, *words):
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert all(word in done.stderr for word in words), done.stderr


def test_streams_and_status_are_the_program_s_own():
    done = measure("sh", "-c", "cat; echo err >&2; exit 42", input="in", status=42)
    assert (done.stdout, done.stderr) == ("in", "err\n")


def test_without_quiet_the_summary_goes_to_standard_error(signals):
    done = tarry("run", signals, "reset_all")
    assert done.stdout == ""
    assert "burn" in done.stderr and str(experiments()[0]) in done.stderr


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_each_launch_gets_one_new_experiment_and_speaks_once(build, mpi):
    inside = [*mpirun(3, mpi), TARRY, "run", chatter(build, mpi), 10]
    outside = [TARRY, "run", *mpirun(3, mpi), chatter(build, mpi), 10]
    for count, command in enumerate([inside, inside, outside], start=1):
        done = run(*command)
        assert sorted(done.stdout.split()) == ["0", "1", "2"]
        assert done.stderr.count("saved as") == 1
        assert len(experiments()) == count
    for experiment in experiments():
        result = Result(experiment)
        assert {cell.rank for cell in result.cells} == {0, 1, 2}
        for rank in range(3):
            assert result.total("visits", leaf="MPI_Isend", rank=rank, thread=0) == 10


def test_runs_of_one_script_under_a_launcher_are_kept_apart(signals):
    script = f"{TARRY} run -q {signals} block_all; {TARRY} run -q {signals} reset_all"
    run(*mpirun(2), "sh", "-c", script)
    first, second = map(Result, experiments())
    assert first.total("cpu_time", "block_all") == pytest.approx(0.6, rel=0.1)
    assert second.total("cpu_time", "reset_all") == pytest.approx(0.6, rel=0.1)
    assert first.total("cpu_time", "reset_all") == second.total("cpu_time", "block_all") == 0


def test_a_large_job_writes_one_file_per_machine_and_keeps_its_runs_apart(build):
    job = build("mpi/job.c", cc="mpicc.openmpi")
    script = f"{TARRY} run -q {job} plain; {TARRY} run -q sh -c 'echo $OMPI_COMM_WORLD_RANK'"
    run(*mpirun(12), "sh", "-c", script)
    first, second = experiments()
    for experiment in first, second:
        assert len(list(pathlib.Path(experiment).glob("*.data"))) == 1
        result = Result(experiment, "--check")
        assert len({(cell.rank, cell.thread) for cell in result.cells}) >= 12
        assert "damaged" not in result.warnings and "incomplete" not in result.warnings
    assert Result(first).total("visits", leaf="MPI_Init") == 12
    assert Result(second).total("visits", leaf="MPI_Init") == 0


def test_the_tasks_of_a_slurm_step_join_and_another_step_is_refused():
    def task(step, rank):
        variables = {"JOB_ID": 4711, "STEP_ID": step, "PROCID": rank, "STEP_NUM_TASKS": 2}
        return {f"SLURM_{name}": str(value) for name, value in variables.items()}

    measure("true", env=task(0, 1))
    one_line(measure("true", env=task(1, 0), status=125), "experiment already exists")
    measure("true", env=task(0, 0))
    assert len(list(pathlib.Path("experiment").glob("*.data"))) == 2
    assert "job Slurm 4711" in pathlib.Path("experiment/manifest").read_text()


def test_a_rebuilt_program_keeps_its_names(signals):
    shutil.copy(signals, "app")
    measure("./app", "reset_all")
    shutil.copy("/bin/true", "app")
    assert Result().share("cpu_time", ["main", "reset_all"]) > 0.9


class Waiting:
    """A measured program that has worked for 0.2 s and now waits for a line."""

    def __init__(self, program):
        command = [TARRY, "run", "-q", "-o", "experiment", program, "count_signals"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.collector = subprocess.Popen(command, start_new_session=True, **pipes)
        self.pid = int(self.collector.stdout.readline())

    def ends_with(self, status):
        assert self.collector.wait(30) == status
        assert self.collector.stdout.read() == ""  # so nothing holds the pipe any more


def test_a_signal_arrives_once_however_it_is_sent(signals):
    job = Waiting(signals)
    for send in [os.kill, os.killpg, os.killpg, os.kill, os.kill]:
        send(job.collector.pid, signal.SIGRTMIN)
        time.sleep(0.1)
    time.sleep(0.5)
    assert job.collector.communicate("\n", 30)[0] == "5\n"
    with pytest.raises(ProcessLookupError):
        os.killpg(job.collector.pid, 0)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_program_loses_nothing(signals, number):
    job = Waiting(signals)
    os.kill(job.pid if number == signal.SIGKILL else job.collector.pid, number)
    job.ends_with(-number)
    result = Result()
    assert result.total("cpu_time", ["main", "burn"]) == pytest.approx(0.2, abs=0.02)
    assert "incomplete" in result.warnings


def test_a_running_job_is_readable_and_dies_with_its_collector(signals):
    job = Waiting(signals)
    time.sleep(1)
    assert "still runs" in Result().warnings
    job.collector.kill()
    job.ends_with(-signal.SIGKILL)
    assert Result().total("cpu_time", ["main", "burn"]) == pytest.approx(0.2, abs=0.02)


def test_a_crash_is_passed_on_and_reported(signals):
    measure(signals, "crash", status=-signal.SIGSEGV)
    assert Result().total("cpu_time", ["crash", "burn"]) == pytest.approx(0.2, abs=0.02)


def test_a_full_disk_stops_the_measurement_and_not_the_program(build):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    program = chatter(build, "mpich")
    unlimited = ["env", "UCX_TLS=self", "sh", "-c", 'exec "$@"', "sh"]
    done = measure(*unlimited, program, 300000, preexec_fn=limit_files)
    assert done.stdout == "0\n"
    one_line(done, "stopped measuring", "File too large")
    assert 10000 < Result().total("visits", leaf="MPI_Isend") < 300000


def test_past_the_trace_budget_sums_stay_exact(build):
    rounds = 400000
    measure(chatter(build), rounds, launcher=mpirun(1), flags=["--trace-budget", 1])
    assert os.path.getsize("experiment/0.data") < 4 << 20
    result = Result()
    assert "trace budget" in result.warnings
    for call in ["MPI_Irecv", "MPI_Isend", "MPI_Waitall", "MPI_Allreduce"]:
        assert result.total("visits", leaf=call) == rounds
    assert result.total("bytes_sent") == result.total("bytes_rcvd") == 24 * rounds
    assert result.total("comms_send") == result.total("comms_cxch") == rounds
    assert result.total("cpu_time", ["main", "burn"]) == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        (["no-such-program"], 127, "command not found"),
        (["./missing"], 127, "No such file"),
        (["./text"], 126, "Permission denied"),
        (["/"], 126, "Is a directory"),
        (["./orphan"], 127, "interpreter"),
        (["--bogus", "true"], 125, "unknown option '--bogus'"),
        (["--trac", "true"], 125, "unknown option '--trac'; did you mean --trace"),
        (["--rate", "20000", "true"], 125, "from 1 to 10000"),
        (["--rate"], 125, "needs a value"),
        ([], 125, "no program"),
        (["-o", "taken", "true"], 125, "already exists"),
        (["-o", "text", "true"], 125, "already exists"),
        (["-o", "text/below", "true"], 125, "Not a directory"),
        (["-o", "/proc/nowhere", "true"], 125, "cannot create"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(arguments, status, words):
    pathlib.Path("text").write_text("precious")
    pathlib.Path("orphan").write_text("#!/no/such/shell\n")
    os.chmod("orphan", 0o755)
    os.mkdir("taken")
    one_line(tarry("run", *arguments, status=status), words)
    assert sorted(str(path) for path in pathlib.Path().rglob("*")) == ["orphan", "taken", "text"]
    assert pathlib.Path("text").read_text() == "precious"


def test_a_whole_job_is_refused_in_one_line():
    measure("true")
    before = {path: path.read_bytes() for path in pathlib.Path("experiment").glob("*.*")}
    done = measure("true", launcher=mpirun(3), status=125)
    assert done.stderr.count("tarry:") == 1
    assert {path: path.read_bytes() for path in pathlib.Path("experiment").glob("*.*")} == before


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_setuid_program_runs_and_is_explained():
    shutil.copy("/bin/echo", "echo")
    os.chown("echo", 1, 1)
    os.chmod("echo", 0o4755)
    if os.statvfs(".").f_flag & os.ST_NOSUID:
        pytest.skip("this file system ignores the bit")
    done = tarry("run", "./echo", "hello")
    assert done.stdout == "hello\n"
    one_line(done, "setuid")


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_an_abort_is_recorded_although_the_launcher_kills_the_job(build, mpi):
    measure(chatter(build, mpi), 10, "abort", launcher=mpirun(2, mpi), status=None)
    result = Result()
    assert "MPI_Abort" in result.warnings
    assert result.total("visits", leaf="MPI_Isend", rank=1) == 10


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_a_job_that_crashes_names_its_experiment_once(build, mpi):
    done = run(*mpirun(2, mpi), TARRY, "run", chatter(build, mpi), 10, "crash", status=None)
    assert done.stderr.count(f"saved as {experiments()[0]}") == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_a_program_that_cannot_be_reached_is_named():
    measure("setpriv", "--reuid=65534", "/bin/true")
    assert re.search("ran unmeasured.*true", Result().warnings)


def test_a_call_that_never_returns_is_named(build):
    measure(chatter(build), 10, "hang", launcher=mpirun(2), status=None)
    assert re.search(r"rank 0 for [\d.]+ s in MPI_Barrier at chatter.c:\d+", Result().warnings)


def test_a_job_of_which_one_rank_is_measured_speaks(build):
    require_several_executables(mpirun(1))
    done = run(*mpirun(1), TARRY, "run", chatter(build), 10, ":", "-n", 1, chatter(build), 10)
    assert done.stderr.count(f"saved as {experiments()[0]}") == 1


def test_bad_usage_is_said_once_per_job():
    assert run(*mpirun(3), TARRY, "run", "--bogus", "x", status=125).stderr.count("tarry:") == 1


def test_orphans_run_on_at_full_speed_when_the_collector_is_killed():
    script = "(echo go; sleep 0.3; for i in $(seq 200); do /bin/true; done; echo done) & wait"
    command = [TARRY, "run", "-q", "bash", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as job:
        assert job.stdout.readline() == "go\n"
        job.kill()
        assert select.select([job.stdout], [], [], 9)[0] and job.stdout.readline() == "done\n"
