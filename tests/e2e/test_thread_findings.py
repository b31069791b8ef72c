"""What the summary says of real threaded programs with a planted flaw."""

import json
import re

import pytest

from harness import Result, measure, mpirun, tarry

STEPS, UNIT_US = 40, 2300
UNIT_SECONDS = STEPS * UNIT_US * 1e-6

# The kind of finding for each scene, and words in it. Each fix saves one unit of work a step.
FLAWS = {
    "uneven": ("imbalance", r"Thread 0 waits .* at the barrier at threaded.c:\d+, because"),
    "moving": ("imbalance", r"at the implicit barrier at threaded.c:\d+, because they take"),
    "serial": ("serial", r"Thread 1 is idle for .*, while one thread runs"),
    "critical": ("contention", r"in omp critical, called from critical .* that section"),
    "lock": ("contention", r"in pthread_mutex_lock, called from locks .* the lock during"),
    "straggler": ("imbalance", r"in pthread_join, .* thread 2 spends .* than the average"),
    "posix_barrier": ("imbalance", r"Thread 1 waits .* for thread 2 in pthread_barrier_wait"),
}


def summary(program, scene, **options):
    """The summary, and whether the threads had their cores, so that its figures are theirs."""
    measure(program, scene, STEPS, UNIT_US, env={"OMP_WAIT_POLICY": "passive"}, **options)
    report = json.loads(tarry("report", "--check", "--format", "json").stdout)
    metrics = tarry("report", "--view", "metrics", "--format", "tsv").stdout
    totals = {row.split("\t")[0]: row.split("\t")[1] for row in metrics.splitlines()}
    return report, float(totals.get("runnable_time", 0)) < 0.1 * UNIT_SECONDS


@pytest.fixture
def threaded(build):
    return build("analysis/threaded.c", "-fopenmp", "-fno-optimize-sibling-calls", "-fno-ipa-icf")


@pytest.mark.parametrize("scene", FLAWS)
def test_a_finding_names_the_flaw_and_what_mending_it_saves(threaded, scene):
    kind, words = FLAWS[scene]
    report, had_cores = summary(threaded, scene)
    if not had_cores:
        pytest.skip("the machine is too busy")
    first = report["findings"][0]

    assert first["kind"] == kind
    assert re.search(words + ".*culprit|culprit.*than the average", first["text"])
    assert first["saving"] == pytest.approx(UNIT_SECONDS, rel=0.3)
    assert report["time"]["communicating"] == 0
    assert report["efficiency"]["parallel"] < 0.8


def test_a_thread_that_spins_on_its_own_atomic_is_said_to_wait(threaded):
    report, had_cores = summary(threaded, "spinning")
    spinning = next(finding for finding in report["findings"] if finding["kind"] == "spinning")

    assert re.match(r"Thread 1 spins for .* in spins", spinning["text"])
    if had_cores:
        assert re.search(r"Thread 2 computes .* longer in burn under culprit", spinning["text"])
        assert spinning["saving"] == pytest.approx(UNIT_SECONDS, rel=0.3)


@pytest.mark.parametrize("scene", ["even", "even_threads", "pool"])
def test_a_program_without_a_flaw_has_nothing_to_mend(threaded, scene):
    report, had_cores = summary(threaded, scene)
    savings = [finding["saving"] for finding in report["findings"] if finding["kind"] != "cores"]

    assert not had_cores or max(savings, default=0) < 0.15 * UNIT_SECONDS
    assert "pthread_cond_wait" not in str([finding["text"] for finding in report["findings"]])


def test_a_slow_thread_is_named_as_the_cause_of_a_wait_on_another_rank(build):
    program = build("analysis/threaded.c", "-fopenmp", "-DHYBRID", cc="mpicc.openmpi")
    report, _ = summary(program, "hybrid", launcher=[*mpirun(2), "--bind-to", "none"])
    result, efficiency = Result(), report["efficiency"]
    planted = sum(
        result.total(metric, "culprit", rank=1)
        for metric in ("delay_barrier", "delay_barrier_longterm")
    )

    assert planted > 0.9 * 2 * UNIT_SECONDS - result.total("runnable_time", "hybrid")
    assert result.total("critical_path", "culprit", rank=1) > 0.8 * 2 * UNIT_SECONDS - result.total(
        "runnable_time", "hybrid"
    )
    assert result.total("critical_path", "culprit", thread=0) == 0
    assert efficiency["parallel"] == pytest.approx(
        efficiency["load_balance"] * efficiency["communication"] * efficiency["threads"]
    )


def test_a_thread_that_sets_up_and_then_joins_is_not_one_more_to_share_the_work(threaded):
    report, had_cores = summary(threaded, "even_after_set_up")
    savings = [finding["saving"] for finding in report["findings"] if finding["kind"] != "cores"]

    assert report["efficiency"]["parallel"] > 0.8 or not had_cores
    assert max(savings, default=0) < 0.15 * UNIT_SECONDS or not had_cores
