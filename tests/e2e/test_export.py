"""tarry export, checked with each format's own reader or its published layout."""

import ast
import collections
import gzip
import itertools
import json
import pathlib
import re
import resource
import signal
import sqlite3
import subprocess
import tarfile
from xml.etree import ElementTree

import pytest
from pytest import approx

import profile_files as files
from harness import ROOT, TARRY, Result, measure, mpirun, run, tarry

FORMATS = ["cube", "otf2", "perfetto", "pprof", "speedscope", "gmon", "tau", "sqlite"]


@pytest.fixture(scope="module")
def program(build):
    return build("report/uneven.c", "-fno-optimize-sibling-calls", cc="mpicc.openmpi")


@pytest.fixture(scope="module")
def experiment(program, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "experiment"
    measure(program, launcher=mpirun(2), output=path)
    return path


def export(source, to, *flags, output="out", **options):
    done = tarry("export", source, "--to", to, "-o", output, *flags, **options)
    return done.stderr if options.get("status") else pathlib.Path(output)


def values(source, *flags, metric=None):
    cells = Result(source, *flags).cells
    return {
        (cell.metric, ";".join(cell.path), cell.rank, cell.thread)[bool(metric) :]: cell.value
        for cell in cells
        if metric in (None, cell.metric)
    }


def decode(schema, message, data):
    """A protocol buffer as nested lists by field, through protoc."""
    folder = ROOT / "src" / "export" / "protobuf"
    command = ["protoc", f"-I{folder}", "-I.", f"--decode={message}", schema]
    stack = [collections.defaultdict(list)]
    for line in subprocess.check_output(command, input=data).decode().splitlines():
        name, _, value = line.strip().partition(" ")
        if value == "{":
            stack[-1][name].append(collections.defaultdict(list))
            stack.append(stack[-1][name][-1])
        elif name == "}":
            stack.pop()
        else:
            stack[-1][name[:-1]].append(ast.literal_eval(value.replace("true", "1")))
    return stack[0]


@pytest.mark.parametrize("detail", ["functions", "loops", "lines"])
def test_cube_reads_back_the_same(experiment, detail):
    cube = export(experiment, "cube", "--detail", detail)
    for shown in {"functions", detail}:
        assert values(cube, "--check", "-d", shown) == approx(values(experiment, "-d", shown))


def test_cube_has_a_metric_tree_whose_parts_fit(experiment, build):
    below = metric_tree(experiment)
    assert {"mpi", "comp"} <= set(below["time"]) and "mpi_barrier_wait" in below["mpi"]
    measure(build("threads/openmp.c", "-fopenmp"), "barrier", output="threads")
    assert "omp_ebarrier_wait" in metric_tree("threads")["omp_time"]


def metric_tree(experiment):
    with tarfile.open(export(experiment, "cube")) as archive:
        anchor = ElementTree.parse(archive.extractfile("anchor.xml"))
    below = {
        metric.findtext("uniq_name"): [
            part.findtext("uniq_name") for part in metric.findall("metric")
        ]
        for metric in anchor.iter("metric")
    }
    total = Result(experiment).total
    assert all(sum(map(total, parts)) <= total(name) + 1e-6 for name, parts in below.items())
    return below


def test_tau_reads_back_the_same_and_has_the_totals(experiment):
    directory = export(experiment, "tau")
    assert values(directory, metric="TIME") == approx(values(experiment, metric="time"), abs=1e-9)
    text = (directory / "profile.1.0.0").read_text()
    assert re.search(r'^"MPI_Barrier" 20 0 .* GROUP="MPI"', text, re.M)
    total = float(re.search(r'^"step \[[^"=]*" \S+ \S+ \S+ (\S+)', text, re.M)[1])
    assert total / 1e6 == approx(Result(experiment).total("time", "step", rank=1))


def test_tau_keeps_a_root_apart_from_a_callee_of_its_name():
    pathlib.Path("a.folded").write_text("a;b 1\nb;c 2\n")
    assert values(export("a.folded", "tau"), metric="weight") == values("a.folded", metric="weight")


def test_sqlite_has_every_cell_and_the_causes(experiment):
    database = sqlite3.connect(export(experiment, "sqlite"))
    assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert database.execute("PRAGMA foreign_key_check").fetchall() == []
    query = "SELECT metric, callpath, rank, thread, sum(value) FROM profile GROUP BY 1, 2, 3, 4"
    assert {row[:4]: row[4] for row in database.execute(query)} == approx(values(experiment))
    query = "SELECT name FROM causes JOIN callpaths ON node = cause_node"
    assert ("extra",) in database.execute(query)


def test_speedscope_has_each_threads_stacks(experiment):
    file = json.loads(export(experiment, "speedscope").read_text())
    names, found = [frame["name"] for frame in file["shared"]["frames"]], collections.Counter()
    for profile in file["profiles"]:
        where = tuple(map(int, re.findall(r"\d+", profile["name"])[:2]))
        assert (profile["type"], profile["unit"]) == ("sampled", "seconds")
        assert profile["endValue"] == approx(sum(profile["weights"]), abs=1e-6)
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
            found[(";".join(names[frame] for frame in stack), *where)] += weight
    assert found == approx(values(experiment, metric="time"), abs=1e-8)


def test_pprof_has_every_metric_with_lines(experiment):
    data = gzip.decompress(export(experiment, "pprof").read_bytes())
    profile = decode("pprof.proto", "pprof.Profile", data)
    text = profile["string_table"]
    names = {each["id"][0]: text[each["name"][0]] for each in profile["function"]}
    lines = {each["id"][0]: each["line"][0] for each in profile["location"]}
    metrics = [text[each["type"][0]] for each in profile["sample_type"]]
    found, lines_of_extra = collections.Counter(), set()
    for sample in profile["sample"]:
        stack = [lines[location] for location in reversed(sample["location_id"])]
        path = ";".join(names[line["function_id"][0]] for line in stack)
        where = [sum(label["num"]) for label in sample["label"]]
        lines_of_extra |= set(stack[-1]["line"] if path.endswith("extra") else [])
        for metric, unit, value in zip(
            metrics, profile["sample_type"], sample["value"], strict=True
        ):
            scale = 1e-9 if text[unit["unit"][0]] == "nanoseconds" else 1
            found[(metric, path, *where)] += value * scale
    expected = values(experiment)
    assert {key: found[key] for key in expected} == approx(expected, abs=1e-7)
    assert text[0] == "" and text[profile["default_sample_type"][0]] == "cpu_time"
    assert lines_of_extra & {25, 26}


def test_gprof_reads_the_times_and_callers(experiment, program):
    report = run("gprof", "--brief", program, export(experiment, "gmon")).stdout
    for function in "balanced", "extra":
        seconds = float(re.search(rf"^ *\S+ +\S+ +(\S+) .* {function}$", report, re.M)[1])
        assert seconds == approx(Result(experiment).total("cpu_time", function), abs=0.011)
    assert re.search(r" step \[\d+\]\n\[\d+\] .* extra \[", report)


def test_gmon_holds_more_than_a_bin_can(program):
    metric = files.CubeMetric("time", [[1], [200_000]])
    files.write_tar("long.cubex", files.cube_members([(None, "main"), (0, "step")], [metric], [0]))
    assert "--binary" in export("long.cubex", "gmon", status=1)
    output = export("long.cubex", "gmon", "--binary", program)
    assert re.search(r" 200000\.00 .* step", run("gprof", "-bp", program, output).stdout)


def perfetto_events(path):
    """By thread: (type, nanoseconds, name, event)."""
    pathlib.Path("trace.proto").write_text(
        'syntax = "proto2"; import "perfetto.proto"; message Trace { repeated Any packet = 1; }'
        "message Any { optional uint64 time = 8; optional uint32 sequence = 10;"
        "optional perfetto.TrackEvent event = 11; optional perfetto.InternedData interned = 12;"
        "optional uint32 flags = 13; optional perfetto.Defaults defaults = 59;"
        "optional perfetto.Track track = 60; }"
    )
    names, threads, events = {}, {}, collections.defaultdict(list)
    for packet in decode("trace.proto", "Trace", path.read_bytes())["packet"]:
        sequence = packet["sequence"][0]
        for thread in (thread for track in packet["track"] for thread in track["thread"]):
            threads[sequence] = thread["thread_name"][0]
        for name in (name for data in packet["interned"] for name in data["event_names"]):
            names[sequence, name["iid"][0]] = name["name"][0]
        for event in packet["event"]:
            name = event["name_iid"] and names[sequence, event["name_iid"][0]]
            events[threads[sequence]].append((event["type"][0], packet["time"][0], name, event))
    return events


def test_perfetto_has_exact_calls_inside_sampled_frames(experiment):
    events = perfetto_events(export(experiment, "perfetto"))
    for rank in 0, 1:
        own, stack, slices = events[f"rank {rank} thread 0"], [], collections.defaultdict(list)
        assert [time for _, time, *_ in own] == sorted(time for _, time, *_ in own)
        for kind, time, name, _ in own:
            if kind == 1:
                stack.append((name, time))
            elif kind == 2:
                slices[";".join(name for name, _ in stack)].append((time - stack.pop()[1]) / 1e9)
        barriers = slices["main;step;MPI_Barrier"]
        assert not stack and len(barriers) == 20
        assert sum(barriers) == approx(Result(experiment).total("time", "MPI_Barrier", rank=rank))
        assert bool(slices["main;step;extra"]) == (rank == 0)


def test_perfetto_joins_each_send_to_its_receive(build):
    writer = build(ROOT / "bench" / "halo_trace.c", f"-I{ROOT / 'src'}", "-lopen-trace-format2")
    run(writer, "trace", 3, 20)
    events = [each for own in perfetto_events(export("trace", "perfetto")).values() for each in own]
    sent, received = (
        {flow: time for _, time, _, event in events for flow in event[field]}
        for field in ("flow_ids", "terminating_flow_ids")
    )
    total = Result("trace").total
    assert len(sent) == total("comms_send") + total("syncs_send") > 0
    assert sent.keys() == received.keys() and all(sent[flow] <= received[flow] for flow in sent)


def test_perfetto_gets_no_slice_deeper_than_it_can_hold():
    pathlib.Path("deep.c").write_text(
        "#include <unistd.h>\n"
        "int down(int n) { return n ? down(n - 1) + 1 : usleep(50000); }\n"
        "int main(void) { return down(600) != 600; }\n"
    )
    run("gcc", "-g", "deep.c", "-o", "deep")
    measure("./deep")
    (events,) = perfetto_events(export("experiment", "perfetto")).values()
    depths = list(itertools.accumulate({1: 1, 2: -1}[kind] for kind, *_ in events))
    assert (max(depths), depths[-1]) == (254, 0)
    assert "usleep" in [name for _, _, name, _ in events]


def test_tau_does_not_grow_with_the_square_of_the_depth():
    frames = [f"f{depth % 3}" for depth in range(100_000)]
    pathlib.Path("deep.folded").write_text(f"{';'.join(frames)};leaf 5\nf0;f1 2")
    cells = Result(export("deep.folded", "tau")).cells
    assert [(cell.path, cell.value) for cell in cells if cell.metric == "weight"] == [
        (frames[:2], 2),
        ([*frames[:255], "leaf"], 5),
    ]


def test_names_stay_text_in_every_format():
    names = ['a"</name>&', "b => c') --", "\x01\x1b[31m\udcff\uffff"]
    pathlib.Path("odd.folded").write_bytes(f"{';'.join(names)} 5".encode(errors="surrogateescape"))
    names[2] = "??[31m??"
    assert Result(export("odd.folded", "cube", output="cube")).cells[0].path == names
    frames = json.loads(export("odd.folded", "speedscope", output="json").read_text())["shared"]
    assert [frame["name"] for frame in frames["frames"]] == names
    database = sqlite3.connect(export("odd.folded", "sqlite", output="file:db").resolve())
    assert database.execute("SELECT callpath FROM profile").fetchall() == [(";".join(names),)]
    cells = Result(export("odd.folded", "tau", output="tau")).cells
    assert [(len(cell.path), cell.value) for cell in cells if cell.metric == "weight"] == [(3, 5)]


def test_only_an_export_of_the_same_kind_is_replaced(experiment):
    for to in set(FORMATS) - {"otf2", "tau"}:
        export(experiment, to, output=to)
        export(experiment, to, output=to)
        pathlib.Path("notes").write_text("\nmine")
        assert "--force" in export(experiment, to, output="notes", status=1)
        assert pathlib.Path("notes").read_text() == "\nmine"
    export(experiment, "cube", "--force", output="notes")
    assert "belongs to the input" in export("notes", "cube", "--force", output="notes", status=1)
    assert "new or empty" in export(experiment, "tau", output=".", status=1)


@pytest.mark.parametrize("to", FORMATS)
def test_a_full_disk_leaves_nothing_behind(experiment, to, monkeypatch):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))

    tarry("report", experiment)
    if to == "otf2":  # the library loses its own writers when it cannot close them
        monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")
    assert "cannot write" in export(experiment, to, status=1, preexec_fn=limit_files)
    assert {path.name for path in pathlib.Path().iterdir()} <= {"cache"}


def test_what_an_input_lacks_is_said(experiment):
    assert "is a profile" in export(export(experiment, "cube"), "otf2", output="trace", status=1)
    tarry("analyze", experiment, "-o", "result")
    assert "without the events" in export("result", "perfetto", output="trace", status=1)
    assert "unknown metric" in export(experiment, "tau", "-m", "tim", output="trace", status=1)
    assert not pathlib.Path("trace").exists()
    assert "takes no --metric" in export(experiment, "cube", "-m", "time", status=2)
    assert "speedscope" in export(experiment, "speedscop", status=2)


def test_standard_output_can_take_an_export(experiment):
    command = [TARRY, "export", experiment, "--to", "speedscope", "-o", "-"]
    assert run(*command).stdout == export(experiment, "speedscope").read_text()
