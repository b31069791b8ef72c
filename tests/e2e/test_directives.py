"""OpenACC and OpenMP target constructs, against the programs' own clocks."""

import os
import pathlib
import shutil

import pytest
from pytest import approx

from harness import PROGRAMS, Result, measure, tarry

OPENACC = ["-fopenacc", "-foffload=disable", "-fno-optimize-sibling-calls"]


def place(source, mark):
    lines = (PROGRAMS / "gpu" / source).read_text().splitlines()
    return next(f"{source}:{n}" for n, text in enumerate(lines, 1) if f"line: {mark}" in text)


def check_kernels(done, call):
    """The thread that meets a construct does its work, so samples show that work's loops."""
    result, loops = Result(), Result("experiment", "--detail", "loops")
    for phase, seconds in map(str.split, done.stdout.splitlines()):
        cells = [c for c in result.cells if c.metric == "gpu_time" and phase in c.path]
        assert {tuple(c.path[:-1]) for c in cells} == {("main", phase, "timed", "relax", call)}
        assert sum(c.value for c in cells) == approx(float(seconds), rel=0.1)
        assert result.total("visits", phase, call) == 4
    assert loops.share("cpu_time", f"loop at {place('directives.c', 'loop')}") > 0.4
    assert result.total("gpu_wait") == result.total("gpu_idle") == 0
    assert not [c for c in result.cells if c.metric == "time" and c.path[-1].startswith("<kernel ")]
    return result


def test_openacc_in_c(build):
    result = check_kernels(measure(build("gpu/directives.c", *OPENACC)), "acc parallel")
    assert result.total("visits", "lengthy", f"<kernel at {place('directives.c', 'acc')}>") == 4
    for call in "acc enter data", "acc update", "acc exit data", "acc parallel":
        assert result.total("visits", "move", call) == 1
    ranks = tarry("report", "experiment", "--view", "ranks", "--format", "tsv").stdout
    assert "OpenACC on the host" in ranks


def test_openacc_in_a_forked_child(build):
    measure(build("gpu/directives.c", *OPENACC), "fork")
    assert Result().total("visits", ["in_child", "acc parallel"]) == 2  # the call and its kernel


def test_openacc_in_fortran(build):
    done = measure(build("gpu/directives.f90", *OPENACC, cc="gfortran"))
    result, kernel = Result(), f"<kernel at {place('directives.f90', 'acc')}>"
    assert result.total("visits", "acc parallel", kernel) == 4
    assert result.total("gpu_time", leaf=kernel) == approx(float(done.stdout), rel=0.1)
    assert result.total("visits", leaf="acc data") == 2


def test_a_users_own_openacc_tool_is_loaded_too(build):
    program = build("gpu/directives.c", *OPENACC)
    done = measure(program, env={"ACC_PROFLIB": "./their-tool.so"})
    assert "their-tool.so" in done.stderr
    assert Result().total("visits", "lengthy", "acc parallel") == 4


def test_a_device_that_only_its_runtime_tells_of(build):
    seconds = float(measure(build("gpu/offloading_runtime.c")).stdout)
    result = Result()
    assert result.total("gpu_time", "acc kernels", "awaited") == approx(seconds, rel=0.1)
    assert result.total("delay_gpu", leaf="awaited") == approx(seconds, rel=0.1)
    assert (result.total("visits", leaf="queued"), result.total("gpu_time", leaf="queued")) == (
        1,
        0,
    )
    for metric in "gpu_bytes_in", "gpu_bytes_out", "gpu_bytes_allocated":
        assert result.total(metric, "acc kernels") == 2 * 4096
    assert "the times that the host saw" in " ".join(result.warnings.split())


def test_openmp_target(build):
    """OMPT reports target constructs from LLVM 17 on."""
    clang = shutil.which(os.environ.get("TARRY_TEST_OFFLOAD_CC", "clang-19"))
    libraries = pathlib.Path(clang or "/bin/clang").resolve().parents[1] / "lib"
    needed = libraries / "libomptarget.so", libraries.parent / "bin/clang-offload-packager"
    if not clang or not all(file.exists() for file in needed):
        pytest.skip("there is no clang with libomptarget")
    flags = [
        "-fopenmp",
        f"-fopenmp-targets={os.uname().machine}-pc-linux-gnu",
        f"-Wl,-rpath,{libraries}",
    ]
    program = build("gpu/directives.c", *flags, "-fno-optimize-sibling-calls", cc=clang)

    result = check_kernels(measure(program, env={"OMP_NUM_THREADS": "1"}), "omp target")
    assert result.total("gpu_bytes_in", ["lengthy", "omp target"]) == 4 * 8000
    assert result.total("gpu_bytes_out", ["lengthy", "omp target"]) == 4 * 8000
    assert result.total("gpu_bytes_in", "omp target enter data") == 8000
    assert result.total("gpu_bytes_allocated", "omp target enter data") == 8000
    assert result.total("gpu_bytes_out", "omp target update") == 80
