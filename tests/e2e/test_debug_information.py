"""Every way of keeping DWARF gives the same answers, and those agree with llvm-symbolizer."""

import http.server
import json
import os
import pathlib
import random
import re
import shutil
import threading

import pytest

from harness import Result, measure, run, tarry
from structure import SOURCES, chains, descendants, function, functions, loop_shape, names, symbols


@pytest.fixture
def make(build):
    def with_flags(*flags, cc="g++"):
        sampler = build("binary/sampler.c", "-c", "-g0", name="sampler.o")
        return build("binary/kernels.cpp", *flags, sampler, cc=cc)

    return with_flags


def description(binary, **options):
    """All that is said about a function with loops and inlined calls, but its addresses."""
    tree = function(binary, "physics::System::checked", **options)
    keys = ("name", "file", "line", "call_file", "call_line")
    return [[scope.get(key) for key in keys] for scope in [tree, *descendants(tree)]]


def split(program, name="app", debug_file="app.debug"):
    pathlib.Path(debug_file).parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug_file)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", program, name)


def build_id(program):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]


def knows_source(binary, **options):
    return "loop at kernels.cpp" in tarry("structure", binary, **options).stdout


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize(
    "flags",
    [
        "-gdwarf-2",
        "-gdwarf-3",
        "-gdwarf-4",
        "-gdwarf-5 -gdwarf64",
        "-fdebug-types-section",
        "-gsplit-dwarf",
        "-gdwarf-4 -gsplit-dwarf",
        "-gz",
    ],
)
def test_forms_of_dwarf(make, compiler, flags):
    expected = description(make("-gdwarf-5", cc=compiler))
    assert expected[0][1] == str(SOURCES / "kernels.cpp") and len(expected) > 4
    assert description(make(*flags.split(), cc=compiler)) == expected


@pytest.mark.parametrize("method", ["zlib-gnu", "zstd"])
def test_other_compression(make, method):
    run("objcopy", f"--compress-debug-sections={method}", make(), "app")
    assert description("app") == description(make())


@pytest.mark.parametrize("place", ["app.debug", ".debug/app.debug"])
@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]])
def test_a_debug_link_is_followed_only_to_the_right_file(make, place, flags):
    split(make(*flags), debug_file=place)
    assert description("app") == description(make(*flags))
    split(make("-O1", *flags), name="other", debug_file=place)
    assert not knows_source("app")


@pytest.mark.parametrize("place", ["app.debug", ".debug/app.debug"])
@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]])
def test_an_experiment_keeps_the_debug_file(build, place, flags):
    program = build("runtime/signals.c", "-fno-optimize-sibling-calls", *flags)
    split(program, debug_file=place)
    measure("./app", "reset_all")
    split(build("binary/dropped.c", *flags), debug_file=place)
    result = Result("experiment", "--detail", "lines")
    assert result.share("cpu_time", ["main", "reset_all"]) > 0.9
    assert any(cell.path[-1].startswith("work.h:") for cell in result.cells)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("edit", [("inner", "other"), ("nop", "nop;nop;nop;nop")])
def test_a_rebuilt_dwo_file_is_ignored(compiler, edit):
    def compile_(text):
        pathlib.Path("a.c").write_text(text)
        run(compiler, "-O2", "-g", "-gsplit-dwarf", "-c", "a.c")

    text = 'static void inner(void) { __asm__ volatile("nop"); }\nint main(void) { inner(); }\n'
    compile_(text)
    run(compiler, "a.o", "-o", "app")
    assert [scope["name"] for scope in descendants(function("app", "main"))] == ["inner"]
    compile_(text.replace(*edit))
    assert not list(descendants(function("app", "main", env={"XDG_CACHE_HOME": "/dev/null"})))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gdwarf-5 -gz"])
def test_an_experiment_keeps_split_dwarf(compiler, flags):
    def compile_(callee):
        """Two units with the same file name. Inlined calls in a loop need lists of ranges."""
        for unit, name in enumerate(["first", "second"]):
            directory = pathlib.Path(name)
            directory.mkdir(exist_ok=True)
            (directory / "a.c").write_text(
                f"static volatile long sum; static void {callee}{unit}(long n) "
                "{ if (n & 1) sum += n * n; else sum ^= n / 7; }\n"
                f"void {name}(void) {{ for (long i = 0; i < 50000000; i++) {callee}{unit}(i); }}\n"
                + unit * "void first(void); int main(void) { first(); second(); }\n"
            )
            options = ["-O2", "-g", "-gsplit-dwarf", *flags.split(), "-c", "a.c"]
            run(compiler, *options, "-o", directory.resolve() / "a.o" if unit else "a.o", cwd=name)
        run(compiler, *flags.split(), "first/a.o", "second/a.o", "-o", "app")

    compile_("inner")
    measure("./app", flags=["--rate", "4000"])
    compile_("other")
    result = Result()
    assert result.total("cpu_time", "inner0") > result.total("cpu_time", "first") / 8 > 0
    assert result.total("cpu_time", "inner1") > result.total("cpu_time") / 16


@pytest.mark.parametrize("compiler, flags", [("gcc", "-flto"), ("clang", "-flto -fuse-ld=lld")])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_a_call_inlined_at_link_time_keeps_its_own_file(compiler, flags, version):
    pathlib.Path("a.c").write_text("void inner(void);\n\nint main(void) { inner(); }\n")
    pathlib.Path("b.c").write_text('\nvoid inner(void) { __asm__ volatile("nop"); }\n')
    run(compiler, "-O2", version, *flags.split(), "a.c", "b.c", "-o", "app")
    (call,) = descendants(function("app", "main"))
    assert (call["name"], os.path.basename(call["file"]), call["line"]) == ("inner", "b.c", 2)
    assert (os.path.basename(call["call_file"]), call["call_line"]) == ("a.c", 3)


def test_an_experiment_keeps_a_package_of_split_dwarf():
    pathlib.Path("a.c").write_text("long clock(void); int main(void) { while (clock() < 100000); }")
    run("gcc", "-gdwarf-4", "-gsplit-dwarf", "a.c", "-o", "app")
    run("dwp", "-e", "app")
    measure("./app")
    kept = pathlib.Path("experiment", "binaries", build_id("app") + ".dwp")
    assert kept.read_bytes() == pathlib.Path("app.dwp").read_bytes()


@pytest.mark.parametrize("rounds, has_detail", [(0, False), (1 << 26, True)])
def test_the_c_librarys_dwarf_is_read_if_it_takes_time_itself(rounds, has_detail):
    spin = "for (volatile int i = 0; i < %d; i++);"
    pathlib.Path("lib.c").write_text(
        f"static void inner(void (*back)(void)) {{ back(); {spin % rounds} }}"
        "void outer(void (*back)(void)) { inner(back); }"
    )
    pathlib.Path("a.c").write_text(
        f"void outer(void (*)(void)); void work(void) {{ {spin % (1 << 27)} }}"
        "int main(void) { outer(work); }"
    )
    run("gcc", "-O2", "-g", "-shared", "-fPIC", "lib.c", "-o", "libc.so.stand-in")
    run("gcc", "a.c", "./libc.so.stand-in", "-o", "app")
    measure("./app")
    result = Result()
    assert result.total("cpu_time", ["outer", "work"]) > 0
    assert (result.total("cpu_time", ["outer", "inner", "work"]) > 0) == has_detail


def test_a_build_id_directory(make, tmp_path):
    id_ = build_id(make())
    split(make(), debug_file=f"root/.build-id/{id_[:2]}/{id_[2:]}.debug")
    assert not knows_source("app")
    env = {"TARRY_DEBUG_PATH": f"/nowhere:{tmp_path}/root"}
    assert description("app", env=env) == description(make())


@pytest.mark.parametrize("flags, compress", [([], False), ([], True), (["--dwarf-5"], False)])
def test_dwz(make, tmp_path, flags, compress):
    shutil.copy(make(), "app")
    shutil.copy(make("-O1"), "other")
    run("dwz", *flags, "-m", "shared", "app", "other")
    for name in ("app", "shared") if compress else ():
        run("objcopy", "--compress-debug-sections", name)
    assert description("app") == description(make())
    (tmp_path / "shared").unlink()
    assert loop_shape(function("app", "physics::System::pairs")) == [[[]]]


def test_debuginfod_is_asked_only_on_request(make, tmp_path):
    split(make())
    served = tmp_path / "served" / "buildid" / build_id(make()) / "debuginfo"
    served.parent.mkdir(parents=True)
    (tmp_path / "app.debug").rename(served)

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=tmp_path / "served")

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        env = {"DEBUGINFOD_CACHE_PATH": str(tmp_path / "fetched"), "no_proxy": "127.0.0.1"}
        try:
            assert not knows_source("app", env=env)
            env["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{server.server_port}"
            assert description("app", env=env) == description(make())
        finally:
            server.shutdown()


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_lines_of_dropped_code_stay_out_of_real_code(build, linker):
    flags = ["-ffunction-sections", "-Wl,--gc-sections", f"-fuse-ld={linker}"]
    program = build("binary/dropped.c", *flags)
    main = function(program, "main")
    ((start, end),) = main["ranges"]
    assert "unused" not in symbols(program)
    for chain in chains(program, range(start, end)):
        assert len(chain) == 2 and chain[-1]["line"] > main["line"]


@pytest.mark.parametrize("section", ["info", "abbrev", "line", "str", "rnglists", "line_str"])
def test_damaged_dwarf_costs_only_detail(make, tmp_path, section):
    run("objcopy", "--dump-section", f".debug_{section}=bytes", make(), "scratch")
    whole = (tmp_path / "bytes").read_bytes()
    expected = [each["ranges"] for each in functions(make())]
    for seed in range(4):
        damaged, dice = bytearray(whole), random.Random(seed)
        for _ in range(1 + len(whole) * seed // 300):
            damaged[dice.randrange(len(whole))] = dice.randrange(256)
        (tmp_path / "bytes").write_bytes(damaged)
        run("objcopy", "--update-section", f".debug_{section}=bytes", make(), "app")
        found = functions("app")
        assert [each["ranges"] for each in found] == expected
        assert "physics::System::pairs" in names(found)


@pytest.fixture(scope="module")
def library():
    """GCC ships AddressSanitizer, an optimised C++ library, with its DWARF."""
    return os.path.realpath(run("gcc", "-print-file-name=libasan.so").stdout.strip())


def random_addresses(library, count):
    ranges = [range(*each) for whole in functions(library) for each in whole["ranges"]]
    dice = random.Random(1)
    return [dice.choice(each) for each in dice.choices(ranges, map(len, ranges), k=count)]


def test_lines_and_inlining_agree_with_llvm_symbolizer(library):
    addresses = random_addresses(library, 10000)
    words = "".join(f"{address:#x}\n" for address in addresses)
    theirs = run("llvm-symbolizer", "--output-style=JSON", "-e", library, input=words).stdout
    inlined = 0
    for line, chain in zip(theirs.splitlines(), chains(library, addresses), strict=True):
        frames = json.loads(line)["Symbol"][::-1]
        ours = [scope for scope in chain if scope["kind"] == "line"]
        assert [(os.path.normpath(s.get("file", "")), s.get("line", 0)) for s in ours] == [
            (os.path.normpath(frame["FileName"]), frame["Line"]) for frame in frames
        ] or frames[-1]["Line"] == ours[-1].get("line", 0) == 0
        inlined += len(frames) > 1
    assert inlined > 1000


def test_the_cache_gives_the_same_answers_and_survives_damage(library, tmp_path):
    addresses = random_addresses(library, 1000)
    expected = chains(library, addresses)
    (cached,) = (tmp_path / "cache" / "tarry").iterdir()
    assert cached.name.startswith(build_id(library))

    written = cached.stat().st_ino
    assert chains(library, addresses) == expected
    assert cached.stat().st_ino == written

    whole = cached.read_bytes()
    for damaged in (whole[: len(whole) // 2], whole.replace(b"asan", b"nasa"), b"\xff" * 99, b""):
        cached.write_bytes(damaged)
        assert chains(library, addresses) == expected
    assert chains(library, addresses, env={"XDG_CACHE_HOME": "/dev/null"}) == expected
