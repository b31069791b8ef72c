"""Score-P's filter files, and `tarry score`."""

import json
import os
import pathlib

import pytest

from harness import measure, tarry
from instrumented import by_name, instrument

ALL = {"main", "solver::passed", "scoped", "solver::thrower", "solver::after", "by macro"}


def write_filter(text):
    pathlib.Path("my filter").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    return ["--filter", "my filter"]


@pytest.mark.parametrize("cc", ["g++", "clang++"])
@pytest.mark.parametrize("when", ["compiling", "running"])
def test_names_with_signatures_and_mangled_ones(cc, when):
    option = write_filter(
        "SCOREP_REGION_NAMES_BEGIN\nEXCLUDE solver::*(int) # all\n"
        "INCLUDE MANGLED _ZN6solver6passedEi\nSCOREP_REGION_NAMES_END"
    )
    program = instrument("throwing.cpp", cc=cc, options=option * (when == "compiling"))
    measure(program, flags=option * (when == "running"))
    visits = by_name()
    assert set(visits) == ALL - {"solver::thrower"}
    assert visits["solver::after"] == 7


@pytest.mark.parametrize("cc", ["g++", "clang++"])
def test_no_region_rule_rescues_an_excluded_file(cc):
    option = write_filter(
        "SCOREP_FILE_NAMES_BEGIN EXCLUDE */regions/*.cpp SCOREP_FILE_NAMES_END\n"
        "SCOREP_REGION_NAMES_BEGIN INCLUDE main SCOREP_REGION_NAMES_END\n"
    )
    measure(instrument("throwing.cpp", cc=cc), flags=option)
    assert set(by_name()) == {"scoped"}  # which has no file


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_file_rules_see_paths_without_dots(cc):
    os.makedirs("src/deep")
    os.mkdir("build")
    pathlib.Path("src/a.c").write_text("int main(void) { return 0; }\n")
    option = write_filter(f"SCOREP_FILE_NAMES_BEGIN EXCLUDE {os.getcwd()}/src/a.c")
    tarry("cc", cc, "-g", "build/../src/./deep//../a.c")
    measure("./a.out", output="whole")
    assert score(*option, "whole")[1]["main"]["flt"] == "+"
    measure("./a.out", flags=option)
    assert by_name() == {}


def test_another_syntax_is_refused_before_anything_starts():
    option = write_filter("# for another compiler\n\n.*:solve off\n")
    done = tarry("run", *option, "-o", "experiment", "touch", "started", status=125)
    assert "my filter:3: '.*:solve'" in done.stderr
    assert "my filter:3:" in tarry("cc", *option, "gcc", "-c", "a.c", status=1).stderr
    assert os.listdir() == ["my filter"]


def score(*arguments):
    answer = json.loads(tarry("score", "--format", "json", "-r", *arguments).stdout)
    return answer["estimate"], {row["region"]: row for row in answer["rows"]}


@pytest.mark.parametrize("scene, count", [("paths", 300_000), ("recursion", 50_000)])
def test_the_estimate_is_near_the_traces_size(scene, count):
    program = instrument("functions.c")
    measure(program, scene, count)
    estimate, _ = score("experiment")
    measure(program, scene, count, flags=["--trace", "--no-throttle"], output="traced")
    assert estimate["trace_bytes"] == pytest.approx(os.path.getsize("traced/0.data"), rel=0.2)
    assert score("-c", 2, "experiment")[0]["trace_bytes"] > estimate["trace_bytes"]


def test_the_estimate_takes_the_size_of_calls_from_the_experiment():
    program = instrument("meetings.c", "-fopenmp")
    measure(program, flags=["--trace", "--no-throttle"], env={"OMP_WAIT_POLICY": "passive"})
    size = os.path.getsize("experiment/0.data")
    assert score("experiment")[0]["trace_bytes"] == pytest.approx(size, rel=0.2)


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_the_estimate_allows_for_tasks_that_only_a_trace_keeps_whole(cc):
    program, env = instrument("tasks.c", "-fopenmp", cc=cc), {"OMP_WAIT_POLICY": "passive"}
    measure(program, 26, env=env)
    measure(program, 26, flags=["--trace", "--no-throttle"], output="traced", env=env)
    size = os.path.getsize("traced/0.data")
    assert score("experiment")[0]["trace_bytes"] == pytest.approx(size, rel=0.2)


@pytest.mark.parametrize("kind", ["experiment", "profile.cubex"])
def test_a_proposed_filter_is_previewed_and_works(kind):
    program = instrument("functions.c")
    measure(program, "threads", 100_000)
    tarry("export", "experiment", "--to", "cube", "-o", "profile.cubex")
    tarry("score", "-g", "--where", "visits=400000,timepervisit=100", kind)
    _, rows = score("-f", "initial_scorep.filter", kind)
    assert (rows["leaf"]["flt"], rows["leaf"]["type"], rows["leaf"]["visits"]) == ("+", "USR", 9e5)
    assert (rows["once"]["flt"], rows["threads"]["type"]) == ("-", "COM")
    assert rows["USR-FLT"]["visits"] == rows["USR"]["visits"] - rows["FLT"]["visits"]
    assert "exists" in tarry("score", "-g", kind, status=1).stderr
    measure(program, "paths", 10, flags=["--filter", "initial_scorep.filter"], output="filtered")
    assert set(score("filtered")[1]) == {"ALL", "USR", "REST", "main", "paths", "once", "twice"}


@pytest.mark.parametrize(
    "cc, flag",
    [("g++", "-g"), ("g++", "-g0"), ("g++", "-finstrument-functions"), ("clang++", "-g0")],
)
def test_a_proposed_filter_excludes_constructors_and_all_overloads(cc, flag):
    program = instrument("overloads.cpp", flag, cc=cc)
    measure(program)
    tarry("score", "-g", "--where", "visits=1000,timepervisit=1000", "experiment")
    assert score("-f", "initial_scorep.filter", "experiment")[1]["FLT"]["visits"] == 2000
    measure(program, flags=["--filter", "initial_scorep.filter"], output="filtered")
    assert score("filtered")[1]["ALL"]["visits"] == 1


def test_a_filter_for_one_of_two_overloads_in_a_row_is_previewed_as_partial():
    measure(instrument("overloads.cpp", "-g0", cc="g++"))
    with open("one.filter", "w") as rules:
        rules.write("SCOREP_REGION_NAMES_BEGIN EXCLUDE cell::cell(int)")
    row = score("-f", "one.filter", "experiment")[1]["cell::cell"]
    assert (row["flt"], row["visits"]) == ("*", 2000)
