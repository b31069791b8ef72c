"""Other tools' profiles as inputs. The answers follow from what is written into the files."""

import gzip
import json
import pathlib
import random
import re
import shutil

import pytest
from pytest import approx

import profile_files as files
from harness import Result, run, tarry
from profile_files import CubeMetric

TREE = [
    (None, "main"),
    (0, "solve<a & b>"),
    (1, "flux"),
    (2, "limit"),
    (0, "exchange"),
    (4, "MPI_Recv"),
    (None, "helper"),
]
SECONDS = [[1, 1], [2, 2], [8, 2], [0.5, 0], [0, 0], [0, 6.5], [0, 0]]
VISITS = [[1, 1], [10, 10], [20, 20], [40, 0], [10, 10], [10, 10], [1, 0]]


def cells_of(tree, rows, scale=1):
    paths = []
    for parent, name in tree:
        paths.append(name if parent is None else f"{paths[parent]};{name}")
    pairs = ((path, enumerate(row)) for path, row in zip(paths, rows))
    return {(path, rank): value * scale for path, row in pairs for rank, value in row if value}


def read(path, metric, *flags):
    cells = Result(path, *flags).cells
    return {(";".join(cell.path), cell.rank): cell.value for cell in cells if cell.metric == metric}


def members(*more, **options):
    metrics = [
        CubeMetric("visits", VISITS, dtype="UINT64", unit="occ"),
        CubeMetric("time", SECONDS, "INCLUSIVE"),
    ]
    return files.cube_members(TREE, [*metrics, *more], [0, 1], **options)


def cube(*more, **options):
    return files.write_tar("profile.cubex", members(*more, **options))


def write(path, text):
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(path).write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def refusal(path, *flags):
    done = tarry("report", path, *flags, status=1)
    assert done.stdout == ""
    return done.stderr


def findings(path):
    return json.loads(tarry("report", path, "-v", "summary", "-f", "json").stdout)["findings"]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("compressed", [False, True])
def test_cube_values_in_each_encoding(order, compressed):
    misses = CubeMetric("misses", VISITS, "INCLUSIVE", "INT32", "#")
    path = cube(misses, order=order, compressed=compressed)
    assert read(path, "time") == cells_of(TREE, SECONDS)
    assert read(path, "visits") == read(path, "misses") == cells_of(TREE, VISITS)


@pytest.mark.parametrize("seed", range(5))
def test_cube_values_of_random_trees(seed):
    generator, tree, path = random.Random(seed), [], []
    for node in range(60):
        path = path[: generator.randrange(len(path) + 1)] if generator.random() < 0.5 else path
        tree.append((path[-1] if path else None, f"f{node}"))
        path.append(node)
    rows = [[generator.choice([0, generator.random()]) for _ in range(3)] for _ in tree]
    metric = CubeMetric("time", rows, "INCLUSIVE")
    files.write_tar("a.cubex", files.cube_members(tree, [metric], [2, 0, 1]))
    by_rank = [[row[1], row[2], row[0]] for row in rows]
    assert read("a.cubex", "time") == approx(cells_of(tree, by_rank))


def test_wrong_tar_checksums_do_not_matter():
    data = pathlib.Path(cube()).read_bytes()
    write("profile.cubex", re.sub(rb"0\d{5}\0 ", b"000001\0 ", data))
    assert read(".", "time") == cells_of(TREE, SECONDS)


def test_extremes_are_listed_but_never_added():
    path = cube(CubeMetric("min_time", SECONDS, dtype="MINDOUBLE"))
    assert read(path, "min_time") == cells_of(TREE, SECONDS)
    assert "cannot be added up" in tarry("report", path, "-m", "min_time", status=2).stderr


def test_what_cannot_be_trusted_is_said():
    wrapped = CubeMetric("misses", [[-5, 0]] + [[0, 0]] * 6, dtype="UINT64", unit="#")
    result = Result(cube(wrapped, CubeMetric("ratio", SECONDS, "POSTDERIVED")))
    assert result.total("misses") == -5
    assert re.search("formulas.*: ratio", result.warnings)
    assert re.search("negative.*: misses", result.warnings)


def test_an_imbalance_of_ranks_is_found_in_the_sums():
    first, second = findings(cube())[:2]
    assert first["saving"] == approx((11.5 - 5) / 2)
    assert first["text"].startswith("Rank 0 computes 3.25 s longer")
    assert first["cause_callpath"].endswith("flux")
    assert "cannot tell how much of that is waiting" in second["text"]


def test_an_imbalance_of_threads_leaves_serial_work_out():
    tree = [(None, "main"), (0, "read"), (0, "parallel")]
    metric = CubeMetric("time", [[1, 0], [5, 0], [2, 6]])
    files.write_tar("a.cubex", files.cube_members(tree, [metric], [0, 0]))
    assert findings("a.cubex")[0]["saving"] == approx(2)
    assert findings("a.cubex")[0]["text"].startswith("Thread 1 computes")


def each_kind():
    write("tau/profile.0.0.0", files.tau_profile([("main", 1, 5)]))
    return [
        cube(),
        "tau",
        files.write_hpctoolkit("database", TREE, SECONDS),
        write("gmon.out", files.gmon_file([3], [])),
        write("stacks.txt", "main;work 3\n"),
    ]


def test_every_view_and_verb_takes_every_kind():
    views = re.findall(r"^  (\S+)", tarry("report", "--help").stdout.split("Views")[1], re.M)
    for path in each_kind():
        for view in views[: views.index("paths")]:
            text = tarry("report", path, "--view", view, "--check").stdout
            assert "samples," not in text and "Nothing waits" not in text
        tarry("analyze", path, "-o", "result")
        assert Result("result").cells == Result(path).cells
        shutil.rmtree("result")
        tarry("diff", path, path)
        tarry("view", path, "-o", "page.html")


def test_a_truncated_cube_is_never_misread():
    whole = pathlib.Path(cube()).read_bytes()
    for size in range(512, len(whole.rstrip(b"\0")), 256):
        assert "cut short" in refusal(write("cut.cubex", whole[:size]))


@pytest.mark.parametrize(
    "member, old, new, cause",
    [
        ("anchor.xml", b"</program>", b"</progra>", "line .*: the XML is damaged"),
        ("anchor.xml", b'calleeId="2"', b'calleeId="99"', "region that is not defined"),
        ("anchor.xml", b'location Id="1"', b'location Id="7"', "no location has the id 1"),
        ("anchor.xml", b"visits<", b"time<", "two metrics are named 'time'"),
        ("anchor.xml", b"<rank>1<", b"<rank>99999999<", "more than .* ranks"),
        ("1.data", b"CUBEX.DATA", b"CUBEX.DATA\0", "metric time: it has 97 bytes"),
        ("1.data", b"\0\0\0\0\0\0\x27\x40", b"\0\0\0\0\0\0\xf0\x7f", "impossible value"),
        ("0.index", b"\6\0\0\0", b"\x60\0\0\0", "call path that is not defined"),
    ],
)
def test_damage_to_a_cube_is_named(member, old, new, cause):
    damaged = members()
    assert old in damaged[member]
    damaged[member] = damaged[member].replace(old, new)
    assert re.search(cause, refusal(files.write_tar("bad.cubex", damaged)))


def with_anchor(change):
    changed = members()
    changed["anchor.xml"] = change(changed["anchor.xml"])
    return files.write_tar("changed.cubex", changed)


def with_doctype(doctype):
    return with_anchor(lambda xml: xml.replace(b"<cube ", doctype.encode() + b"<cube "))


def test_xml_reaches_nothing_outside_itself():
    run("mkfifo", "pipe")  # whoever opened it would hang
    pipe = pathlib.Path("pipe").resolve()
    assert read(with_doctype(f'<!DOCTYPE cube SYSTEM "{pipe}">'), "time") == cells_of(TREE, SECONDS)
    for entity in f'e SYSTEM "{pipe}"', f'% e SYSTEM "{pipe}"', 'e "text"':
        assert "entity 'e'" in refusal(with_doctype(f"<!DOCTYPE cube [<!ENTITY {entity}>]>"))


def test_deep_call_trees_are_read_and_absurd_xml_is_refused():
    tree = [(node - 1 if node else None, "f") for node in range(3000)]
    metric = CubeMetric("time", [[1]] * len(tree), "INCLUSIVE")
    files.write_tar("deep.cubex", files.cube_members(tree, [metric], [0]))
    assert "3000 s" in tarry("report", "deep.cubex").stdout
    assert "levels of nesting" in refusal(with_anchor(lambda _: b"<cube>" + b"<a>" * 300_000))
    attributes = b" ".join(b"a%d=''" % number for number in range(20_000))
    assert "attributes in one" in refusal(with_anchor(lambda _: b"<cube " + attributes + b"/>"))


def test_only_xml_namespaces_in_scope_count_towards_their_limit():
    def with_nests(depth):
        nest = b"<a xmlns:n='urn:n'>" * depth + b"</a>" * depth
        return with_anchor(lambda anchor: anchor.replace(b"</cube>", 2 * nest + b"</cube>"))

    assert read(with_nests(2048), "time") == cells_of(TREE, SECONDS)
    assert "XML namespaces" in refusal(with_nests(2049))


def test_a_decompression_bomb_is_refused_unopened():
    claims_much = gzip.compress(b"<cube/>")[:-4] + (1 << 31).to_bytes(4, "little")
    assert "expands to more than" in refusal(with_anchor(lambda _: claims_much))


def tau(timers, **options):
    return write("tau/profile.0.0.0", files.tau_profile(timers, **options)).split("/")[0]


def test_taus_metadata_is_read_escaped_or_not():
    command = "<name>Command Line</name><value>app &lt;in &amp;&amp; a&b</value></metadata>"
    text = files.tau_profile([("main", 1, 100)]).replace("</metadata>", command)
    assert tarry("report", write("profile.0.0.0", text)).stdout.startswith("app <in && a&b ")


def test_tau_paths_do_not_count_twice_and_keep_the_metrics_name():
    main, solve = "int main(int) C [{m.c} {5,1}-{9,1}]  ", "solve [{s.f90} {2,1}-{8,3}]"
    path = tau(
        [
            (main, 1, 100),
            (solve, 4, 2e6),
            (f"{main} => {solve}", 4, 2e6),
            (f"{solve} [ <n> = <10> ]", 3, 1.5e6),
            ("MPI_Send()  ", 9, 300),
            (f"{main} => MPI_Send()  ", 1, 100),
            (f"{main} => {solve} => MPI_Send()  ", 8, 200),
        ]
    )
    expected = {"": 100, ";solve": 2e6, ";MPI_Send": 100, ";solve;MPI_Send": 200}
    assert read(path, "TIME") == {(f"int main(int){p}", 0): us / 1e6 for p, us in expected.items()}
    assert Result(path).total("visits", leaf="MPI_Send") == 9
    assert tarry("report", path, "-m", "time").stdout == tarry("report", path, "-m", "TIME").stdout


def test_tau_paths_of_limited_depth_are_joined_where_that_is_certain():
    edges = ["a => b", "b => c", "a => d", "c => d", "d => e"]
    flat = [("a", 1, 1), ("b", 1, 1), ("c", 1, 1), ("d", 2, 2), ("e", 1, 1)]
    paths = {path for path, _ in read(tau(flat + [(edge, 1, 1) for edge in edges]), "TIME")}
    assert paths == {"a", "a;b", "a;b;c", "a;d", "a;b;c;d", "d;e"}


def test_tau_samples_are_kept_apart_from_the_timers_around_them():
    sample = "[SAMPLE] hot [{h.c} {7}]"
    timers = [("a", 1, 9e6), ("[CONTEXT] a", 8, 0), (sample, 8, 8e6)]
    path = tau([*timers, ("a => [CONTEXT] a", 8, 0), (f"a => [CONTEXT] a => {sample}", 8, 8e6)])
    assert read(path, "TIME") == {("a", 0): 9}
    assert read(path, "TIME_sampled") == {("a;hot", 0): 8}


def test_tau_metrics_ranks_and_line_endings():
    for name in "0.0.0", "0.0.1", "2.0.0":
        for metric in "PAPI_L1_DCM", "TIME":
            text = files.tau_profile([("main", 2, 7e6)], metric).replace("\n", "\r\n")
            write(f"a b/MULTI__{metric}/profile.{name}", "\ufeff" + text.rstrip())
    result = Result("a b")
    assert {(cell.rank, cell.thread) for cell in result.cells} == {(0, 0), (0, 1), (2, 0)}
    assert [result.total(metric) for metric in ("TIME", "PAPI_L1_DCM", "visits")] == [21, 21e6, 6]
    assert "no data: rank 1" in result.warnings


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("templated", "other", "does not start like"),
        (" 2 0 ", " x 0 ", "line 4 is not"),
        ("2 temp", "1 temp", "line 4 should end"),
        ("0 aggregates\n", "", "cut short"),
    ],
)
def test_damage_to_a_tau_profile_is_named(old, new, cause):
    write("tau/profile.0.0.0", files.tau_profile([("a", 1, 5), ("b", 2, 5)]).replace(old, new))
    assert "profile.0.0.0: " in refusal("tau") and cause in refusal("tau")


def test_hpctoolkit_contexts_become_call_paths_with_loops_and_lines():
    names = ["main", "loop:3", "line:4", "PMPI_Send [libx.so]", "progress [libx.so]"]
    tree = [(node - 1 if node else None, name) for node, name in enumerate(names)]
    path = files.write_hpctoolkit("database", tree, [[0, 0], [0, 0], [3, 1], [0, 0], [0, 2]])
    assert read(f"{path}/meta.db", "CPUTIME (sec)", "--detail", "lines") == {
        ("main;loop at a.c:3;a.c:4", 0): 3,
        ("main;loop at a.c:3;a.c:4", 1): 1,
        ("main;loop at a.c:3;MPI_Send;progress", 1): 2,
    }
    assert findings(path)[0]["saving"] == approx(1)


def test_damage_to_an_hpctoolkit_database_is_named():
    files.write_hpctoolkit("database", TREE, SECONDS)
    whole = pathlib.Path("database/profile.db").read_bytes()
    for damaged, cause in [
        (whole[:-20], "profile.db is cut short"),
        (whole[:14] + b"\5" + whole[15:], "version 5"),
        (whole[:0x18] + b"\xff" * 8 + whole[0x20:], "profile.db is damaged"),
    ]:
        write("database/profile.db", damaged)
        assert cause in refusal("database")


@pytest.fixture
def profiled(build):
    program = build("exchange/callers.c", "-pg", "-fno-optimize-sibling-calls")
    run(shutil.copy(program, "./app"))
    return "app"


def test_gmon_finds_its_program_and_agrees_with_gprof(profiled):
    flat = run("gprof", "--brief", "--flat-profile", profiled).stdout
    seconds = float(re.search(r"(\S+) +80 .* spin$", flat, re.M)[1])
    result = Result("gmon.out")
    assert result.total("cpu_time", leaf="spin") == approx(seconds, abs=0.006)
    assert result.total("cpu_time", ["main", "thrice"], "spin") == approx(0.75 * seconds, abs=0.006)
    assert result.total("visits", "once", "spin") == 20
    assert result.total("visits", leaf="descend") == 5
    assert "shared among its callers" in result.warnings


def test_gmon_takes_a_named_program_only_if_it_fits(profiled):
    pathlib.Path("elsewhere").mkdir()
    shutil.move(profiled, "elsewhere")
    assert "--binary" in Result("gmon.out").warnings
    for flags in ["--binary", "elsewhere/app"], ["--search-path", "elsewhere"]:
        assert Result("gmon.out", *flags).total("visits", leaf="spin") == 80
    assert "not written by" in refusal("gmon.out", "--binary", shutil.which("sh"))


@pytest.mark.parametrize("layout", ["<Q", ">Q", "<I", ">I"])
@pytest.mark.parametrize("bsd", [False, True])
def test_gmon_in_each_layout(layout, bsd):
    whole = files.gmon_file([0, 50, 0], [(0x1001, 0x1008, 7)], layout, bsd)
    assert read(write("gmon.out", whole), "cpu_time") == {("0x1006", 0): 0.5}
    assert read("gmon.out", "visits") == {("0x1001;0x1008", 0): 7}
    assert "cut short" in refusal(write("gmon.out", whole[:-1]))


def test_a_call_graph_with_countless_paths_stays_small():
    layers = [(0x2000 + 32 * depth, 0x2010 + 32 * depth) for depth in range(60)]
    arcs = [(a, b, 3) for upper, lower in zip(layers, layers[1:]) for a in upper for b in lower]
    result = Result(write("gmon.out", files.gmon_file([1], arcs)))
    assert result.total("visits") == approx(3 * len(arcs))
    assert len(result.cells) < 40 * len(arcs)


def test_folded_stacks_as_people_save_them():
    text = "\ufeff# a note\r\nmain;f(int, char) 3\r\n\r\nmain;f 2.5\r\nmain;f(int, char)\t4\r\nm 1"
    expected = {("main;f(int, char)", 0): 7, ("main;f", 0): 2.5, ("m", 0): 1}
    assert read(write("my stacks", text), "weight") == expected
    assert "line 2 is not" in refusal(write("a.folded", "a;b 1\na;b one\n"))
    assert "not a tarry experiment" in refusal(write("table.txt", "apples 1\npears 2\n"))


SAVINGS = {
    "UTF-16LE": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "UTF-16BE": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip, joined": lambda text: b"".join(gzip.compress(letter.encode()) for letter in text),
    "gzip of UTF-16": lambda text: gzip.compress(text.encode("utf-16")),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_text_inputs_may_be_compressed_or_in_utf16(saving):
    stacks = write("plain.folded", "main;größe 3\nmain;𝛼 4\n" * 99)
    tarry("export", stacks, "--to", "perfsuite", "-o", "plain.xml")
    tarry("export", stacks, "--to", "tau", "-o", "plain")
    pathlib.Path("saved").mkdir()
    suffix = ".gz" if "gzip" in saving else ""
    names = {stacks: "stacks", "plain.xml": "report", "plain/profile.0.0.0": "saved/profile.0.0.0"}
    for plain, saved in names.items():
        text = pathlib.Path(plain).read_text()
        text = text.replace("UTF-8", "UTF-16") if "UTF-16" in saving else text
        pathlib.Path(saved + suffix).write_bytes(SAVINGS[saving](text))
        assert Result(saved + suffix).cells == Result(plain).cells != []


def test_damage_to_compressed_text_or_utf16_is_named():
    pathlib.Path("a.folded.gz").write_bytes(gzip.compress(b"a;b 1\n" * 99)[:-9])
    assert "a.folded.gz: its compressed data is damaged" in refusal("a.folded.gz")
    pathlib.Path("a.folded").write_bytes("a;b 1".encode("utf-16") + b"\0\xdc")
    assert "UTF-16, but byte 12 is not" in refusal("a.folded")


def test_a_name_cannot_become_a_formula_in_csv():
    text = tarry("report", write("a.folded", "=cmd() 1\n"), "--format", "csv").stdout
    assert '"\'=cmd()"' in text
