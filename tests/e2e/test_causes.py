"""Real MPI programs with a planted delay, in steps far shorter than the sampling period."""

import pytest

from harness import Result, measure, mpirun, tarry

STEPS = 1500
PLANTED_SECONDS = STEPS * 150e-6
WAITS = {
    "moving": "mpi_barrier_wait",
    "wrapper": "mpi_barrier_wait",
    "chain": "mpi_latesender",
    "nonblocking": "mpi_wait_nonblocking",
    "polling": "mpi_polling_wait",
}


def run_planted(build, pattern, ranks, steps):
    """The result, and each rank's seconds in waiting calls by its own clock."""
    program = build("analysis/planted.c", cc="mpicc.openmpi")
    output = measure(program, pattern, steps, launcher=mpirun(ranks)).stdout
    tarry("analyze", "experiment", "--check")
    return Result(), {int(rank): float(own) for rank, own in map(str.split, output.splitlines())}


def delay(result, under=()):
    metrics = {cell.metric for cell in result.cells if cell.metric.startswith("delay_")}
    return sum(result.total(metric, under) for metric in metrics)


@pytest.mark.parametrize("pattern", WAITS)
def test_waits_are_found_and_all_are_accounted_for(build, pattern):
    result, own_seconds = run_planted(build, pattern, 3, 60)
    waits = {*WAITS.values(), "mpi_latereceiver", "mpi_finalize_wait"}

    assert result.total(WAITS[pattern], under=pattern) > 0
    assert delay(result) == pytest.approx(sum(map(result.total, waits)), rel=1e-6)
    for rank, seconds in own_seconds.items():
        timed_waits = {"mpi_barrier_wait", WAITS[pattern]} - {"mpi_polling_wait"}
        assert sum(result.total(wait, pattern, rank=rank) for wait in timed_waits) <= seconds + 1e-5


@pytest.mark.unsanitized
@pytest.mark.parametrize("pattern", ["moving", "wrapper", "chain"])
def test_the_cost_lands_on_the_culprit(build, pattern):
    result, _ = run_planted(build, pattern, 2, STEPS)
    # On a busy machine the lack of a core delays ranks too, wherever they happen to be.
    starved = result.total("runnable_time", pattern)

    assert abs(delay(result, "culprit") - PLANTED_SECONDS) < 0.2 * PLANTED_SECONDS + starved
    assert delay(result, "balanced") < 0.1 * PLANTED_SECONDS + starved


def test_a_rank_that_sleeps_between_polls_waits_for_its_partner(build):
    result, own_seconds = run_planted(build, "napping", 2, 8)
    waited = result.total("mpi_polling_wait", "napping", rank=1)
    starved = result.total("runnable_time", "napping", rank=0)

    assert 0.5 * own_seconds[1] < waited <= own_seconds[1] * 1.05
    assert delay(result, "culprit") > 0.8 * waited - starved
    assert delay(result, "usleep") + delay(result, "clock_nanosleep") < 0.05 * waited
    assert result.total("critical_path", "napping", rank=0) > 0.8 * waited
