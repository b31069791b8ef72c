"""`tarry stacks` on processes, cores and experiments."""

import json
import os
import pathlib
import shutil
import signal
import stat
import tempfile

import pytest

from debugging import (
    FAULTY,
    HANGS,
    MPIS,
    THREADS,
    await_condition,
    family,
    flowing,
    has_row,
    job,
    place,
    ready_job,
    stacks_with,
    state,
)
from harness import TARRY, measure, mpirun, run, tarry

CRASH = "debug/crash.c"


@pytest.fixture
def threads(build):
    return build(THREADS, "-fopenmp")


def rows(*arguments):
    return json.loads(tarry("stacks", "--format", "json", *arguments).stdout)["stacks"]


def test_threads_are_merged_with_the_odd_one_first(threads):
    with ready_job(threads, "odd") as process:
        text = await_condition(
            lambda: has_row(out := stacks_with(" odd ", process.pid), "usual", "1-2,4-5") and out
        )
    assert has_row(text, "usual", place(THREADS, "mark: usual"), "1-2,4-5")
    assert has_row(text, "odd", "3")
    assert text.index("main") < text.index(" odd ") < text.index("usual")
    assert "_start" not in text and "Deadlock" not in text


def test_a_stack_larger_than_its_copy_is_whole(threads):
    with ready_job(threads, "deep") as process:
        text = stacks_with("usual", process.pid)
    assert "work_deep" in text and "<recursion: 499 more frames>" in text and "failed" not in text


def test_the_program_runs_on_unharmed(threads):
    with ready_job(threads, "fragile") as process:
        for _ in range(10):
            with job(TARRY, "stacks", process.pid) as look:
                for _ in range(20):
                    process.send_signal(signal.SIGRTMIN)
                assert "be_fragile" in look.communicate()[0]
        assert process.communicate("")[0] == "200 signals\n" and process.returncode == 0


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_blocked_transfers_are_not_cut_short(build, level):
    with ready_job(build(THREADS, "-fopenmp", level), "transfers") as process:
        tasks = list(pathlib.Path(f"/proc/{process.pid}/task").iterdir())
        await_condition(lambda: all(state(int(task.name)) == "S" for task in tasks))
        for _ in range(3):
            text = tarry("stacks", process.pid).stdout
            assert "transfer" in text and "write" in text and "recv" in text
        assert process.communicate("")[0] == "0 signals\n" and process.returncode == 0


def test_a_stopped_process_stays_stopped(threads):
    with ready_job(threads, "deep") as process:
        process.send_signal(signal.SIGSTOP)
        await_condition(lambda: state(process.pid) == "T")
        assert "main" in tarry("stacks", process.pid).stdout
        await_condition(lambda: state(process.pid) == "T")


def test_a_program_that_was_rebuilt_meanwhile_has_its_own_names(threads, build):
    shutil.copy(threads, "my program")
    with ready_job("./my program", "odd") as process:
        os.unlink("my program")
        shutil.copy(build(CRASH), "my program")
        assert place(THREADS, "mark: usual") in stacks_with("usual", process.pid)


def test_threads_whose_main_thread_has_ended(threads):
    with job(threads, "orphans") as process:
        await_condition(lambda: state(process.pid) == "Z")
        assert has_row(stacks_with("Deadlock", process.pid), "cross", place(THREADS, "mark: cross"))


def test_a_mutex_cycle_needs_no_tarry_run(threads):
    with ready_job(threads, "cycle") as process:
        text = flowing(stacks_with("Deadlock: threads 1-3 can never go on.", process.pid))
    assert f"at {place(THREADS, 'mark: cross')}, for the mutex locks, which thread 1 holds" in text


@pytest.mark.parametrize("mpi", MPIS)
def test_a_launcher_stands_for_its_ranks(build, mpi):
    with job(*mpirun(4, mpi), build(FAULTY, cc=f"mpicc.{mpi}"), "spin") as launcher:
        looks = []

        def settled():
            done = tarry("stacks", launcher.pid, status=None)
            looks.append(has_row(done.stdout, "0,2-3", "MPI_Allreduce") and done.stdout)
            # The steps before the fault pass through the same state.
            return len(looks) >= 5 and all(looks[-5:]) and looks[-1]

        text = await_condition(settled)
        assert has_row(text, "0,2-3", "hottest", place(FAULTY, "MPI_Allreduce"))
        found = [(row["ranks"], row["function"]) for row in rows(launcher.pid)]
        assert found[:2] == [("1", "main"), ("1", "relax")]
        assert mpi == "mpich" or found[-1] == ("0-3", "<MPI's own threads>")
        assert len(rows("--full", launcher.pid)) > len(found)
        assert not {state(pid) for pid in family(launcher.pid)} & set("tT")


@pytest.mark.parametrize("mpi, ranks", [("openmpi", 9), ("mpich", 3)])
def test_an_experiment_stands_for_its_job(build, mpi, ranks):
    command = [TARRY, "run", "-q", "-o", "experiment", build(HANGS, cc=f"mpicc.{mpi}"), "slow_rank"]
    with ready_job(*mpirun(ranks, mpi), *command) as launcher:
        others = "0,2" if ranks == 3 else f"0,2-{ranks - 1}"
        text = stacks_with(f"Ranks {others} wait in MPI_Barrier")
        assert "for rank 1 to join collective 2 on MPI_COMM_WORLD" in flowing(text)
        assert has_row(text, "1", "compute") and "Deadlock" not in text
        pathlib.Path("go-on").touch()
        assert launcher.wait(60) == 0
    assert not pathlib.Path("experiment/requests").exists()
    assert "has ended" in tarry("stacks", "experiment", status=1).stderr


def test_a_rank_that_is_stopped_inside_a_sample_shows_its_own_stack(build):
    command = [TARRY, "run", "-q", "--rate", 5000, "-o", "experiment"]
    with ready_job(*mpirun(3), *command, build(HANGS, cc="mpicc.openmpi"), "slow_rank") as launcher:
        stacks_with("Ranks 0,2 wait in MPI_Barrier")
        for _ in range(20):
            assert has_row(tarry("stacks").stdout, "1", "compute")
        pathlib.Path("go-on").touch()
        assert launcher.wait(60) == 0


def test_requests_are_private_to_the_user(threads):
    with ready_job(TARRY, "run", "-q", "-o", "experiment", threads, "odd") as process:
        requests = pathlib.Path("experiment/requests")
        process.send_signal(signal.SIGSTOP)
        with job(TARRY, "stacks", "experiment") as asker:
            await_condition(requests.exists)
            assert stat.S_IMODE(requests.stat().st_mode) == 0o700
            process.send_signal(signal.SIGCONT)
            assert "main" in asker.communicate()[0]
        requests.mkdir()
        requests.chmod(0o777)
        (requests / "end").mkdir()
        assert "cannot ask the job" in tarry("stacks", "experiment", status=1).stderr
        await_condition(lambda: "usual" in tarry("stacks", process.pid).stdout)
        with pytest.raises(Exception, match="timed out"):
            process.wait(0.5)


def dump(program, way, name, **variables):
    """Makes a core with gdb, which works wherever the system sends its own."""
    run(
        "gdb",
        "-nx",
        "-batch",
        "-ex=run",
        f"-ex=gcore {name}",
        "--args",
        program,
        way,
        env=variables,
    )


def test_cores_are_merged_by_rank(build):
    program = build(CRASH)
    for rank, way in enumerate(["store", "in_thread", "store"]):
        dump(program, way, f"core.{rank}", PMI_RANK=str(rank), PMI_SIZE="3")
    text = tarry("stacks", "core.0", "core.1", "core.2").stdout
    assert has_row(text, "0,2", "store", place(CRASH, "mark: store"))
    assert has_row(text, "1", "store_later") and "Signal 11 (Segmentation fault)" in text


def test_a_core_from_the_kernel(build):
    if not pathlib.Path("/proc/sys/kernel/core_pattern").read_text().startswith("core"):
        pytest.skip("cores go elsewhere")
    run("sh", "-c", 'ulimit -c unlimited; exec "$@"', "-", build(CRASH), "insist", status=-6)
    (core,) = pathlib.Path().glob("core*")
    text = tarry("stacks", core).stdout
    assert has_row(text, "insist", place(CRASH, "mark: insist")) and "Signal 6" in text
    os.truncate(core, core.stat().st_size // 2)
    assert "is cut short" in tarry("stacks", core).stdout


@pytest.mark.parametrize("replaced", [False, True], ids=["missing", "rebuilt"])
def test_a_core_without_its_binary_gives_what_it_can(build, threads, replaced):
    shutil.copy(build(CRASH), "app")
    dump("./app", "insist", "core")
    os.mkdir("elsewhere")
    os.rename("app", "elsewhere/app")
    if replaced:
        shutil.copy(threads, "app")
    text = tarry("stacks", "core").stdout
    assert "app is missing or has changed" in flowing(text)
    assert "__assert_fail" in text and "<app+0x" in text and "threads.c" not in text
    for help in ["elsewhere/app"], ["--search-path", "elsewhere"]:
        assert has_row(
            tarry("stacks", "core", *help).stdout, "insist", place(CRASH, "mark: insist")
        )


def test_a_refusal_names_the_tracer(threads):
    with job("gdb", "-nx", "-batch", "-ex=run", "--args", threads, "odd") as gdb:
        while gdb.stdout.readline() != "ready\n":
            assert gdb.poll() is None
        (pid,) = [pid for pid in family(gdb.pid)[1:] if state(pid) != "Z"]
        for verb in ["stacks"], ["debug", "--attach"]:
            refusal = tarry(*verb, pid, status=1).stderr
            assert f"already traced by process {gdb.pid} (gdb)" in refusal


@pytest.mark.skipif(os.getuid() != 0, reason="needs a second user")
@pytest.mark.unsanitized
def test_a_refusal_names_the_owner(threads):
    with tempfile.TemporaryDirectory() as shared, ready_job(threads, "odd") as process:
        os.chmod(shared, 0o755)
        copy = shutil.copy(TARRY.parents[1] / "lib/tarry/tarry-analysis", shared)
        refusal = run(copy, "stacks", process.pid, user=65534, cwd=shared, status=1).stderr
    assert "its owner is user 0, and you are user 65534" in refusal


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        ([], 2, "name a process"),
        (["99999999"], 1, "there is no process 99999999"),
        (["nothing"], 1, "cannot read nothing"),
        ([__file__], 1, "is not a core file"),
        (["/bin/sh"], 1, "is a program"),
        (["."], 1, "is not a tarry experiment"),
        (["--format", "folded", "."], 2, "no weights"),
    ],
)
def test_bad_input_is_named(arguments, status, words):
    assert words in tarry("stacks", *arguments, status=status).stderr


def test_a_run_that_is_never_asked_leaves_no_requests(build):
    measure("sleep", "0.3")
    assert not pathlib.Path("experiment/requests").exists()
