"""The counting library, and PerfSuite's files."""

import glob
import pathlib
import shutil
import xml.etree.ElementTree as ElementTree

import pytest
from pytest import approx

from counting import PREFIX, needs_events, printed, stores_in, totals
from harness import PROGRAMS, ROOT, Result, measure, run, tarry

SEEDS = ROOT / "tests/fuzz/seeds/perfsuite"
LINKING = [f"-I{PREFIX}/include", f"-L{PREFIX}/lib", f"-Wl,-rpath,{PREFIX}/lib"]


def event_list(*names):
    events = "".join(f'<ps_hwpc_event type="native" name="{name}"/>\r\n' for name in names)
    text = f'\ufeff<?xml version="1.0"?><ps_hwpc_eventlist class="PAPI"><!-- mine -->{events}'
    pathlib.Path("events.xml").write_bytes((text + "</ps_hwpc_eventlist>").encode())
    return {"PS_HWPC_CONFIG": "events.xml"}


@needs_events
def test_the_c_api_counts_only_while_started(build):
    lines = run(build("counters/own_counts.c", *LINKING, "-ltarry-counters")).stdout.splitlines()
    assert "did you mean page-faults" in lines[0]
    assert lines[1:] == ["0 0", "30 1", "42 1", "5 1", "task-clock 1"]


@needs_events
def test_a_program_for_perfsuite_builds_unchanged_and_its_reports_are_read(build):
    program = build("counters/perfsuite_user.c", "-no-pie", *LINKING, "-lpshwpc", "-lperfsuite")
    stores = stores_in(program)
    assert run(program, env=event_list(stores, "page-faults")).stdout == "2 page-faults 40 1\n"
    for operands in ["counts.*.xml"], glob.glob("counts.*.xml"):
        result = Result(*operands)
        assert [result.total(stores, rank=0, thread=thread) for thread in (0, 1)] == [40, 7]
    assert "did you mean" in run(program, env=event_list("page-falts"), status=1).stdout


@needs_events
@pytest.mark.unsanitized
@pytest.mark.parametrize("flags", [[], ["-lpshwpc", "-lperfsuite"]])
def test_tarry_cc_supplies_the_library_to_programs_that_call_it(flags):
    for name in "perfsuite_user", "known":
        source = PROGRAMS / f"counters/{name}.c"
        tarry("cc", "gcc", "-D_GNU_SOURCE", "-no-pie", "-pthread", source, "-o", name, *flags)
    events = event_list(stores_in("perfsuite_user"), "page-faults")
    assert run("./perfsuite_user", env=events).stdout == "2 page-faults 40 1\n"
    assert str(PREFIX) not in run("readelf", "-d", "known").stdout


@needs_events
def test_fortran_has_both_interfaces(build):
    program = build("counters/own_counts.f90", *LINKING, "-lpshwpc", cc="gfortran")
    name, count, *rest = run(program, env=event_list("page-faults")).stdout.split()
    assert (name, rest) == ("page-faults", ["1.0", "0"]) and int(count) == approx(2000, abs=100)
    assert totals(*glob.glob("fortran.*.xml"))["page-faults"]["value"] == approx(2000, abs=100)


@needs_events
@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")
def test_java_counts_through_the_jar():
    source, jar = PROGRAMS / "counters/OwnCounts.java", PREFIX / "lib/tarry-counters.jar"
    lines = run("java", "-cp", jar, source).stdout.splitlines()
    assert lines[0] == "page-faults true true 1.0" and "did you mean page-faults" in lines[1]


def test_counts_give_perfsuites_derived_metrics_and_ones_own():
    found = totals(SEEDS / "counts.xml", "--metric-file", SEEDS / "metrics.xml")
    assert found["PAPI_TOT_CYC"]["value"] == 6e9
    expected = {"ipc": 1.5, "mflops": 200, "mflops_wall": 300, "l1_hit_rate": 0.9}
    expected |= {"l1_line_reuse": 9, "l1_bandwidth": 9600, "PS_GAP": -3, "Twice_over": 6e9}
    assert {name: found[name]["value"] for name in expected} == approx(expected)
    assert found["PS_GAP"]["meaning"] == "Cycles less instructions, in billions"


def test_a_profile_is_read_from_standard_input_by_line():
    text = (SEEDS / "profile.xml").read_text()
    table = tarry(
        "report", "-", "-f", "tsv", "-d", "lines", "-m", "PAPI_TOT_CYC", input=text
    ).stdout
    assert table.splitlines()[1:] == [
        "PAPI_TOT_CYC\tsolve;app.c:12\t0\t0\t3000",
        "PAPI_TOT_CYC\tsolve;app.c:14\t0\t0\t5000",
        "PAPI_TOT_CYC\t<libm.so>\t0\t0\t1000",
    ]
    cut = tarry("report", "-", input=text[: len(text) // 2], status=1)
    assert "line" in cut.stderr


def test_samples_by_address_find_their_function(build):
    program = build("counters/known.c", "-no-pie")
    address = next(line for line in run("nm", program).stdout.splitlines() if "store_300" in line)
    pathlib.Path("raw.xml").write_text(
        '<hwpcreport mode="profile"><hwpcprofiledata><profileinfo><profileevent>PAPI_FP_INS'
        "</profileevent><threshold>100</threshold></profileinfo>"
        f'<module file="{program}" offset="0"><samples><sample pc="{address.split()[0]}">4</sample>'
        "</samples></module></hwpcprofiledata></hwpcreport>"
    )
    assert Result("raw.xml").total("PAPI_FP_INS", leaf="store_300") == 400


@needs_events
def test_stat_takes_an_event_list_and_exports_come_back_the_same(build):
    known = build("counters/known.c", "-no-pie", name="a<b&c")
    stores = stores_in(known)
    event_list(stores)
    done = tarry("stat", "--event-list", "events.xml", "-o", "counted", known, "nap", "stores")
    assert printed(done, stores) == "400"
    tarry("export", "counted", "--to", "perfsuite", "-o", "counts.xml")
    report = ElementTree.parse("counts.xml").getroot()
    assert report.tag == "multihwpcreport" and report.findtext(".//hwpcevent") == "400"
    assert "a<b&c" in report.findtext(".//command") and Result("counts.xml").total(stores) == 400

    measure(known, "stores", "spin", flags=["-e", stores])
    for metric in stores, "cpu_time":
        tarry("export", "--to", "perfsuite", "--metric", metric, "-o", "profile.xml")
        for leaf in "store", "spin":
            original = Result().total(metric, leaf=leaf)
            assert Result("profile.xml").total(metric, leaf=leaf) == approx(original, abs=1e-4)


@pytest.mark.parametrize(
    "option, text, cause",
    [
        ("--event-list", "<psmetrics/>", "no event list"),
        ("--event-list", "<ps_hwpc_eventlist><ps_hwpc_event", "line 1"),
        ("--event-list", "# nothing\n", "names no event"),
        ("--metric-file", "<psmetrics><metric><name>a</name></metric></psmetrics>", "lacks"),
        ("--metric-file", "a = 1\nb = (2", "file:2"),
    ],
)
def test_a_bad_file_is_refused_with_its_fault(option, text, cause):
    pathlib.Path("file").write_text(text)
    assert cause in tarry("stat", option, "file", "true", status=125).stderr
