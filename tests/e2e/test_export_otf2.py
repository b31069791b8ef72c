"""An OTF2 export is valid, and gives the same result when it is read back."""

import pathlib
import re

import pytest
from pytest import approx

from harness import ROOT, Result, measure, mpirun, run, tarry

# Those that OTF2's own records are enough for.
PLAIN_WAITS = ["mpi_latesender", "mpi_barrier_wait", "mpi_wait_nxn", "mpi_latebroadcast"]
PLAIN_WAITS += ["mpi_earlyreduce", "mpi_rma_wait_at_fence", "mpi_rma_early_wait"]
OPENMP_WAITS = ["omp_ebarrier_wait", "omp_ibarrier_wait", "omp_taskwait_wait", "omp_ordered_wait"]
OPENMP_WAITS += ["omp_lock_contention_critical", "omp_lock_contention_api"]
EXACT_FILE = pathlib.Path("trace/traces/tarry.result")


def assert_reads_back(source="experiment"):
    """Returns the source's result and the trace as otf2-print shows it."""
    tarry("export", source, "--to", "otf2", "-o", "trace")
    printed = run("otf2-print", "-Werror", "--show-all", "trace/traces.otf2")
    assert printed.stderr == "" and "INVALID" not in printed.stdout
    before, after = (Result(path, "--detail", "lines") for path in (source, "trace"))
    assert sorted(after.cells) == sorted(before.cells)
    assert after.warnings == before.warnings
    return before, printed.stdout


@pytest.mark.parametrize(
    "program, ranks",
    [("messages", 2), ("requests", 2), ("collectives", 3), ("communicators", 3), ("windows", 2)],
)
def test_mpi(build, program, ranks):
    measure(build(f"mpi/{program}.c", "-w", cc="mpicc.openmpi"), launcher=mpirun(ranks))
    before, _ = assert_reads_back()
    EXACT_FILE.unlink()
    plain = Result("trace")
    assert sum(map(before.total, PLAIN_WAITS)) > 0
    for wait in PLAIN_WAITS:
        assert plain.total(wait) == approx(before.total(wait), abs=1e-6), wait


@pytest.mark.parametrize(
    "source, scene, wait, record",
    [
        ("openmp", "closing_barrier", "omp_ibarrier_wait", "THREAD_TEAM_BEGIN"),
        ("openmp", "nested", "omp_ibarrier_wait", "Requested Threads: 2"),
        ("openmp", "critical", "omp_lock_contention_critical", "Acquisition Order: 1"),
        ("openmp", "ordered", "omp_ordered_wait", "Role: ORDERED"),
        ("openmp", "taskwait", "omp_taskwait_wait", "THREAD_TASK_CREATE"),
        ("openmp", "tasks_in_barrier", "omp_ibarrier_wait", "THREAD_TASK_SWITCH"),
        ("posix", "mutex", "pthread_lock_contention_mutex_lock", "THREAD_RELEASE_LOCK"),
        ("posix", "condition", "pthread_lock_contention_conditional", "THREAD_CREATE"),
    ],
)
def test_threads(build, source, scene, wait, record):
    measure(build(f"threads/{source}.c", "-fopenmp"), scene)
    before, printed = assert_reads_back()
    assert before.total(wait) > 0 and record in printed
    EXACT_FILE.unlink()
    plain = Result("trace")
    assert plain.warnings == ""
    for wait in OPENMP_WAITS + ["pthread_lock_contention_mutex_lock"]:
        assert plain.total(wait) == approx(before.total(wait), abs=1e-3), wait


def test_a_nested_teams_workers_keep_their_waits():
    pathlib.Path("nested.c").write_text(
        "#include <omp.h>\n#include <unistd.h>\n"
        "int main(void) {\n omp_set_max_active_levels(2);\n"
        "#pragma omp parallel num_threads(2)\n#pragma omp parallel num_threads(2)\n"
        " usleep(omp_get_thread_num() ? 0 : 200000);\n}\n"
    )
    run("gcc", "-g", "-fopenmp", "nested.c", "-o", "nested")
    measure("./nested")
    before, _ = assert_reads_back()
    EXACT_FILE.unlink()
    expected = before.total("omp_ibarrier_wait")
    assert expected > 0 and Result("trace").total("omp_ibarrier_wait") == approx(expected, abs=1e-3)


def test_later_versions_find_the_same_numbers_and_names(build):
    measure(build("threads/openmp.c", "-fopenmp"), "closing_barrier")
    _, printed = assert_reads_back()
    assert re.search(r'"omp parallel at .*\n.*"tarry kind" <0>; UINT64; 17\)', printed)
    assert re.search(r"THREAD_JOIN .*\nPARAMETER_UINT64 .* Value: 19\n", printed)


def test_devices(build):
    if not pathlib.Path("/etc/OpenCL/vendors/pocl.icd").exists():
        pytest.skip("PoCL is not installed")
    env = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd"}
    measure(build("gpu/opencl.c", "-lOpenCL"), env=env)
    before, printed = assert_reads_back()
    assert before.total("gpu_wait") > 0 and "ACCELERATOR_STREAM" in printed
    assert re.search(r'"clFinish".*Paradigm: "?OpenCL', printed, re.I)


@pytest.fixture
def simulated(build):
    flags = [f"-I{ROOT / 'src'}", "-lopen-trace-format2"]
    run(build(ROOT / "bench" / "halo_trace.c", *flags), "simulated", 3, 20)
    return "simulated"


def test_another_tools_trace_needs_nothing_but_otf2s_records(simulated):
    before, printed = assert_reads_back(simulated)
    assert "ADDITIONAL ATTRIBUTES" not in printed
    EXACT_FILE.unlink()
    assert sorted(Result("trace").cells) == sorted(before.cells)


def test_damage_to_an_export_is_said(simulated):
    assert_reads_back(simulated)
    events = pathlib.Path("trace/traces/1.evt")
    events.write_bytes(events.read_bytes()[:3000])
    assert "truncated or damaged" in Result("trace", "--check").warnings
    EXACT_FILE.write_bytes(EXACT_FILE.read_bytes()[:-9])
    assert "only OTF2's own records" in Result("trace").warnings


def test_a_rank_without_data(build):
    measure(build("report/uneven.c", cc="mpicc.openmpi"), 0, launcher=mpirun(3))
    min(pathlib.Path("experiment").glob("*.data"), key=lambda path: path.name).unlink()
    assert "no data" in assert_reads_back()[0].warnings
