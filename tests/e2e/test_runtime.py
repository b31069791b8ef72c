"""The runtime leaves programs unharmed, and finds the CPU time that their own clocks show."""

import os
import time

import pytest

from harness import Result, measure, run

pytestmark = pytest.mark.unsanitized
KEEP_FRAMES = "-fno-optimize-sibling-calls"


def cpu(seconds, samples=4):
    """A figure may be off by a few samples, since they come at the kernel's ticks."""
    return pytest.approx(seconds, abs=samples * 0.01, rel=0.1)


@pytest.fixture
def play(build):
    def play_scene(source, scene, *flags, cc="gcc", **options):
        program = build(f"runtime/{source}.c", KEEP_FRAMES, *flags, "-ldl", cc=cc)
        measure(program, scene, **options)
        return Result()

    return play_scene


@pytest.mark.parametrize("cc", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O2", "-O3"])
def test_threads_are_numbered_in_order_and_get_their_own_time(play, cc, level):
    result = play("threads", "in_order", level, cc=cc)
    assert result.total("cpu_time", ["main", "in_order", "burn"], thread=0) == cpu(0.3)
    assert result.total("cpu_time", ["tenth"], thread=1) == cpu(0.1, samples=1)
    assert result.total("cpu_time", ["fifth"], thread=2) == cpu(0.2, samples=1)
    assert result.total("cpu_time") == pytest.approx(0.6, abs=0.02)


def test_older_loaders_give_the_same_stacks(play):
    result = play("threads", "in_order", env={"TARRY_TEST_OLD_LOADER": "1"})
    assert result.total("cpu_time", ["main", "in_order", "burn"]) == cpu(0.3)


@pytest.mark.parametrize("rate", [50, 1000, 10000])
def test_the_rate_is_given_or_explained(play, rate):
    result = play("threads", "in_order", flags=["--rate", rate])
    assert result.total("cpu_time") == pytest.approx(0.6, abs=0.02)
    if "needs perf events" not in result.warnings:
        assert result.total("samples") == pytest.approx(0.6 * rate, rel=0.25)


@pytest.mark.parametrize("rate", [250, 5000])
@pytest.mark.parametrize(
    "source, scene, path, seconds",
    [
        ("threads", "short_lived", ["brief"], 0.3),
        ("threads", "many_at_once", ["meet"], 0.3),
        ("threads", "small_stack", ["nearly_full", "burn"], 0.2),
        ("threads", "c11", ["c11_routine", "burn"], 0.2),
        ("threads", "cancelled", ["main", "after_cancelling", "burn"], 0.2),
        ("threads", "fibers", ["on_fiber", "burn"], 0.2),
        ("threads", "tight_limits", ["tenth", "burn"], 0.2),
        ("signals", "reset_all", ["main", "reset_all", "burn"], 0.3),
        ("signals", "block_all", ["main", "block_all", "burn"], 0.3),
        ("signals", "own_faults", ["main", "own_faults", "burn"], 0.3),
        ("signals", "signal_stacks", ["main", "signal_stacks", "burn"], 0.3),
        ("signals", "whole_sleeps", ["main", "whole_sleeps"], 0.3),
        ("processes", "every_way_to_start", ["main", "child", "burn"], 0.6),
        ("processes", "raw_fork", ["main", "raw_fork", "burn"], 0.3),
        ("processes", "bad_pointers", ["main", "bad_pointers", "burn"], 0.2),
    ],
)
def test_hard_programs_run_unharmed_and_are_measured(play, source, scene, path, seconds, rate):
    result = play(source, scene, flags=["--rate", rate])
    assert 0.6 * seconds < result.total("cpu_time", path) < 2 * seconds
    assert "lost" not in result.warnings and "damaged" not in result.warnings


@pytest.mark.parametrize("rate", [250, 5000])
@pytest.mark.parametrize("scene", ["strict_seccomp", "without_time_stamps", "deadly_filter"])
def test_a_program_that_confines_itself_lives_on(build, scene, rate):
    program = build("runtime/processes.c", KEEP_FRAMES, "-ldl")
    assert measure(program, scene, flags=["--rate", rate]).stdout == "alive\n"
    result = Result()
    assert result.total("cpu_time", ["main", scene, "burn"], thread=0) == cpu(0.1, samples=2)
    assert "restricted its own system calls" in result.warnings


def test_a_stack_past_the_limit_is_marked(play):
    result = play("threads", "too_deep")
    deepest = max(result.cells, key=lambda cell: len(cell.path))
    assert deepest.path[0].startswith("<unwind failed")
    assert result.total("cpu_time", ["recurse", "burn"]) == cpu(0.2)


def test_exit_may_race_with_samples(build):
    program = build("runtime/threads.c", KEEP_FRAMES, "-ldl")
    for i in range(10):
        measure(program, "exit_while_busy", flags=["--rate", 10000], output=f"run{i}", status=5)
    assert Result("run9").total("cpu_time", ["exit_while_busy"]) == cpu(0.02, samples=2)


def test_exec_continues_the_thread_also_after_a_failure(play):
    result = play("processes", "replaced")
    assert result.total("cpu_time", ["replaced", "burn"], thread=0) == cpu(0.2)
    assert result.total("cpu_time", ["child", "burn"], thread=0) == cpu(0.1)
    assert result.total("cpu_time") == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("old_loader", [{}, {"TARRY_TEST_OLD_LOADER": "1"}])
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_libraries_that_share_an_address_keep_their_names(play, build, old_loader, build_id):
    flags = ["-shared", "-fPIC", f"-Wl,--build-id={build_id}"]
    libraries = {
        name.upper(): str(build("runtime/plugin.c", *flags, f"-DENTRY={name}", size))
        for name, size in [("first", "-DFRAME_BYTES=64"), ("second", "-DFRAME_BYTES=900")]
    }
    result = play("processes", "reloads", env={**libraries, **old_loader})
    assert result.total("cpu_time", ["main", "first", "burn"]) == cpu(0.2, samples=8)
    assert result.total("cpu_time", ["main", "second", "burn"]) == cpu(0.4, samples=8)


def test_a_daemon_outlives_the_measurement(build):
    measure(build("runtime/processes.c", KEEP_FRAMES, "-ldl"), "daemonises")
    deadline = time.monotonic() + 30
    while not os.path.exists("daemon-finished") and time.monotonic() < deadline:
        time.sleep(0.1)
    assert os.path.exists("daemon-finished")


def test_old_symbol_versions_are_kept(build):
    assert measure(build("runtime/old_versions.c")).stdout == "woke\n"


def test_a_limit_on_address_space_is_left_to_the_program(play):
    assert play("threads", "many_in_little_space").total("cpu_time", ["meet"]) > 0


def test_a_sanitized_program_runs(play):
    result = play("threads", "in_order", "-fsanitize=address")
    assert result.total("cpu_time", ["main", "in_order", "burn"]) == cpu(0.3)


@pytest.mark.parametrize("preload", [{}, {"LD_PRELOAD": "libm.so.6"}])
@pytest.mark.parametrize("command", [["env"], ["sh", "-c", "env | sort"], ["env", "-i", "env"]])
def test_the_environment_is_the_program_s_own(command, preload):
    assert measure(*command, env=preload).stdout == run(*command, env=preload).stdout


def test_no_descriptor_and_no_signal_setting_shows():
    command = ["sh", "-c", "ls /proc/self/fd; trap '' USR1; env --list-signal-handling true 2>&1"]
    assert measure(*command).stdout == run(*command).stdout
