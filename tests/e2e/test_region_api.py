"""Named regions: tarry's API, Score-P's macros and NVTX."""

import glob
import re

import pytest

from harness import TARRY, Result, measure, run
from instrumented import SOURCES, by_name, by_path, instrument, own_clock

INCLUDE = TARRY.parents[1] / "include"


@pytest.fixture(params=["-O0", "-O2"])
def named(request, build):
    """Without `tarry cc` or any library."""
    return build("regions/named.c", request.param, f"-I{INCLUDE}")


def test_regions_hold_their_samples_and_exact_times(named):
    run(named, "nested")
    expected = own_clock(measure(named, "nested"))
    result = Result("experiment", "--check")
    assert by_path(result=result) == {
        f"main;nested;step{below}": 20 for below in ("", ";brief", ";helped")
    }
    for name, seconds in expected.items():
        assert seconds * 0.99 < result.total("time", under=name) < seconds * 1.1 + 0.02
    assert result.share("cpu_time", ["nested", "step", "work"]) > 0.7


def test_a_phase_ends_the_one_before(named):
    measure(named, "phases")
    assert by_path() == {"main;phases;read": 3, "main;phases;solve": 3}


def test_parameters_and_metrics(named):
    measure(named, "values")
    result = Result()
    assert by_path(result=result)["main;values;level;n=-1;kind=late"] == 2
    assert by_path("balance", result)["main;values;level;n=0;kind=late"] == -3 - 5
    assert result.total("cells") == 6 * 2**40
    assert result.total("user_time") == 1.5


def test_nothing_is_counted_in_a_pause():
    paused = own_clock(measure(instrument("named.c"), "pauses"))["<paused>"]
    result = Result("experiment", "--check")
    assert by_path(result=result)["main;pauses;step;work"] == by_name(result=result)["step"] == 5
    assert paused * 0.99 < result.total("time", under="<paused>") < paused * 1.1 + 0.02


def test_misuse_is_repaired_and_told_once(named):
    measure(named, "misuse")
    result = Result("experiment", "--check")
    visits = by_path(result=result)
    assert visits["main;misuse;outer"] == visits["main;misuse;guard"] == 5
    assert visits["main;misuse;last"] == 1
    assert result.total("time", under="last") > 1e-3
    told = re.findall(r"Region '(\w+)'", result.warnings)
    assert sorted(told) == ["forgotten", "last", "skipped", "stray"]


def test_recursive_regions(named):
    measure(named, "recursion")
    assert by_name() == {"level": 2**15 - 1}


def test_scorep_macros():
    strict = "-Wall", "-Wextra", "-Werror"
    run("gcc", *strict, f"-I{INCLUDE}", SOURCES / "scorep.c", "-o", "inert")
    measure(instrument("scorep.c", *strict))
    result = Result()
    visits = by_path(result=result)
    assert visits["main;shared;step"] == 3
    assert result.total("visits", ["step", "instance=3", "solve"], "size=1") == 1
    assert result.total("residual", "size=0") == 1
    assert not any("unseen" in path for path in visits)


def test_fortran():
    program = instrument("named.F90", "-fno-inline", cc="gfortran")
    assert run(program).stdout.split() == ["F"]
    assert measure(program).stdout.split() == ["T"]
    result = Result()
    assert result.total("visits", ["solve", "step", "grid::relax", "sweep"], "size=8") == 4
    assert result.total("cells", "sweep") == 32
    assert result.total("error", ["solve"], "step") == 0.5
    assert not any("tarry" in path for path in by_path(result=result))


def test_nvtx_ranges(build):
    headers = glob.glob("/usr/local/cuda*/include/nvtx3") + glob.glob("/usr/include/nvtx3")
    if not headers:
        pytest.skip("no NVTX headers")
    measure(build("gpu/nvtx_ranges.c", f"-I{headers[0]}/.."))
    visits = by_path()
    for path in "outer", "outer;größe", "outer;registered", "first", "first;second":
        assert visits[f"main;{path}"] == 3
    assert Result().warnings.count("popped where none was open") == 1
