"""OpenMP and POSIX threads: call paths, planted waits and their causes, and bounded data."""

import os
import pathlib

import pytest

from harness import PROGRAMS, Result, measure, mpirun, run, tarry

NO_TAIL_CALLS = "-fno-optimize-sibling-calls"
# Sleeping workers leave a busy machine's cores to the others.
QUIET = {"OMP_WAIT_POLICY": "passive"}
RUNTIMES = ["libgomp", "libomp", "gcc on libomp"]

OPENMP_WAITS = {
    "barrier": "omp_ebarrier_wait",
    "closing_barrier": "omp_ibarrier_wait",
    "loop_barrier": "omp_ibarrier_wait",
    "nested": "omp_ebarrier_wait",
    "critical": "omp_lock_contention_critical",
    "ordered": "omp_ordered_wait",
    "ordered_chunks": "omp_ordered_wait",
    "doacross": "omp_ordered_wait",
    "old_interface": "omp_ibarrier_wait",
    "lock": "omp_lock_contention_api",
    "nest_lock": "omp_lock_contention_api",
    "taskwait": "omp_taskwait_wait",
    "taskgroup": "omp_taskwait_wait",
    "dependence": "omp_taskwait_wait",
}
POSIX_WAITS = {
    "mutex": "pthread_lock_contention_mutex_lock",
    "timed_mutex": "pthread_lock_contention_mutex_lock",
    "c11_mutex": "pthread_lock_contention_mutex_lock",
    "rwlock": "pthread_lock_contention_mutex_lock",
    "spin_lock": "pthread_lock_contention_mutex_lock",
    "condition": "pthread_lock_contention_conditional",
    "timed_condition": "pthread_lock_contention_conditional",
    "semaphore": "pthread_semaphore_wait",
    "barrier": "pthread_barrier_wait",
    "join": "pthread_join_wait",
}


def library(name, cc="gcc"):
    return pathlib.Path(run(cc, f"-print-file-name={name}").stdout.strip()).resolve()


def libomp():
    return library("libomp.so.5", "clang")


def frame(construct, source, mark):
    """The frame of the directive whose line has the comment "line of the MARK"."""
    lines = (PROGRAMS / "threads" / source).read_text().splitlines()
    number = next(n for n, line in enumerate(lines, 1) if f"line of the {mark}" in line)
    return f"omp {construct} at {source}:{number}"


@pytest.fixture
def openmp(build):
    def play(runtime, scene, env=QUIET, **options):
        cc = "clang" if runtime == "libomp" else "gcc"
        program = build("threads/openmp.c", "-fopenmp", NO_TAIL_CALLS, cc=cc)
        if runtime == "gcc on libomp":
            os.symlink(libomp(), "libgomp.so.1")
            env = {**env, "LD_LIBRARY_PATH": os.getcwd()}
        return measure(program, scene, env=env, **options)

    return play


@pytest.fixture
def posix(build):
    return lambda scene: measure(build("threads/posix.c", NO_TAIL_CALLS), scene)


def delay(result, under=()):
    metrics = {cell.metric for cell in result.cells if cell.metric.startswith("delay_")}
    return sum(result.total(metric, under) for metric in metrics if "idle" not in metric)


def size_of_data():
    return sum(file.stat().st_size for file in pathlib.Path("experiment").glob("*.data"))


def check_wait(done, metric, **where):
    """Compares with the program's own clock, which brackets the wait."""
    tarry("analyze", "experiment", "--check")
    least, most = map(float, done.stdout.split())
    result = Result()
    waited = result.total(metric, **where)
    # A thread without a core keeps others waiting that the program does not time.
    starved = result.total("runnable_time")

    assert least > 0.1 - starved
    assert 0.95 * least <= waited <= 1.05 * most + starved
    return result, waited, starved


def check_planted(done, metric):
    result, waited, starved = check_wait(done, metric)
    assert delay(result, "culprit") > 0.9 * waited - starved


@pytest.mark.parametrize("runtime", RUNTIMES[:2])
@pytest.mark.parametrize("scene", OPENMP_WAITS)
def test_a_wait_in_openmp_is_measured_and_charged_to_its_cause(openmp, runtime, scene):
    check_planted(openmp(runtime, scene), OPENMP_WAITS[scene])


@pytest.mark.parametrize("scene", ["closing_barrier", "critical", "taskwait"])
def test_so_it_is_with_gcc_on_llvms_runtime(openmp, scene):
    check_planted(openmp("gcc on libomp", scene), OPENMP_WAITS[scene])


def test_a_newer_gcc_tells_the_kinds_of_barrier_apart(openmp, build):
    newer = build("threads/newer_libgomp.c", "-fopenmp", "-shared", "-fPIC", NO_TAIL_CALLS)
    done = openmp("libgomp", "barriers_of_kinds", env={**QUIET, "LD_PRELOAD": str(newer)})
    check_planted(done, "omp_ibarrier_wait")
    assert Result().total("visits", leaf="omp barrier") == 10


@pytest.mark.parametrize("scene", POSIX_WAITS)
def test_a_wait_in_libc_is_measured_and_charged_to_its_cause(posix, scene):
    check_planted(posix(scene), POSIX_WAITS[scene])


@pytest.mark.parametrize("runtime", RUNTIMES[:2])
def test_spinning_is_waiting_and_a_task_in_a_barrier_is_not(openmp, runtime):
    done = openmp(runtime, "tasks_in_barrier", env={"OMP_WAIT_POLICY": "active"})
    result, _, _ = check_wait(done, "omp_ebarrier_wait", thread=0)
    assert result.total("time", "burn", thread=0) > 0.045
    assert result.total("time", ["omp barrier", "burn"]) == 0


@pytest.mark.parametrize("runtime", RUNTIMES[:2])
def test_serial_code_is_charged_with_the_idle_workers(openmp, runtime):
    least, _ = map(float, openmp(runtime, "serial_code").stdout.split())
    result = Result()
    starved = result.total("runnable_time")

    for metric in "omp_idle_threads", "delay_ompidle":
        assert result.total(metric, "culprit") == pytest.approx(least, abs=0.05 * least + starved)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_nested_workers_hang_under_the_path_that_opened_their_region(openmp, runtime):
    openmp(runtime, "nested")
    outer, inner = (frame("parallel", "openmp.c", f"{each} region") for each in ("outer", "inner"))
    path = ["main", "nested", outer, "nested", inner, "nested", "culprit", "burn"]
    cells = [c for c in Result().cells if c.metric == "cpu_time" and "culprit" in c.path]

    assert sum(cell.value for cell in cells) > 0.07
    assert all(cell.path[: len(path)] == path and cell.thread == 2 for cell in cells)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_teams_of_changing_sizes_are_all_counted(openmp, runtime):
    openmp(runtime, "changing_teams")
    result, region = Result(), frame("parallel", "openmp.c", "changing region")

    assert result.total("visits", ["main", "changing_teams"], leaf=region) == 12
    assert result.total("cpu_time", ["main", region, "burn"]) > 0.04


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_each_team_of_a_league_hangs_under_its_directive(openmp, runtime):
    members = openmp(runtime, "league", env={**QUIET, "KMP_TEAMS_THREAD_LIMIT": "4"}).stdout
    tarry("analyze", "experiment", "--check")
    result, league = Result(), frame("teams", "openmp.c", "league")
    region = frame("parallel", "openmp.c", "region in a team")

    assert result.total("visits", ["main", "league"], leaf=league) == 7
    assert result.total("visits", ["main", "league", league, "league"], leaf=region) == int(
        members.split()[0]
    )
    assert result.total("cpu_time", ["main", league, "league", "culprit"]) > 0.04
    assert result.warnings == ""


def test_the_runtime_s_own_team_waits_for_nobody(openmp):
    openmp("libomp", "deferred_target")
    result = Result()

    assert len({cell.thread for cell in result.cells}) > 1
    assert result.total("omp_ibarrier_wait") == 0
    assert not [c for c in result.cells if any("omp parallel" in name for name in c.path)]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_recursive_tasks_are_counted_exactly_in_a_small_tree(openmp, runtime):
    openmp(runtime, "recursion")
    result = Result()

    for which in "first", "second":
        task = frame("task", "openmp.c", f"{which} recursive task")
        assert result.total("visits", ["main", "recursion", "fibonacci"], leaf=task) == 75024
    for cell in result.cells:
        assert sum(name.startswith("omp task at") for name in cell.path) <= 1


@pytest.mark.parametrize("runtime", RUNTIMES[:2])
def test_the_time_of_summed_tasks_goes_to_the_code_inside_them(openmp, runtime):
    openmp(runtime, "brief_work", flags=["--rate", 1000])
    result = Result()
    assert result.total("time", "stir") > 0.7 * result.total("cpu_time", "stir") > 0


@pytest.mark.parametrize("runtime", RUNTIMES[:2])
def test_millions_of_tiny_tasks_and_locks_take_little_space(openmp, runtime):
    openmp(runtime, "tiny_things")
    result = Result()

    assert result.total("visits", leaf=frame("task", "openmp.c", "tiny task")) == 1_000_000
    assert result.total("visits", leaf="omp critical") == 1_000_000
    assert size_of_data() < 3_000_000


@pytest.mark.parametrize("runtime", RUNTIMES[:2])
def test_a_failed_test_of_a_lock_is_no_wait(openmp, runtime):
    openmp(runtime, "failed_test")
    assert Result().total("time", "culprit", thread=1) > 0.025


@pytest.mark.parametrize("runtime", RUNTIMES[:2])
def test_a_child_forked_inside_a_task_is_measured(openmp, runtime):
    openmp(runtime, "forks_inside")
    # Either thread may take the task, and the child of a worker has no main below it.
    assert Result().total("cpu_time", ["forks_inside", "culprit"]) > 0.02


@pytest.mark.parametrize("runtime", RUNTIMES[:2])
def test_past_the_trace_budget_times_and_counts_stay_whole(openmp, runtime):
    done = openmp(runtime, "outlasts_the_budget", flags=["--trace-budget", 1])
    result = Result()
    least, most = map(float, done.stdout.split())
    starved = result.total("runnable_time")

    assert "budget" in result.warnings
    assert result.total("visits", leaf="omp barrier") == 300_000 + 10
    assert 0.95 * least < result.total("time", "barrier", "omp barrier", thread=0) < 1.05 * most
    assert result.total("time", ["main", "barrier", "culprit"], thread=1) > 0.13 - starved
    assert result.total("time", "<idle OpenMP thread>") > 0.09


def test_an_uncontended_mutex_writes_nothing(posix):
    posix("uncontended")
    assert size_of_data() < 10_000
    assert Result().total("visits", leaf="pthread_mutex_lock") == 0


def test_a_mutex_that_is_fought_over_takes_little_space(posix):
    posix("contended")
    assert size_of_data() < 8_000_000
    tarry("analyze", "experiment", "--check")


def test_a_cancelled_wait_ends_before_the_cleanup(posix):
    posix("cancelled")
    result = Result()
    assert result.total("time", ["sleeps_for_good", "pthread_cond_wait"]) > 0.09
    assert result.total("cpu_time", ["cleans_up", "culprit"]) > 0.02


def test_detached_threads_and_those_asleep_at_exit_are_recorded(posix):
    posix("alive_at_exit")
    result = Result()
    assert result.total("time", ["sleeps_for_good", "pthread_cond_wait"]) > 0.09
    assert result.total("cpu_time", ["returns", "culprit"]) > 0.02
    assert result.total("pthread_time", "pthread_cond_wait") == 0
    assert "1 sleeping thread left out" in " ".join(tarry("report", "experiment").stdout.split())


def test_errors_and_timeouts_reach_the_program_and_blame_nobody(posix):
    posix("failures")
    result = Result()
    assert result.total("time", "failures", "pthread_cond_timedwait") > 0
    assert result.total("pthread_time", "pthread_cond_timedwait") == 0
    assert delay(result, "culprit") == 0


def test_a_robust_mutex_past_recovery_keeps_failing(posix):
    assert posix("past_recovery").stderr == ""


@pytest.mark.parametrize("cc", ["g++", "clang++"])
def test_cpp_keeps_its_task_data_and_shows_its_waits(build, cc):
    done = measure(build("threads/clauses.cpp", "-fopenmp", NO_TAIL_CALLS, cc=cc), env=QUIET)
    result = Result()
    waits = {"future": "pthread_semaphore_wait", "condition": "pthread_lock_contention_conditional"}

    assert done.stdout == "307 297 4950 10 4\n10 3 42\n2\n"
    for name, metric in waits.items():
        assert result.total(metric, f"awaits_{name}") > 0.04 - result.total("runnable_time")


@pytest.mark.parametrize("cc", ["g++", "clang++"])
def test_a_body_is_named_after_its_own_instance_of_a_template(build, cc):
    measure(build("threads/templates.cpp", "-fopenmp", NO_TAIL_CALLS, cc=cc), env=QUIET)
    result, region = Result(), frame("parallel", "templates.cpp", "region")

    for name in "for_all<1>", "for_all<2>":
        assert result.total("visits", ["main", name, region, name], leaf="omp barrier") == 2


def test_a_function_that_opens_its_region_by_a_jump_stands_above_it(build):
    measure(build("threads/templates.cpp", "-fopenmp", "-O2", cc="g++"), env=QUIET)
    region = frame("parallel", "templates.cpp", "region")
    paths = {tuple(cell.path) for cell in Result().cells if cell.path[-1:] == [region]}

    assert paths == {("main", f"for_all<{n}>", region) for n in (1, 2)}


def test_fortran(build):
    measure(build("threads/solver.f90", "-fopenmp", "-fno-inline", cc="gfortran"), env=QUIET)
    result, region = Result(), frame("parallel", "solver.f90", "region")
    waited, starved = result.total("omp_lock_contention_api", region), result.total("runnable_time")

    assert waited > 0.19 - starved
    assert delay(result, ["main", region, "solver::culprit"]) > 0.9 * waited - starved


@pytest.mark.parametrize("compilers", [["gcc"], ["clang"], ["gcc", "clang"], ["clang", "gcc"]])
def test_each_plugin_keeps_the_runtime_that_it_was_bound_to(build, compilers):
    plugins = [build("threads/plugin.c", "-fopenmp", "-shared", "-fPIC", cc=cc) for cc in compilers]
    measure(build("threads/host.c"), *plugins, env=QUIET)
    result, region = Result(), frame("parallel", "plugin.c", "region")

    assert result.total("visits", ["main", "count_members"], leaf=region) == 4 * len(plugins)
    assert result.total("cpu_time", ["main", region, "burn"]) > 0.09 * len(plugins)


def test_an_unknown_runtime_is_sampled_and_named(build):
    runtime = build("threads/unknown_runtime.c", "-shared", "-fPIC", name="libunknown.so")
    code = build("threads/plugin.c", "-fopenmp", "-c", "-fPIC")
    run("gcc", "-shared", "-o", "plugin.so", code, runtime)
    measure(build("threads/host.c"), "./plugin.so")
    result = Result()

    assert "libunknown.so was sampled but not recorded" in result.warnings
    assert result.total("cpu_time", "burn") > 0.09


@pytest.mark.parametrize("variable", ["LD_PRELOAD", "OMP_TOOL_LIBRARIES"])
def test_another_tool_keeps_its_place(build, variable):
    tool = build("threads/other_tool.c", "-shared", "-fPIC")
    program = build("threads/openmp.c", "-fopenmp", NO_TAIL_CALLS, cc="clang")
    done = measure(program, "closing_barrier", env={**QUIET, variable: str(tool)})
    result = Result()

    assert "the other tool saw 5 regions" in done.stderr
    assert "another OpenMP tool" in result.warnings
    assert result.total("cpu_time", "culprit") > 0.12


def test_a_statically_linked_libgomp_gets_a_warning(build):
    measure(build("threads/openmp.c", "-fopenmp", library("libgomp.a")), "barrier", env=QUIET)
    assert "linked statically" in Result().warnings


def test_a_slow_thread_is_the_cause_of_a_wait_on_another_rank(build):
    program = build("threads/hybrid.c", "-fopenmp", NO_TAIL_CALLS, cc="mpicc.openmpi")
    measure(program, launcher=[*mpirun(2), "--bind-to", "none"], env=QUIET)
    tarry("analyze", "experiment", "--check")
    result = Result()
    waited, starved = result.total("mpi_barrier_wait", rank=0), result.total("runnable_time")
    caused = sum(
        result.total(metric, ["main", "solve", "culprit"], rank=1)
        for metric in ("delay_barrier", "delay_barrier_longterm")
    )

    assert waited > 0.28 - starved
    assert caused > 0.9 * waited - starved
    assert result.total("critical_path", "culprit", rank=1) > 0.27 - starved


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_an_mpi_library_keeps_its_threads_and_locks_to_itself(build, mpi):
    measure(build("analysis/planted.c", cc=f"mpicc.{mpi}"), "chain", 50, launcher=mpirun(2, mpi))
    # UCX joins a thread of its own in a destructor.
    metrics = {cell.metric for cell in Result().cells if cell.path[0] != "exit"}
    assert not {metric for metric in metrics if metric.startswith(("pthread_", "omp_"))}
