"""Wall time is explained: asleep by call path, or runnable without a core."""

import json
import os

import pytest

from harness import Result, measure, mpirun, run, tarry


@pytest.fixture
def program(build):
    return build("runtime/blocking.c", "-fno-optimize-sibling-calls")


def off_cpu(result, *path, **where):
    """On a busy machine a thread that wakes must wait for a core too."""
    return sum(result.total(metric, path, **where) for metric in ["blocked_time", "runnable_time"])


def test_each_kind_of_sleep_has_its_call_path(program):
    own_clock = dict(line.split() for line in measure(program, "sleeps").stdout.splitlines())
    result = Result()
    assert len(own_clock) == 5
    for function, text in own_clock.items():
        seconds = pytest.approx(float(text), rel=0.15, abs=0.02)
        assert off_cpu(result, "main", "sleeps", function) == seconds
        assert result.total("time", ["main", "sleeps", function]) == seconds
        assert result.total("blocked_time", ["main", "sleeps", function]) > 0.03
    assert result.total("cpu_time") == pytest.approx(0.1, abs=0.03)
    explained = result.total("cpu_time", thread=0) + off_cpu(result, thread=0)
    assert explained == pytest.approx(result.total("time", thread=0), rel=0.05)


def test_bytes_of_io_are_exact(program):
    measure(program, "files")
    result = Result()
    assert result.total("bytes_written", ["main", "files"]) == 5_000_000
    assert result.total("bytes_read", ["main", "files"]) == 5_000_123
    assert result.total("bytes_read", ["main", "files"], leaf="fread") == 5_000_000


def test_so_they_are_in_a_fortified_program(build):
    program = build("runtime/blocking.c", "-D_FORTIFY_SOURCE=2", "-w")
    assert "__fread_chk" in run("nm", program).stdout
    measure(program, "fortified")
    result = Result()
    assert (result.total("bytes_written"), result.total("bytes_read")) == (1000, 550)


def test_the_wait_for_a_shell_has_its_call_path(build):
    measure(build("runtime/processes.c", "-fno-optimize-sibling-calls", "-ldl"), "awaits_shell")
    assert off_cpu(Result(), "main", "awaits_shell", "system", thread=0) > 0.19


@pytest.mark.parametrize("naps", [0, 1])
def test_the_wait_for_a_child_counts_once_in_the_summary(program, naps):
    script = f"{program} jumps_out_of_a_sleep; sleep {naps}; true"
    measure("sh", "-c", f"sh -c '{script}'; true")
    summary = json.loads(tarry("report", "--format", "json").stdout)
    wall = Result().total("time", thread=0)
    assert summary["time"]["computing"] + summary["time"]["off_cpu"] == pytest.approx(wall, rel=0.2)
    assert "in child processes" in tarry("report").stdout.splitlines()[0]


def test_a_thread_that_never_wakes_is_blocked_where_it_sleeps(program):
    measure(program, "never_wakes")
    result = Result()
    assert result.total("blocked_time", ["idles", "pause"]) == pytest.approx(0.4, rel=0.25)


@pytest.mark.parametrize("scene", ["sleeps_then_works", "works_then_never_wakes"])
def test_a_sample_inside_a_call_leaves_it_its_sleep(program, scene):
    measure(program, scene)
    result = Result()
    assert off_cpu(result, "reads_from", "fread") > 0.29
    assert result.total("cpu_time", ["reads_from", "fread"]) > 0


def test_a_call_that_a_jump_has_left_keeps_its_sleep_and_takes_no_later_one(program):
    later = float(measure(program, "jumps_out_of_a_sleep").stdout.split()[1])
    result = Result()
    assert off_cpu(result, "pause") > 0.19
    assert off_cpu(result, "waits_on_futex") == pytest.approx(later, abs=0.02)


@pytest.mark.parametrize("scene", ["long_unseen_sleeps", "short_unseen_sleeps"])
def test_a_sleep_that_no_hook_sees_is_no_wait_for_a_core(program, scene):
    asleep = float(measure(program, scene).stdout)
    assert off_cpu(Result(), "<blocked>") > 0.8 * asleep


def test_waits_for_a_core_after_naps_are_not_taken_from_a_long_sleep(program):
    measure(program, "wakes_to_no_core")
    result = Result()
    after_naps = result.total("runnable_time", ["dozes"])
    assert result.total("blocked_time", ["sleeps_long"]) > 0.45 - after_naps / 10


def test_a_core_that_is_yielded_in_short_calls_is_not_missed_in_the_code_between(build):
    program = build("mpi/crowded.c", cc="mpicc.openmpi")
    lines = measure(program, launcher=mpirun(2)).stdout.splitlines()
    result = Result()
    assert len(lines) == 2
    for rank, seconds in map(str.split, lines):
        explained = sum(
            result.total(m, "work", rank=int(rank)) for m in ("cpu_time", "runnable_time")
        )
        assert explained < float(seconds) + 0.2


def test_threads_on_one_core_are_runnable_and_not_blocked(program):
    measure(program, "shares_a_core")
    result = Result()
    assert result.total("runnable_time", ["competes"]) > 0.7
    assert result.total("blocked_time", ["competes"]) < 0.05


def test_a_crowded_team_loses_its_cores_where_the_timeline_says(build):
    program = build("threads/crowded_team.c", "-fopenmp")
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    done = measure(program, launcher=["taskset", "-c", cores], env={"OMP_WAIT_POLICY": "passive"})
    result = Result()
    on_cpu = result.total("time", "work") - off_cpu(result, "work")
    assert on_cpu == pytest.approx(float(done.stdout), rel=0.25)
    assert result.share("time", "<blocked>") < 0.08


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_a_workers_sleep_is_shared_by_the_barrier_and_its_idleness(build, cc):
    program = build("threads/early_worker.c", "-fopenmp", cc=cc)
    measure(program, env={"OMP_WAIT_POLICY": "passive"})
    result = Result()
    for place in "omp implicit barrier", "<idle OpenMP thread>":
        time = result.total("time", place, thread=1)
        off = sum(result.total(id, place, thread=1) for id in ("blocked_time", "runnable_time"))
        assert time > 0.05 and off == pytest.approx(time, rel=0.1)


@pytest.mark.parametrize("rate", [250, 5000])
def test_time_in_the_kernel_hangs_under_the_call_that_went_there(program, rate):
    measure(program, "half_in_the_kernel", flags=["--rate", rate])
    result = Result()
    assert result.share("cpu_time", ["main", "in_the_kernel"]) == pytest.approx(0.5, abs=0.15)
    if "To see its functions" not in result.warnings and "kptr_restrict" not in result.warnings:
        assert result.share("cpu_time", ["main", "in_the_kernel", "vfs_read"]) > 0.15
