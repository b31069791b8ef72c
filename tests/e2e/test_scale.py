"""Simulated jobs of many ranks, and analysis by several processes."""

import os
import pathlib
import signal
import subprocess
import time

import pytest

from harness import LAUNCHERS, ROOT, TARRY, Result, measure, mpirun, run, tarry

SOURCES = ROOT / "src"


@pytest.fixture
def simulate(build):
    """Writes an experiment, and returns what its analysis must find."""
    sources = [SOURCES / "format" / name for name in ("file_writer.c", "experiment.c", "release.c")]
    sources += sorted((SOURCES / "base").glob("*.c"))
    flags = ["-O1", "-g0", "-no-pie", "-Wl,--build-id=none", f"-I{SOURCES}", '-DTARRY_VERSION="0"']
    simulator = build(ROOT / "bench" / "simulated_job.c", *flags, *sources)

    def write(*sizes):
        lines = run(simulator, "experiment", *sizes).stdout.splitlines()
        return {name: float(value) for name, value in map(str.split, lines)}

    return write


def stored(directory):
    assert os.listdir(directory) == ["result"]
    return pathlib.Path(directory, "result").read_bytes()


def assert_same_under(launchers, source):
    alone = tarry("analyze", source, "-o", "alone", "--check")
    for number, launcher in enumerate(launchers):
        shared = run(*launcher, TARRY, "analyze", source, "-o", f"shared{number}", "--check")
        assert stored(f"shared{number}") == stored("alone"), launcher
        assert messages(shared.stderr) == messages(alone.stderr)
    return messages(alone.stderr)


def messages(text):
    """Without progress, and without what a launcher says."""
    return [line for line in text.splitlines() if line.startswith("tarry:") and line[-1] != "%"]


def start(rank, size, *arguments, before=""):
    """One process of a launch whose launcher never ends the others."""
    place = {"SLURM_PROCID": rank, "SLURM_STEP_NUM_TASKS": size, "SLURM_STEP_ID": os.getpid()}
    return subprocess.Popen(
        ["sh", "-c", f'{before} exec "$0" analyze "$@"', TARRY, *arguments],
        env={**os.environ, "TARRY_PATIENCE": "3", **{key: str(place[key]) for key in place}},
        stderr=subprocess.PIPE,
        text=True,
    )


def assert_all_fail(processes, words):
    said = messages("".join(process.communicate(timeout=60)[1] for process in processes))
    assert [process.returncode for process in processes] == [1] * len(processes)
    assert len(said) == 1 and words in said[0], said
    assert not os.path.exists("out")


@pytest.mark.parametrize("ranks, steps", [(3, 3000), (2000, 40)])
def test_the_planted_delay_is_found(simulate, ranks, steps):
    known = simulate(ranks, steps)
    run("sh", "-c", 'ulimit -n 24 && exec "$0" analyze --check --jobs 4', TARRY)
    result = Result()
    assert not result.warnings
    for metric in "mpi_latesender", "mpi_wait_nxn":
        assert result.total(metric) == pytest.approx(known[metric], rel=1e-6)
    costs = {cell.metric for cell in result.cells if cell.metric.startswith("delay_")}
    blamed = sum(result.total(cost, leaf="refine", rank=known["culprit"]) for cost in costs)
    assert blamed == pytest.approx(known["mpi_latesender"] + known["mpi_wait_nxn"], rel=0.02)
    assert result.total("critical_path", leaf="refine") == pytest.approx(known["refine"], rel=0.1)


@pytest.mark.parametrize("mpi", LAUNCHERS)
def test_any_number_of_processes_gives_the_same_bytes(simulate, mpi):
    simulate(5, 9000)
    assert_same_under([mpirun(size, mpi) for size in (1, 2, 3, 7)], "experiment")


def test_many_ranks_give_the_same_bytes_however_the_waits_are_shared(simulate):
    """So many that spools get the smallest pages, and with several batches of waits."""
    simulate(1500, 24)
    assert_same_under([mpirun(3, "mpich")], "experiment")
    for jobs in 1, 3, 20:
        tarry("analyze", "experiment", "-o", f"jobs{jobs}", "--jobs", jobs)
        assert stored(f"jobs{jobs}") == stored("alone")


def test_a_launch_larger_than_a_crew(simulate):
    simulate(70, 10)
    assert_same_under([mpirun(67, "mpich")], "experiment")


def test_clocks_are_corrected_alike_and_warned_of_once(simulate):
    simulate(130, 200, 700)
    (warning,) = assert_same_under([mpirun(3), mpirun(4, "mpich")], "experiment")
    assert "Times were corrected" in warning


def test_a_real_job_with_threads_and_its_export(build):
    program = build("threads/hybrid.c", "-fopenmp", cc="mpicc.openmpi")
    measure(program, launcher=mpirun(2), env={"OMP_NUM_THREADS": "2"})
    assert_same_under([mpirun(2), mpirun(5, "mpich")], "experiment")
    tarry("export", "experiment", "--to", "otf2", "-o", "trace")
    os.mkdir("again")
    os.chdir("again")
    assert_same_under([mpirun(2, "mpich"), mpirun(3)], "../trace/traces.otf2")


def test_an_otf2_trace_that_lacks_a_rank(build):
    writer = build(ROOT / "bench" / "halo_trace.c", f"-I{SOURCES}", "-lopen-trace-format2")
    run(writer, "trace", 6, 3000)
    os.remove("trace/traces/4.evt")
    launchers = [mpirun(2), mpirun(4, "mpich"), mpirun(9)]
    assert assert_same_under(launchers, "trace/traces.otf2")


def test_the_result_can_stay_in_the_experiment(simulate):
    simulate(4, 100)
    tarry("analyze")
    files, alone = sorted(os.listdir("experiment")), pathlib.Path("experiment/result").read_bytes()
    os.remove("experiment/result")
    run(*mpirun(3), TARRY, "analyze")
    assert sorted(os.listdir("experiment")) == files
    assert pathlib.Path("experiment/result").read_bytes() == alone


def test_a_job_that_still_runs_is_read_by_one_process(simulate):
    simulate(4, 100)
    os.remove("experiment/finished")
    os.utime("experiment/node0.data", (time.time() + 600,) * 2)
    assert_same_under([mpirun(3, "mpich")], "experiment")


def test_alone_leaves_each_process_to_itself(simulate):
    simulate(4, 10)
    assert start(1, 2, "experiment", "-o", "out", "--alone").communicate()[1] == ""
    assert stored("out")


@pytest.mark.parametrize("unlucky", [0, 2])
def test_all_fail_if_one_cannot_write(simulate, unlucky):
    simulate(6, 100)
    limits = {unlucky: "ulimit -f 4;"}
    processes = [start(r, 3, "experiment", "-o", "out", before=limits.get(r, "")) for r in range(3)]
    assert_all_fail(processes, "cannot write to out: File too large")


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["nothing", "-o", "out"], "nothing"),
        (["experiment", "-o", "no/such/place"], "cannot create"),
        (["experiment", "-o", "experiment"], "exists already"),
    ],
)
def test_what_all_meet_is_said_once(simulate, arguments, words):
    simulate(4, 10)
    assert_all_fail([start(rank, 3, *arguments) for rank in range(3)], words)


def test_processes_with_different_options_are_refused(simulate):
    simulate(4, 10)
    options = [[], ["--classic"]]
    assert_all_fail([start(r, 2, "-o", "out", *options[r]) for r in range(2)], "their options")


def test_a_process_that_never_comes_is_not_waited_for(simulate):
    simulate(4, 10)
    assert_all_fail([start(rank, 3, "-o", "out") for rank in range(2)], "has not come")


@pytest.mark.parametrize(
    "victim, how, words",
    [(0, signal.SIGKILL, "has died"), (1, signal.SIGKILL, "has died"), (1, signal.SIGTERM, "")],
)
def test_all_fail_if_one_dies(simulate, victim, how, words):
    simulate(4, 10)
    doomed = start(victim, 3, "-o", "out")
    while not list(pathlib.Path().glob(f"out/.*/here-{victim}")):
        time.sleep(0.01)
    doomed.send_signal(how)
    said = doomed.communicate()[1]
    assert doomed.returncode == -how
    if how == signal.SIGTERM:
        assert "Terminated" in said and not os.path.exists("out")
    else:
        assert_all_fail([start(r, 3, "-o", "out") for r in range(3) if r != victim], words)


def test_what_a_killed_launch_has_left_is_cleared_up(simulate):
    simulate(4, 10)
    os.makedirs("out/.tarry-work-1")
    os.utime("out/.tarry-work-1", (1e9, 1e9))
    run(*mpirun(2), TARRY, "analyze", "-o", "out")
    assert stored("out")


def test_clearing_up_follows_no_link(simulate):
    simulate(4, 10)
    os.mkdir("precious")
    pathlib.Path("precious/file").touch()
    os.utime("precious", (1e9, 1e9))
    os.symlink("../precious", "experiment/.tarry-work-1")
    run(*mpirun(2, "mpich"), TARRY, "analyze")
    assert os.listdir("precious") == ["file"]
