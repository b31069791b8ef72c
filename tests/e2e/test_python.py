"""Python's frames in stacks. TARRY_TEST_PYTHON adds interpreters, separated by colons."""

import json
import os
import pathlib
import random
import re
import shutil
import sys

import pytest

from harness import PROGRAMS, Result, measure, mpirun, tarry

SCENES, UNEVEN = PROGRAMS / "python/scenes.py", PROGRAMS / "python/uneven.py"
PYTHONS = [sys.executable, *filter(None, os.environ.get("TARRY_TEST_PYTHON", "").split(":"))]
each_python = pytest.mark.parametrize("python", PYTHONS)


def line(script, mark):
    lines = script.read_text(encoding="utf-8").splitlines()
    number = next(n for n, text in enumerate(lines, 1) if text.endswith(f"# mark: {mark}"))
    return f"{script.name}:{number}"


def seconds_in(result, pattern):
    """CPU time in the call paths that match. Before 3.11 a name has no class in it."""
    cells = [cell for cell in result.cells if cell.metric == "cpu_time"]
    return sum(cell.value for cell in cells if re.search(pattern, ";".join(cell.path)))


@each_python
def test_samples_have_the_functions_and_lines_of_the_script(python):
    measure(python, SCENES, "shapes")
    result = Result("experiment", "--detail", "lines")
    top, burn = r"scenes\.<module>;scenes\.shapes;", rf";scenes\.burn;{line(SCENES, 'burn')}$"

    for path in [
        top + r"scenes\.(Solver\.)?größe",
        top + r"scenes\.generate",
        top + r"scenes\.(shapes\.<locals>\.)?<lambda>",
        r"threading\.(Thread\.)?run",
        top + r"scenes\.descend(;scenes\.descend){1500}",
    ]:
        assert seconds_in(result, path + r";scenes\.burn") == pytest.approx(0.1, abs=0.03), path
    assert seconds_in(result, burn) > 0.5 * seconds_in(result, r"scenes\.burn")
    source = tarry("report", "--view", "source", "--format", "tsv").stdout
    for mark in "method", "generator", "callback":
        row = next(row.split("\t") for row in source.splitlines() if row.endswith(f"mark: {mark}"))
        assert float(row[3]) > 0.07, mark


@each_python
def test_calls_with_one_native_stack_keep_their_own_python_lines(python):
    measure(python, SCENES, "writes")
    flags = "--view", "source", "--metric", "bytes_written", "--format", "tsv"
    rows = [row.split("\t") for row in tarry("report", *flags).stdout.splitlines()]
    totals = {row[-1].split("mark: ")[1]: float(row[3]) for row in rows if "mark: " in row[-1]}

    assert totals == {"one": 100, "three": 300, "five": 500}


@each_python
def test_lines_are_right_across_long_gaps_long_lines_and_jumps_back(python):
    chance = random.Random(1)
    lines = ["import os", "file = os.open('written', os.O_WRONLY | os.O_CREAT)", "for _ in 1, 2:"]
    expected = {}
    for _ in range(150):
        lines += [""] * chance.choice([0, 0, 1, 2, 40, 200])
        number = len(lines) + 1
        padding = "file + 0, " * chance.choice([0, 1, 80])
        lines.append(f"    {padding}os.write(file, bytes({number}))")
        expected[f"gaps.py:{number}"] = 2 * number
    pathlib.Path("gaps.py").write_text("\n".join(lines))
    measure(python, "gaps.py")

    flags = "--view", "source", "--metric", "bytes_written", "--format", "tsv"
    rows = [row.split("\t") for row in tarry("report", *flags).stdout.splitlines()]
    found = {f"gaps.py:{r[4]}": float(r[3]) for r in rows if "gaps.py" in r[0] and float(r[3])}
    assert found == expected


@each_python
def test_code_that_comes_and_goes_does_no_harm(python):
    done = measure(python, SCENES, "churn", flags=["--rate", "5000"])
    result = Result()

    assert done.stdout == "done\n"
    assert seconds_in(result, r"scenes\.make_and_drop_code") == pytest.approx(0.6, rel=0.15)
    assert seconds_in(result, "<unwind failed") == 0


@each_python
def test_code_at_the_addresses_of_freed_code_has_its_own_name(python):
    measure(python, SCENES, "successors", flags=["--rate", "1000"])
    result = Result()

    for number in range(10, 30):
        name = f"made{number}.job{number}"
        assert result.total("cpu_time", under=name) > 0, name
        assert result.total("bytes_written", under=name) == number


def test_walking_a_deep_stack_at_every_call_counts_as_overhead():
    measure(sys.executable, SCENES, "writes_far_down")

    assert json.loads(tarry("report", "--format", "json").stdout)["run"]["overhead"] > 0.15


def test_an_unknown_build_keeps_its_native_frames_and_says_so():
    shutil.copy(sys.executable, "python3.99")
    measure("./python3.99", "-c", "sum(i * i for i in range(5_000_000))")
    summary = " ".join(tarry("report").stdout.split())

    assert Result().total("cpu_time", under="_PyEval_EvalFrameDefault") > 0
    assert "Python code" in summary and "frames cannot be read" in summary


def test_an_imbalance_is_named_in_the_script_s_own_terms():
    done = measure(sys.executable, UNEVEN, launcher=mpirun(2))
    findings = json.loads(tarry("report", "--format", "json").stdout)["findings"]
    text = next(finding["text"] for finding in findings if finding["kind"] == "imbalance")
    result = Result()

    assert f"MPI_Allgather, called from uneven.<module> ({line(UNEVEN, 'gather')})" in text
    assert "longer in uneven.refine (uneven.py:" in text
    waited = result.total("time", leaf="MPI_Allgather", rank=1)
    assert waited == pytest.approx(float(done.stdout), rel=0.2, abs=0.1)
    assert result.total("visits", under="uneven.early", leaf="MPI_Barrier", rank=1) == 20
    assert result.total("visits", under="uneven.late", leaf="MPI_Barrier", rank=1) == 40


def test_pickling_takes_no_time_of_other_code():
    script = PROGRAMS / "python/pickles.py"
    measure(sys.executable, "-B", script, launcher=mpirun(1))
    result = Result()
    starved = result.total("runnable_time")

    assert result.total("time", "scenes.burn") == pytest.approx(0.5, abs=0.15 + starved)
    assert result.total("mpi") - result.total("mpi", "MPI_Init_thread") > 0.1


def test_threads_that_take_turns_at_the_interpreter_are_not_called_uneven():
    measure(sys.executable, SCENES, "rivals")
    findings = json.loads(tarry("report", "--format", "json").stdout)["findings"]
    texts = " ".join(finding["text"] for finding in findings)

    assert "Python's interpreter lock (GIL)" in texts
    assert "_bootstrap" not in texts
