"""What earlier releases stored opens whole. tests/stored/make.py made the examples."""

import collections
import pathlib
import tarfile

import pytest
from pytest import approx

from harness import ROOT, Result, tarry

EXAMPLES = sorted((ROOT / "tests/stored").glob("*/*.tar.xz"))
RESULT = pathlib.Path("input/result")

# What the records themselves say. A better analysis, or a missing library, does not move these.
RECORDED = """visits samples cpu_time gpu_time page-faults task-clock cells balance bytes_sent
    bytes_rcvd bytes_put bytes_get bytes_read bytes_written gpu_bytes_in gpu_bytes_out
    mpi_latesender mpi_barrier_wait mpi_wait_nxn mpi_rma_wait_at_fence omp_taskwait_wait
    pthread_lock_contention_mutex_lock""".split()

# What the programs do, as a report on them says it.
WORDS = {
    "crash": "was killed by signal 11 (Segmentation fault) in store at crash.c:",
    "hang": "In a cycle, rank 0 waits for rank 2, which waits for rank 1",
    "hybrid": "culprit",
    "mutex": "culprit",
    "one_file": "9 ranks",
    "otf2": "culprit",
    "python": "<genexpr>",
    "result": "extra",
    "stat": "page-faults",
}


@pytest.fixture(params=EXAMPLES, ids=lambda path: f"{path.parent.name}-{path.name.split('.')[0]}")
def example(request):
    with tarfile.open(request.param) as archive:
        archive.extractall()
    return request.param.name.split(".")[0]


def recorded_sums(lines):
    sums = collections.Counter()
    for metric, _, rank, thread, value in (line.split("\t") for line in lines):
        if metric in RECORDED:
            sums[metric, rank, thread] += float(value)
    return dict(sums)


def cells_of(source):
    return tarry("report", source, "--format", "tsv", "--detail", "lines").stdout.splitlines()


def assert_tells_what_happened(example):
    """A warning about this machine's libc may take a finding's room on the screen."""
    ways = [("--view", "summary"), ("--view", "cells"), ("--format", "json")]
    texts = [tarry("report", "input", *way).stdout for way in ways]
    assert WORDS.get(example, "") in " ".join("".join(texts).split())


def test_an_example_opens_whole(example):
    expected = pathlib.Path("cells.tsv").read_text().splitlines()
    if RESULT.exists():
        stored = RESULT.read_bytes()
        assert sorted(cells_of(RESULT)) == sorted(expected)
        assert_tells_what_happened(example)
        tarry("view", "input", "-o", "page.html")
        # The program is gone, so it is not made again. Those two may have all that they need.
        assert RESULT.read_bytes() == stored or example in ("stat", "python")
        if pathlib.Path("input/manifest").exists():
            RESULT.unlink()
    assert recorded_sums(cells_of("input")) == approx(recorded_sums(expected), rel=1e-6) != {}
    assert_tells_what_happened(example)
    warnings = Result("input", "--check").warnings
    assert "damaged" not in warnings and "skipped" not in warnings


def test_the_examples_are_there():
    assert {path.name.split(".")[0] for path in EXAMPLES} >= {*WORDS, "merged", "cuda"}
