"""CUDA: real programs with planted times and sizes, where there is a device."""

import pathlib
import shutil
import signal
import subprocess

import pytest
from pytest import approx

from harness import PROGRAMS, TARRY, Result, measure, run, tarry

MIB = 1 << 20
ADVANCE = "physics::advance<double>"


def has_device():
    tools = shutil.which("nvcc") and shutil.which("nvidia-smi")
    return tools and subprocess.run("nvidia-smi", capture_output=True).returncode == 0


def has_adapter():
    return b"InitializeInjection\0" in (TARRY.parents[1] / "lib/tarry/libtarry.so").read_bytes()


pytestmark = pytest.mark.skipif(not (has_adapter() and has_device()), reason="needs a GPU")


@pytest.fixture(scope="module")
def nvcc(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cuda")

    def compile_once(source, *flags):
        program = folder / (pathlib.Path(source).stem + "".join(flags).replace("/", ""))
        if not program.exists():
            source = PROGRAMS / "gpu" / source
            run("nvcc", "-O2", "-g", "-arch=native", "-o", program, source, "-lcuda", *flags)
        return program

    return compile_once


@pytest.fixture(scope="module", params=["static", "shared"])
def experiment(request, tmp_path_factory, nvcc):
    """A run of gpu/planted.cu."""
    path = tmp_path_factory.mktemp("planted") / "experiment"
    assert measure(nvcc("planted.cu", f"-cudart={request.param}"), output=path).stdout == "done\n"
    return path


@pytest.fixture(scope="module")
def planted(experiment):
    return Result(experiment)


@pytest.mark.parametrize(
    "path, count, seconds",
    [
        (["main", "take_turns", "cudaLaunchKernel", ADVANCE], 10, 0.2),
        (["main", "wait_for_parts", "cudaLaunchKernel", "plain"], 1, 0.07),
        (["main", "replay_graph", "cudaGraphLaunch", "relax"], 10, 0.01),
        (["main", "replay_graph", "cudaGraphLaunch", "plain"], 5, 0.015),
        (["main", "use_driver", "cuLaunchKernel", "plain"], 1, 0.015),
        (["work", "cudaLaunchKernel", "relax"], 200, 0.1),
    ],
)
def test_kernels_stand_below_their_launch(planted, path, count, seconds):
    assert planted.total("gpu_time", path, path[-1]) == approx(seconds, rel=0.01)
    assert planted.total("visits", path, path[-1]) == count


def test_calls_stand_directly_below_the_program(planted):
    paths = {tuple(cell.path) for cell in planted.cells if cell.metric == "visits"}
    assert ("main", "move_data", "cudaMalloc") in paths
    assert ("main", "use_driver", "cuCtxSynchronize") in paths
    driver_calls = {name for path in paths for name in path if name.startswith("cu")}
    assert {name for name in driver_calls if not name.startswith("cuda")} == {
        "cuMemAlloc",
        "cuLaunchKernel",
        "cuCtxSynchronize",
        "cuMemFree",
    }
    assert planted.total("gpu_time", "<unknown launch>") == 0


@pytest.mark.parametrize(
    "metric, path, mebibytes",
    [
        ("gpu_bytes_in", ["cudaMemcpy", "<copy to device>"], 8),
        ("gpu_bytes_out", ["cudaMemcpy", "<copy from device>"], 2),
        ("gpu_bytes_other", ["cudaMemcpy", "<copy within device>"], 1),
        ("gpu_bytes_set", ["cudaMemset", "<memset>"], 4),
        ("gpu_bytes_allocated", ["move_data", "cudaMalloc"], 16),
        ("gpu_bytes_allocated", ["use_driver", "cuMemAlloc"], 3),
    ],
)
def test_bytes_are_exact(planted, metric, path, mebibytes):
    assert planted.total(metric, path, path[-1]) == mebibytes * MIB


@pytest.mark.parametrize(
    "path, seconds",
    [
        (["take_turns", "cudaDeviceSynchronize"], 0.2),
        (["move_data", "cudaMemcpy"], 0.03),
        (["wait_for_parts", "cudaEventSynchronize"], 0.01),
        (["wait_for_parts", "cudaStreamSynchronize"], 0.02),
        (["wait_for_parts", "cudaDeviceSynchronize"], 0.04),
        (["use_driver", "cuCtxSynchronize"], 0.015),
    ],
)
def test_synchronising_is_waiting(planted, path, seconds):
    assert planted.total("gpu_wait", path) == approx(seconds, rel=0.1)


def test_waits_are_charged_to_the_kernels_that_they_are_for(planted):
    for kernel, seconds in ("relax", 0.01), (ADVANCE, 0.02), ("plain", 0.04):
        assert planted.total("delay_gpu", "wait_for_parts", kernel) == approx(seconds, rel=0.1)
    assert planted.total("delay_gpu") == approx(planted.total("gpu_wait"))


def test_an_idle_device_is_blamed_on_the_host_code(planted, experiment):
    assert planted.total("gpu_idle", ["take_turns", "prepare"]) == approx(0.4, rel=0.05)
    summary = " ".join(tarry("report", experiment).stdout.split())
    assert "1. The GPU has no work for" in summary
    assert "while the host is in prepare" in summary


def test_each_thread_has_its_own_stream(planted):
    kernels = [cell for cell in planted.cells if cell.metric == "gpu_time"]
    streams = {cell.thread for cell in kernels}
    assert len({cell.thread for cell in kernels if "work" in cell.path}) == 4
    assert min(streams) > max(cell.thread for cell in planted.cells if cell.metric == "cpu_time")


@pytest.mark.parametrize(
    "ending, late", [("return", 1), ("_exit", 0), ("exec", 0), ("fork", 1), ("reset", 1)]
)
def test_no_ending_loses_work(nvcc, ending, late):
    measure(nvcc("endings.cu"), ending)
    result = Result()
    assert result.total("visits", "cudaLaunchKernel", "early") == 20
    assert result.total("visits", "cudaLaunchKernel", "late") == late
    assert "missing" not in result.warnings


def test_a_killed_run_keeps_all_but_its_last_second(nvcc):
    measure(nvcc("endings.cu"), "kill", status=-signal.SIGKILL)
    assert Result().total("gpu_time", leaf="late") > 2


def test_work_that_outlasts_the_program_is_reported(nvcc):
    measure(nvcc("endings.cu"), "unfinished")
    result = Result()
    assert result.total("visits", "cudaLaunchKernel", "early") == 20
    assert "had not finished" in result.warnings


@pytest.mark.parametrize("when, note", [("before", "holds CUPTI"), ("after", "CUPTI itself")])
def test_a_program_may_use_cupti_itself(nvcc, when, note):
    assert measure(nvcc("own_cupti.c", "-lcupti"), when).stdout == "2\n"
    assert note in Result().warnings
