"""The CUDA adapter without a device, on a stand-in that is built with CUPTI's own headers."""

import re
import signal

import pytest
from pytest import approx

from harness import TARRY, Result, measure, tarry

ADVANCE = ["work", "cudaLaunchKernel", "physics::advance<double>"]


@pytest.fixture(scope="module")
def simulate(build):
    runtime, cache = (TARRY.parents[1] / f for f in ("lib/tarry/libtarry.so", "CMakeCache.txt"))
    if b"InitializeInjection\0" not in runtime.read_bytes() or not cache.exists():
        pytest.skip("built without CUDA")
    headers = re.findall(r"^cu\w+_INCLUDE_DIR:PATH=(.*)", cache.read_text(), re.MULTILINE)
    flags = ["-shared", "-fPIC", "-ldl", *(f"-isystem{directory}" for directory in headers)]
    driver = build("gpu/simulator.c", *flags, name="libcuda.so.1")
    for version in "99", "11.7":
        (driver.parent / f"libcupti.so.{version}").symlink_to(driver)
    program = build("gpu/simulated.c", driver, "-fno-optimize-sibling-calls")

    def run_program(*arguments, env={}, **options):
        env = {"CUDA_HOME": str(driver.parent), **env}
        return measure(program, *arguments, env=env, **options)

    return run_program


@pytest.mark.parametrize("ending", ["return", "_exit", "exec", "fork", "kill", "reset"])
def test_all_work_is_kept_below_its_launch(simulate, ending):
    done = simulate(ending, status=-signal.SIGKILL if ending == "kill" else 0)
    result = Result()
    assert done.stdout == "1 unset\n"
    assert result.total("visits", ADVANCE) == 200
    assert result.total("gpu_time", ADVANCE) == approx(0.06, rel=0.005)
    assert len({cell.thread for cell in result.cells if cell.metric == "gpu_time"}) == 2
    assert result.total("gpu_bytes_allocated", "main", "cudaMalloc") == 4096
    assert result.total("delay_gpu", ADVANCE) == approx(result.total("gpu_wait"))


def test_only_the_programs_own_calls_and_threads_are_recorded(simulate):
    simulate()
    result = Result()
    calls = {cell.path[-1] for cell in result.cells if cell.metric == "visits"} - {"pthread_join"}
    assert calls == {"cudaMalloc", "cudaLaunchKernel", "cudaStreamSynchronize", ADVANCE[-1]}
    assert len({cell.thread for cell in result.cells}) == 5
    assert result.total("cpu_time", "burn_cpu_in_cupti") == 0


def test_copies_memsets_and_graphs(simulate):
    simulate("vary")
    total = Result().total
    assert total("gpu_bytes_allocated", "copies", "cudaMallocPitch") == 1024 * 3
    assert total("gpu_bytes_in", "cudaMemcpyAsync", "<copy to device>") == 1000
    assert total("gpu_bytes_other", leaf="<copy within device>") == 2000
    assert total("gpu_bytes_other", leaf="<copy between devices>") == 3000
    assert total("gpu_wait", "cudaMemcpyPeer") == 0 < total("gpu_time", "cudaMemcpyPeer")
    assert total("gpu_bytes_set", "cudaMemsetAsync", "<memset>") == 4000
    assert total("gpu_bytes_out", "cudaMemcpy", "<copy from device>") == 5000
    assert total("gpu_time", "cudaGraphLaunch", "short_branch") == approx(0.03, rel=0.005)
    assert total("gpu_time", "cudaGraphLaunch", "long_branch") == approx(0.06, rel=0.005)


def test_each_kind_of_wait_finds_its_work(simulate):
    simulate("vary")
    total = Result().total
    for phase, calls, kernel in [
        ("copies", ["cudaMemcpy"], "copies_kernel"),
        ("events", ["cudaEventSynchronize"], "events_kernel"),
        ("joins", ["cudaStreamSynchronize"], "joins_kernel"),
        ("graphs", ["cudaEventSynchronize"], "long_branch"),
        ("devices", ["cudaStreamSynchronize", "cudaDeviceSynchronize"], "devices_kernel"),
    ]:
        waits = [total("gpu_wait", phase, call) for call in calls]
        assert min(waits) > 0.01
        assert total("delay_gpu", phase, kernel) == approx(sum(waits), abs=0.001)
    assert total("delay_gpu", leaf="after_the_event") == 0


def test_an_idle_device_is_blamed_on_the_host(simulate):
    simulate("flood")
    summary = " ".join(tarry("report", "experiment").stdout.split())
    assert re.search(r"The GPU has no work for .*? while the host is in finish", summary)
    assert "longer in tiny" not in summary
    assert Result().total("gpu_idle", "finish", "usleep") == approx(1.2, rel=0.3)


def test_a_program_that_wants_cupti_gets_it(simulate):
    assert simulate("profile").stdout == "1 unset\n2\n"
    result = Result()
    assert result.total("visits", ADVANCE) == 200
    assert result.total("gpu_bytes_allocated") == 4096
    assert "only until the program began to use CUPTI" in result.warnings


def test_losses_are_reported(simulate):
    simulate("lose")
    warnings = " ".join(Result().warnings.split())
    assert "dropped them: 7." in warnings
    assert "could not time them: 1." in warnings


def test_a_record_that_hides_the_rest_of_its_buffer_is_reported(simulate):
    simulate("garble")
    assert "could not time them: 1." in " ".join(Result().warnings.split())


def test_cuda_11_names_its_cupti_by_the_minor_version(simulate):
    simulate(env={"SIMULATE_CUDA_11": "1"})
    assert Result().total("visits", ADVANCE) == 200


def test_past_the_trace_budget_totals_stay_whole(simulate):
    simulate("flood", flags=["--trace-budget", "1"])
    result = Result()
    assert result.total("visits", leaf="tiny") == 400000
    assert result.total("gpu_time", leaf="tiny") == approx(0.4, rel=0.005)
    assert result.total("gpu_time", "cudaLaunchKernel", "tiny") > 0
    assert "past the trace budget" in result.warnings


@pytest.mark.parametrize(
    "variable, output, note",
    [
        ("SIMULATE_OLD_DRIVER", "1 unset", "no libcupti.so"),
        ("SIMULATE_OTHER_PROFILER", "1 unset", "another profiler holds CUPTI"),
        ("CUDA_INJECTION64_PATH", "0 other.so", "CUDA_INJECTION64_PATH names another tool"),
    ],
)
def test_without_cupti_the_program_runs_and_a_note_says_why(simulate, variable, output, note):
    assert simulate(env={variable: "other.so"}).stdout.strip() == output
    assert f"CUDA was not measured: {note}" in Result().warnings
