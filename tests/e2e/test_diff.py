"""`tarry diff` and `tarry merge` on real runs."""

import json
import pathlib
import signal

import pytest

import profile_files
from harness import PROGRAMS, Result, measure, mpirun, run, tarry


def diff(*arguments, **options):
    return json.loads(tarry("diff", *arguments, "--format", "json", **options).stdout)


def build_here(text):
    pathlib.Path("stages.c").write_text(text)
    run("gcc", "-O2", "-g", "-pthread", "-D_GNU_SOURCE", f"-I{PROGRAMS}", "stages.c", "-o", "app")


@pytest.fixture
def stages(build):
    return build("diff/stages.c")


def test_run_edit_rebuild_run_and_diff_names_the_slower_loop():
    text = (PROGRAMS / "diff/stages.c").read_text()
    build_here(text)
    measure("./app", output="before")
    text = text.replace("SOLVE 0.2", "SOLVE 0.8\n\n\n").replace("/* second edit */", "\n\n")
    build_here(text)
    measure("./app", output="after")
    line = 1 + next(n for n, words in enumerate(text.split("\n")) if "+ SOLVE" in words)

    answer = diff("before", "after", "--metric", "cpu_time")
    assert answer["total"]["change"] == pytest.approx(0.6, abs=0.03)
    changed = [row for row in answer["rows"] if row["significant"] and row["change"] > 0.1]
    assert [(row["function"], row["where"]) for row in changed] == [
        ("solve", f"loop at stages.c:{line}")
    ]
    loops = diff("before", "after", "--metric", "cpu_time", "--view", "top-down", "-d", "loops")
    loop = next(row for row in loops["rows"] if row["name"] == f"loop at stages.c:{line}")
    assert (loop["before"], loop["after"]) == pytest.approx((0.2, 0.8), abs=0.05)

    gate = ["--metric", "cpu_time", "--fail-above"]
    assert "over the limit" in tarry("diff", "before", "after", *gate, "50", status=3).stdout
    tarry("diff", "before", "after", *gate, "150%")
    tarry("diff", "after", "before", *gate, "0")


def test_equal_runs_pass_the_tightest_limit(stages):
    for name in "abcd":
        measure(stages, output=name)
    tarry("diff", "a", "b", "--metric", "cpu_time", "--fail-above", "0")
    tarry("diff", "a", "b", "vs", "c", "d", "--metric", "cpu_time", "--fail-above", "0")
    assert "no change" in tarry("diff", "a", "a", "--fail-above", "0").stdout


def test_work_that_every_thread_repeats_gets_the_scaling_loss(stages):
    for threads in (1, 2, 4):
        measure(stages, threads, output=f"on-{threads}")
    answer = diff("--scaling", "strong", "on-4", "on-1", "on-2", "--metric", "cpu_time")
    assert [size["threads"] for size in answer["sizes"]] == [1, 2, 4]
    assert answer["rows"][0]["function"] == "assemble"
    assert answer["rows"][0]["loss_1x4"] == pytest.approx(0.6 / 1.2, abs=0.05)

    answer = diff("--scaling", "strong", "on-1", "on-4", "--view", "paths")
    size = diff("--scaling", "strong", "on-1", "on-4")["sizes"][-1]
    assert sum(row["loss_1x4"] for row in answer["rows"]) == pytest.approx(1 - size["efficiency"])


def tau_profile(name, seconds, metric="TIME"):
    pathlib.Path(name).mkdir()
    text = profile_files.tau_profile([("main", 1, seconds * 1e6)], metric)
    pathlib.Path(name, "profile.0.0.0").write_text(text)
    return name


def test_time_is_compared_whatever_each_tool_calls_it():
    before, after = tau_profile("before", 1), tau_profile("after", 2, "GET_TIME_OF_DAY")
    assert diff(before, after, "--fail-above", "50", status=3)["total"]["change"] == 1


def test_growth_that_passes_only_thanks_to_noise_is_said():
    runs = [tau_profile("a", 1), tau_profile("b", 1.1), "vs", tau_profile("c", 1.3)]
    assert "but passes because" in tarry("diff", *runs, "--fail-above", "10").stdout
    assert "limit" not in tarry("diff", *runs, "--fail-above", "30").stdout


def test_a_killed_run_cannot_pass_the_limit(stages):
    measure(stages, output="whole")
    measure("sh", "-c", "kill -KILL $$", output="killed", status=-signal.SIGKILL)
    assert "incomplete" in tarry("diff", "whole", "killed").stdout
    refusal = tarry("diff", "whole", "killed", "--fail-above", "5", status=1)
    assert "killed is of a run that did not finish" in refusal.stderr


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        ("diff a", 2, "at least two inputs"),
        ("diff a nothing", 1, "cannot read nothing"),
        ("diff a a a", 2, "put 'vs' between"),
        ("diff vs a a", 2, "'vs' stands once"),
        ("diff a a --fail-above much", 2, "takes a percentage"),
        ("diff a a --scaling well", 2, "strong"),
        ("diff a a --metric tme", 2, "time"),
        ("diff a a --subtree nowhere", 2, "nowhere"),
        ("merge a -o b", 2, "at least two inputs"),
        ("merge a a", 2, "-o DIR"),
        ("merge a a -o a", 1, "exists already"),
        ("merge a nothing -o b", 1, "cannot read nothing"),
    ],
)
def test_misuse_is_named(arguments, status, words):
    measure("true", output="a")
    assert words in tarry(*arguments.split(), status=status).stderr
    assert not pathlib.Path("b").exists()


def test_a_merged_result_is_the_mean_and_balances(stages):
    measure(stages, 1, output="one")
    measure(stages, 3, output="three")
    tarry("merge", "one", "three", "-o", "mean", "--check")
    one, three, mean = Result("one"), Result("three"), Result("mean")
    for function in ("solve", "assemble"):
        expected = (one.total("cpu_time", function) + three.total("cpu_time", function)) / 2
        assert mean.total("cpu_time", function) == pytest.approx(expected)
    assert mean.total("cpu_time", thread=3) == pytest.approx(three.total("cpu_time", thread=3) / 2)
    assert "means of 2 runs" in mean.warnings and "another command" in mean.warnings


def test_merging_keeps_waits_and_needs_equal_ranks(build):
    uneven = build("report/uneven.c", cc="mpicc.openmpi")
    for ranks in 1, 2:
        measure(uneven, launcher=mpirun(ranks), output=f"on-{ranks}")
    assert "on-1 has 1 rank" in tarry("merge", "on-1", "on-2", "-o", "x", status=1).stderr
    tarry("merge", "on-2", "on-2", "-o", "twice", "--check")
    assert Result("twice").total("mpi_barrier_wait") == pytest.approx(
        Result("on-2").total("mpi_barrier_wait")
    )
    assert "because rank 0 spends" in " ".join(tarry("report", "twice").stdout.split())
