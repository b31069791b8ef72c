"""OpenCL on PoCL, against the times that the device gives the program itself."""

import pathlib
import types

import pytest
from pytest import approx

from harness import PROGRAMS, Result, measure, run, tarry

LAUNCH = "clEnqueueNDRangeKernel"
MIB = 1 << 20


@pytest.fixture(scope="module")
def pocl(tmp_path_factory):
    vendor = pathlib.Path("/etc/OpenCL/vendors/pocl.icd")
    if not vendor.exists():
        pytest.skip("PoCL is not installed")
    cache = str(tmp_path_factory.mktemp("kernels"))
    return {"OCL_ICD_VENDORS": str(vendor), "POCL_CACHE_DIR": cache, "PYOPENCL_NO_CACHE": "1"}


@pytest.fixture(scope="module", params=["-lOpenCL", "-DBY_HAND"])
def measured(request, build, pocl, tmp_path_factory):
    program = build("gpu/opencl.c", request.param, "-fno-optimize-sibling-calls")
    output = tmp_path_factory.mktemp("opencl") / "experiment"
    plain = run(program, env=pocl)
    done = measure(program, env=pocl, output=output)
    seconds = {name: float(value) for name, value in map(str.split, done.stderr.splitlines())}
    return types.SimpleNamespace(
        output=output, plain=plain, done=done, seconds=seconds, result=Result(output)
    )


def test_the_program_sees_its_queues_events_and_errors_unchanged(measured):
    assert measured.done.stdout == measured.plain.stdout
    assert "flags 0, " in measured.done.stdout and "profiling -7" in measured.done.stdout
    assert measured.result.warnings == ""


def test_kernels_have_their_times_below_their_launches(measured):
    for phase, kernel, name in [
        ("timed_kernels", "brief", "brief"),
        ("timed_kernels", "lengthy", "lengthy"),
        ("out_of_order", "lengthy", "unordered"),
    ]:
        time = measured.result.total("gpu_time", ["main", phase, LAUNCH], kernel)
        assert time == approx(measured.seconds[name], rel=0.005)
    assert measured.result.total("visits", LAUNCH, "lengthy") == 4


def test_transfers_have_their_bytes_also_on_queues_without_profiling(measured):
    total = measured.result.total
    assert total("gpu_bytes_in", ["transfers", "clEnqueueWriteBuffer"], "<copy to device>") == MIB
    assert total("gpu_bytes_out", ["transfers", "clEnqueueReadBuffer"]) == 1000
    assert total("gpu_bytes_out", "clEnqueueReadBufferRect") == 16 * 8 * 2
    assert total("gpu_bytes_other", "clEnqueueCopyBuffer") == 8192
    assert total("gpu_bytes_other", "clEnqueueMapBuffer", "<map>") == 512
    assert total("visits", leaf="<unmap>") == 1
    assert total("gpu_bytes_set", "transfers") == 4096
    assert total("gpu_bytes_in", "clEnqueueWriteImage") == 10 * 10 * 16
    assert total("gpu_bytes_allocated", "transfers") == 3 * MIB


@pytest.mark.parametrize(
    "phase, call",
    [
        ("timed_kernels", "clFinish"),
        ("out_of_order", "clWaitForEvents"),
        ("transfers", "clEnqueueReadBuffer"),
        ("through_a_marker", "clWaitForEvents"),
    ],
)
def test_a_wait_is_charged_to_the_kernel_that_it_was_for(measured, phase, call):
    total = measured.result.total
    kernel = total("gpu_time", phase, "lengthy")
    assert total("gpu_wait", phase, call) > 0.5 * kernel
    assert total("delay_gpu", phase, "lengthy") > 0.5 * kernel


def test_an_idle_device_is_blamed_on_the_host(measured):
    assert measured.result.total("gpu_idle", "dawdle") >= 0.055


def test_the_drivers_threads_wait_for_nobody(measured):
    assert measured.result.total("visits", leaf="pthread_cond_wait") == 0


def test_queues_are_locations(measured):
    ranks = tarry("report", measured.output, "--view", "ranks", "--format", "tsv").stdout
    assert ranks.count("OpenCL device 0 queue") == 5


def test_unfinished_commands_are_counted(build, pocl):
    measure(build("gpu/opencl.c", "-lOpenCL", "-fno-optimize-sibling-calls"), "abandon", env=pocl)
    assert "could not time them: 1." in " ".join(Result().warnings.split())


def test_pyopencl(pocl):
    pytest.importorskip("pyopencl")
    assert measure("/usr/bin/python3", PROGRAMS / "gpu/opencl.py", env=pocl).stdout == "32 0\n"
    result = Result()
    assert result.total("visits", LAUNCH, "twice") == 5
    assert result.total("gpu_bytes_in") == result.total("gpu_bytes_out") == 4000


def test_without_a_loader_its_functions_are_not_found():
    probe = "import ctypes; print(hasattr(ctypes.CDLL(None), 'clFinish'))"
    assert measure("/usr/bin/python3", "-c", probe).stdout == "False\n"
