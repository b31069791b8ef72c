"""Instrumented functions: `tarry cc`, exact counts and times, throttling and traces."""

import os
import pathlib
import re
import signal

import pytest

from harness import PROGRAMS, TARRY, Result, measure, mpirun, run, tarry
from instrumented import SOURCES, by_name, by_path, instrument, own_clock


@pytest.fixture(scope="module", params=["gcc", "clang", "hooks"])
def functions(request, tmp_path_factory):
    output = tmp_path_factory.mktemp(request.param) / "functions"
    if request.param != "hooks":
        return instrument("functions.c", cc=request.param, output=output)
    source = SOURCES / "functions.c"
    run("gcc", "-O2", "-finstrument-functions", "-pthread", f"-I{PROGRAMS}", source, "-o", output)
    return output


def path_counts(count):
    below = {"": 1, ";once": count, ";once;leaf": count, ";twice": count, ";twice;leaf": 2 * count}
    return {"main": 1, **{f"main;paths{path}": visits for path, visits in below.items()}}


def test_tiny_functions_are_throttled_and_still_counted_by_path(functions):
    run(functions, "paths", 10)
    measure(functions, "paths", 1_000_000)
    result = Result()
    assert by_path(result=result) == path_counts(1_000_000)
    assert set(by_name("untimed_visits", result)) == {"once", "twice", "leaf"}
    assert re.search("throttled.*leaf", result.warnings)


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_a_build_that_asks_for_hooks_itself_is_counted_once(cc):
    measure(instrument("functions.c", "-finstrument-functions", cc=cc), "paths", 10)
    assert by_path() == path_counts(10)


def test_times_agree_with_the_programs_clock(functions):
    expected = own_clock(measure(functions, "times", 40))
    result = Result("experiment", "--check")
    for name, seconds in expected.items():
        assert seconds * 0.99 < result.total("time", under=name) < seconds * 1.1 + 0.02
    assert not by_name("untimed_visits", result)


def test_recursion_and_callbacks_are_counted_in_a_small_tree(functions):
    comparisons = int(measure(functions, "recursion", 20_000).stdout)
    visits = by_name()
    assert (visits["tree"], visits["chain"], visits["compare"]) == (2**19 - 1, 5001, comparisons)
    assert os.path.getsize("experiment/0.data") < 300_000


def test_longjmp_leaves_the_tree_right(functions):
    measure(functions, "jumps", 200_000)
    below = "passed", "passed;jumper", "once", "once;leaf"
    assert by_path() == {"main": 1, "main;jumps": 1, **{f"main;jumps;{p}": 200_000 for p in below}}


@pytest.mark.parametrize(
    "scene, runs, status",
    [("threads", 3, 0), ("forks", 3, 0), ("killed", 1, -signal.SIGKILL)],
)
def test_counts_are_whole_however_a_thread_ends(functions, scene, runs, status):
    measure(functions, scene, 100_000, status=status)
    visits = by_name()
    assert (visits["paths"], visits["leaf"]) == (runs, runs * 300_000)


def test_functions_may_end_on_another_thread(functions):
    measure(functions, "fibers", 20)
    result = Result("experiment", "--check")
    assert result.total("visits", ["fiber_body", "once"], "leaf") == 40
    assert result.total("visits", ["resume", "twice"], "leaf") == 80
    assert by_name(result=result)["leaf"] == 120


def test_signal_handlers_that_interrupt_the_hooks_are_counted(functions):
    handled = int(measure(functions, "signals", 300, flags=["--no-throttle"]).stdout)
    visits = by_name(result=Result("experiment", "--check"))
    assert (visits["handler"], visits["leaf"]) == (handled, 2 * visits["twice"])


def test_a_trace_has_every_visit_in_few_bytes(functions):
    measure(functions, "paths", 30_000, flags=["--trace", "--no-throttle"])
    result = Result("experiment", "--check")
    assert by_path(result=result) == path_counts(30_000)
    assert not by_name("untimed_visits", result)
    assert 150_000 < os.path.getsize("experiment/0.data") < 5 * 150_000
    tarry("export", "experiment", "--to", "otf2", "-o", "otf2")
    events = run("otf2-print", "otf2/traces.otf2").stdout
    assert len(re.findall(r'ENTER .*"twice"', events)) == 30_000
    assert by_path(result=Result("otf2/traces.otf2")) == path_counts(30_000)


def test_counts_stay_whole_past_the_trace_budget():
    flags = ["--trace", "--no-throttle", "--trace-budget", 1]
    measure(instrument("functions.c"), "paths", 1_000_000, flags=flags)
    assert by_path(result=Result("experiment", "--check")) == path_counts(1_000_000)
    assert os.path.getsize("experiment/0.data") < 6_000_000


@pytest.mark.parametrize("cc, level", [("g++", "-O0"), ("g++", "-O3"), ("clang++", "-O2")])
def test_exceptions_leave_the_tree_right(cc, level):
    measure(instrument("throwing.cpp", level, "-flto" if cc == "g++" else "-g", cc=cc))
    result = Result()
    assert by_path(result=result) == {
        "main": 1,
        "main;solver::passed": 7,
        "main;solver::passed;scoped": 7,
        "main;solver::passed;scoped;solver::thrower": 7,
        "main;solver::after": 14,
        "main;solver::after;by macro": 7,
    }
    assert "Region" not in result.warnings


@pytest.mark.parametrize("cc", ["g++", "clang++"])
def test_throttled_functions_keep_their_paths_and_heed_a_pause(cc):
    measure(instrument("throttled.cpp", cc=cc))
    result = Result("experiment", "--check")
    assert {"measure", "square::area", "circle::area"} <= set(by_name("untimed_visits", result))
    visits = by_path(result=result)
    assert {path: visits[path] for path in visits if not re.search("std::|pthread", path)} == {
        "main": 1,
        "main;leaf": 2_000,
        "main;measure": 400_000,
        "main;measure;square::area": 200_000,
        "main;measure;square::area;leaf": 200_000,
        "main;measure;circle::area": 200_000,
        "main;measure;circle::area;leaf": 198_000,
    }


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_openmp_teams_and_tasks(cc):
    done = measure(instrument("teams.c", "-fopenmp", cc=cc), env={"OMP_WAIT_POLICY": "passive"})
    result = Result("experiment", "--check")
    for thread in 0, 1:
        assert result.total("visits", ["step", "solve", "inside"], "share", thread=thread) == 5
    assert result.total("visits", ["main", "step", "solve"], "leaf") == 5 * 100_050
    assert result.total("visits", ["step", "job", "in task"], "leaf") == 250
    assert all(path.count("main") == 1 for path in by_path(result=result) if "step" in path)
    seconds = own_clock(done)["inside"]
    assert seconds * 0.99 < result.total("time", under="inside") < seconds * 1.1 + 0.02
    assert "Region" not in result.warnings


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_recursive_tasks_keep_their_paths(cc):
    program = instrument("tasks.c", "-fopenmp", cc=cc)
    leaves = int(measure(program, 25, env={"OMP_WAIT_POLICY": "passive"}).stdout)
    result = Result("experiment", "--check")
    assert result.total("visits", ["main", "split"], "leaf") == leaves
    assert result.total("visits", "main", "split") == 2 * leaves - 1


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_a_library_that_binds_deeply_is_counted(build, cc):
    library = instrument("functions.c", "-shared", "-fPIC", cc=cc, output="library.so")
    measure(build("regions/deep_binding.c", "-ldl"), library, "paths", 10)
    assert by_name()["leaf"] == 30


def test_a_stripped_program_is_counted_and_said_to_lack_names():
    measure(instrument("functions.c", "-s"), "paths", 10)
    result = Result()
    assert result.total("visits") == sum(path_counts(10).values())
    assert re.search("no names.*stripped.*: program", result.warnings)


def test_a_program_with_hooks_of_its_own_is_said_to_hide_tarrys():
    pathlib.Path("own.c").write_text("void __cyg_profile_func_enter(void *f, void *c) {}\n")
    run("gcc", "-c", "own.c")
    measure(instrument("functions.c", "own.o"), "paths", 10)
    assert "program defines __cyg_profile_func_enter itself" in Result().warnings


def test_a_delay_is_blamed_on_its_function_without_samples():
    program = instrument("uneven.c", cc="mpicc.openmpi")
    measure(program, launcher=mpirun(2), flags=["--rate", 1])
    result = Result("experiment", "--check")
    assert result.total("time", under="extra", rank=0) > 20 * 300e-6
    assert result.total("delay_n2n", under="extra", rank=0) > 1e-3
    assert result.total("visits", leaf="MPI_Allreduce") == 40


def test_as_a_compiler_launcher_of_cmake():
    pathlib.Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(sample C)\n"
        f"add_executable(named {SOURCES}/named.c)\ninclude_directories({PROGRAMS})\n"
    )
    run("cmake", "-G", "Ninja", "-B", "build", f"-DCMAKE_C_COMPILER_LAUNCHER={TARRY};cc")
    run("cmake", "--build", "build")
    measure("build/named", "phases")
    assert by_path()["main;phases;solve;work"] == 3


def test_the_compilers_answers_and_failures_pass_through():
    assert tarry("cc", "gcc", "--version").stdout == run("gcc", "--version").stdout
    assert "absent.c" in tarry("cc", "gcc", "-c", "absent.c", status=1).stderr
    assert "no-such-compiler" in tarry("cc", "no-such-compiler", "a.c", status=127).stderr
