"""Static programs, and threads that bypass pthread_create, are sampled from outside."""

import re
import shutil

import pytest

from harness import TARRY, Result, measure, run, tarry

pytestmark = pytest.mark.unsanitized

WORK = 0.4  # CPU seconds in each kind of thread


@pytest.fixture
def static(build):
    return build("outside/threads.c", "-static")


@pytest.fixture
def dynamic(build):
    return build("outside/threads.c")


def sampled():
    result = Result()
    if "need perf events" in result.warnings:
        pytest.skip("this machine refuses perf events")
    return result


def about(seconds):
    return pytest.approx(seconds, rel=0.15)


def most_of(seconds):
    """The collector looks only now and then, and on a busy machine it may be late."""
    return pytest.approx(0.7 * seconds, abs=0.4 * seconds)


@pytest.mark.parametrize("flags", [["-static"], ["-static-pie", "-fno-omit-frame-pointer"]])
def test_a_static_program_has_whole_stacks(build, flags):
    program = shutil.copy(build("outside/threads.c", *flags), "./threads")
    done = tarry("run", "-o", "experiment", program, "main", "pthread")
    assert "only sampled from outside" in done.stderr.splitlines()[0]
    shutil.copy("/bin/true", program)  # the experiment has kept its own copy

    result = sampled()
    assert result.total("cpu_time", ["main", "in_main", "spin"], thread=0) == most_of(WORK)
    assert result.total("cpu_time", ["in_pthread", "spin"], thread=1) == most_of(WORK)
    assert result.total("cpu_time") == about(2 * WORK)
    assert not [cell for cell in result.cells if cell.path[0].startswith("<unwind failed")]


def test_sleep_is_not_charged_to_code_nor_cut_short(static):
    measure(static, "sleep", "main")
    result = Result()
    assert result.total("blocked_time", leaf="<blocked>") == most_of(0.5)
    assert result.total("cpu_time") == about(WORK)


def test_threads_too_short_to_find_are_still_counted(static):
    measure(static, "short", "sleep")
    assert Result().total("cpu_time") == pytest.approx(1.2 * WORK, rel=0.3)


def test_a_stack_larger_than_the_copy_is_marked(static):
    measure(static, "large")
    path = ["<unwind failed: stack too large to copy>", "under_large_frame", "spin"]
    assert sampled().total("cpu_time", path) == most_of(WORK)


def test_a_killed_static_program_keeps_its_samples(static):
    measure(static, "main", "die", status=-9)
    assert sampled().total("cpu_time", "in_main") == most_of(WORK)


def test_a_static_program_under_a_script_is_sampled_and_mentioned(static):
    measure("sh", "-c", f"{static} main; true")
    result = sampled()
    assert "threads is only sampled from outside" in result.warnings
    assert result.total("cpu_time", "in_main", thread=1) == most_of(WORK)


@pytest.mark.parametrize("first", ["static", "dynamic"])
def test_time_before_an_exec_counts_once(request, build, first):
    second = build("outside/threads.c", "-static", "-Din_main=in_second")
    measure(request.getfixturevalue(first), "main", "exec", second, "main")
    result = sampled()
    assert result.total("cpu_time", "in_main", thread=0) == most_of(WORK)
    assert result.total("cpu_time", "in_second", thread=0) == most_of(WORK)
    assert result.total("cpu_time") == about(2 * WORK)


@pytest.mark.parametrize("kind, routine", [("clone", "in_clone"), ("timer", "in_timer_thread")])
def test_a_thread_that_bypasses_pthread_create(dynamic, kind, routine):
    measure(dynamic, kind, "pthread")
    result = sampled()
    assert result.total("cpu_time", [routine, "spin"]) == most_of(WORK)
    assert result.total("cpu_time", "in_pthread") == about(WORK)
    assert result.total("cpu_time") == about(2 * WORK)


def test_the_child_of_a_raw_clone(dynamic):
    measure(dynamic, "child")
    result = sampled()
    assert result.total("cpu_time", ["main", "in_raw_child", "spin"], thread=1) == most_of(WORK)
    assert result.total("cpu_time") == about(WORK)


def test_processes_too_short_to_find_are_still_counted(static):
    script = f"for i in $(seq 200); do {static} moment; done; times"
    times = re.findall(r"(\d+)m([\d.]+)s", measure("bash", "-c", script).stdout)
    result = Result()
    assert result.total("cpu_time", leaf="<processes not sampled>") > 0.1
    assert result.total("cpu_time") == about(sum(float(seconds) for _, seconds in times))


def test_an_ordinary_program_is_left_to_the_runtime(dynamic):
    measure(dynamic, "short", "pthread")
    result = Result()
    assert not result.total("cpu_time", "<before sampling began>")
    assert len({cell.thread for cell in result.cells}) == 202


def test_without_perf_events_cpu_time_remains_and_the_cause_is_named(build, static):
    run(
        build("outside/without_perf.c"), TARRY, "run", "--quiet", "-o", "experiment", static, "main"
    )
    result = Result()
    assert result.total("cpu_time", leaf="<thread not sampled>") == about(WORK)
    assert "need perf events, and" in result.warnings
