"""`tarry structure`: loops, names and output."""

import linecache
import pathlib
import re
import shutil

import pytest

from harness import run, tarry
from structure import chains, descendants, function, functions, loop_shape, marked_loops
from structure import names, symbols

NESTS = {
    "dispatch": [[]],
    "collatz": [[]],
    "loop_from_macro": [[[]]],
    "two_tables": [],
    "threaded": [[]],
    "checks": [],
    "tail_call": [],
    "irreducible": [[]],
    "with_cold_part": [[]],
    "nests": [[], [[]]],
    "scale": [[]],
}
ARM, POWER = "aarch64-linux-gnu-gcc", "powerpc64le-linux-gnu-gcc"
BUILDS = [
    ("gcc", "-O0"),
    ("gcc", "-O2"),
    ("gcc", "-O2 -fno-pie -no-pie"),
    ("gcc", "-O2 -fno-plt -fcf-protection"),
    ("clang", "-O0"),
    ("clang", "-O2"),
    (ARM, "-O0"),
    (ARM, "-O2 -mbranch-protection=standard"),
    (POWER, "-O0"),
    (POWER, "-O2"),
]


def loops_of(scope):
    return [inner for inner in descendants(scope) if inner["kind"] == "loop"]


def by_name(binary):
    return {each["name"]: each for each in functions(binary)}


def test_a_binary_with_no_trace_of_functions_gets_a_warning():
    pathlib.Path("a.s").write_text(".globl _start\n_start: ret\n")
    run("gcc", "-nostdlib", "-static", "-s", "a.s", "-o", "app")
    done = tarry("structure", "app")
    assert not done.stdout and "neither symbols nor unwind tables" in done.stderr


@pytest.mark.parametrize("compiler, flags", BUILDS)
def test_loops_nest_as_in_the_source(build, compiler, flags):
    found = by_name(build("binary/flow.c", *flags.split(), cc=compiler))
    assert {name: loop_shape(found[name]) for name in NESTS} == NESTS
    assert "puts@plt" in found or "-fno-plt" in flags or compiler == POWER


@pytest.mark.parametrize("compiler, flags", BUILDS)
def test_jump_tables_are_read_and_not_guessed(build, compiler, flags):
    program = build("binary/flow.c", *flags.split(), cc=compiler)
    for name in ("dispatch", "two_tables"):
        graph = tarry("structure", program, "--function", name, "--format", "dot").stdout
        assert "guess" not in graph
        assert ("color=red" in graph) == (name == "dispatch")


@pytest.mark.parametrize(
    "compiler, flags, bits",
    [
        ("gcc", "-O3 -fno-tree-vectorize", 0),
        ("gcc", "-O3", 128),
        ("gcc", "-O3 -march=haswell", 256),
        ("gcc", "-O3 -march=skylake-avx512 -mprefer-vector-width=512", 512),
        ("clang", "-O3 -march=haswell", 256),
        (ARM, "-O3", 128),
        (ARM, "-O3 -march=armv8.2-a+sve", 128),
        (POWER, "-O3", 128),
        (POWER, "-O3 -mcpu=power9", 128),
    ],
)
def test_copies_of_a_loop_merge_and_tell_the_widest_vectors(build, compiler, flags, bits):
    found = by_name(build("binary/flow.c", *flags.split(), cc=compiler))
    (loop,) = loops_of(found["scale"])
    assert (loop["line"], loop["vector_bits"]) == (found["scale"]["line"] + 2, bits)
    for name in ("recurrence", "mostly_scalar"):
        assert [loop["vector_bits"] for loop in loops_of(found[name])] == [0]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_handler_is_part_of_its_loop(build, compiler):
    assert loop_shape(function(build("binary/names.cpp", cc=compiler), "retry")) == [[]]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_inlined_and_separate_copies_have_one_name(build, compiler):
    found = by_name(build("binary/names.cpp", cc=compiler))
    inlined = found["main"]["children"]
    assert names(inlined) == [
        "outer::Box<int>::put",
        "outer::(anonymous namespace)::Hidden::touch",
        "outer::local",
        "outer::twice<int>",
    ]
    for copy in inlined:
        separate = found[copy["name"]]
        assert (copy["file"], copy["line"]) == (separate["file"], separate["line"])
    assert "outer::tagged" in found


def test_an_inlined_function_that_never_returns_makes_no_loop(build):
    library = build("binary/unreachable.c", "-shared", "-fPIC", "-fno-reorder-blocks-and-partition")
    assert loop_shape(function(library, "guarded")) == []


def test_an_endless_loop_stays_around_the_loop_that_starts_it(build):
    library = build("binary/partition.cpp", "-O3", "-shared", "-fPIC", cc="g++")
    scopes = [scope for each in functions(library) for scope in descendants(each)]
    steps = [scope for scope in scopes if scope["name"].startswith("std::__unguarded_partition<")]
    assert len(steps) >= 2
    for step in steps:
        outer, *inner = loops_of(step)
        assert "while (true)" in linecache.getline(outer["file"], outer["line"])
        assert inner and loop_shape(step) == [[[]] * len(inner)]


def test_part_of_a_name_brings_the_whole_name(build):
    program = build("binary/names.cpp", cc="g++")
    done = tarry("structure", program, "--function", "twice", status=1)
    assert "did you mean 'outer::twice<int>'?" in done.stderr


def test_lambdas_without_a_symbol_are_told_apart_by_line(build):
    host = function(build("binary/names.cpp", cc="g++"), "two_lambdas")
    assert names(host["children"]) == [
        f"two_lambdas::{{lambda at line {host['line'] + below}}}::operator()" for below in (2, 3)
    ]


@pytest.mark.parametrize("flags", [[], ["-flto"]])
def test_fortran_procedures_are_named_with_their_module(build, flags):
    sampler = build("binary/sampler.c", "-c", name="sampler.o")
    program = build("binary/kernels.f90", "-O3", *flags, sampler, cc="gfortran")
    scopes = [scope for each in functions(program) for scope in [each, *descendants(each)]]
    assert {"fields::triad", "fields::project", "dot", "run_kernel"} <= set(names(scopes))
    assert not [name for name in names(scopes) if "_MOD_" in name]


@pytest.mark.parametrize(
    "compiler, source, hosts",
    [
        ("gcc", "openmp.c", ["flat", "nested", "reduced", "dynamic"]),
        ("clang", "openmp.c", ["flat", "nested", "reduced", "dynamic"]),
        ("gfortran", "openmp.f90", ["work::flat", "work::nested"]),
    ],
)
@pytest.mark.parametrize("level", ["-O0", "-O2", "-O3"])
def test_an_openmp_loop_keeps_its_function_and_line(build, compiler, source, hosts, level):
    found = functions(build(f"binary/{source}", level, "-fopenmp", cc=compiler))
    assert not [name for name in names(found) if "omp_outlined" in name or "_omp_fn" in name]
    lines = {
        each["name"]: [loop["line"] for loop in loops_of(each) if "line" in loop]
        for each in found
        if loops_of(each)
    }
    assert lines == dict(zip(hosts, marked_loops(source)))


@pytest.mark.parametrize("compiler", ["clang", "clang++"])
def test_the_helpers_of_a_reduction_lend_no_body_their_name(build, compiler):
    program = build("binary/reductions.c", "-fopenmp", "-Wno-deprecated", cc=compiler)
    assert {each["name"] for each in functions(program) if loops_of(each)} == {"normalise"}


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", "-fuse-ld=bfd"),
        ("gcc", "-fuse-ld=gold"),
        ("gcc", "-fuse-ld=lld"),
        ("gcc", "-fcf-protection -Wl,-z,ibtplt,-z,now"),
        (ARM, "-O2"),
        (ARM, "-no-pie -mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt"),
        (POWER, "-O2"),
    ],
)
def test_stubs_are_named_after_their_callee(build, compiler, flags):
    program = build("binary/flow.c", *flags.split(), cc=compiler)
    code = tarry("structure", program, "--function", "give_up", "--format", "asm").stdout
    assert re.findall(r"<(.*)>", code) == ["puts@plt", "exit@plt"]


def test_a_cold_part_joins_its_function_and_its_loop(build):
    program = build("binary/flow.c")
    shutil.copy(program, "stripped")
    run("strip", "stripped")
    at = symbols(program)
    hot, cold = at["with_cold_part"], at["with_cold_part.cold"]

    assert len(function(program, "with_cold_part")["ranges"]) == 2
    function_name, loop, _ = names(chains(program, [cold])[0])
    assert function_name == "with_cold_part" and loop.startswith("loop at flow.c:")
    function_name, loop, _ = names(chains("stripped", [cold])[0])
    assert function_name == f"<stripped+{hot:#x}>" and loop.startswith("loop at 0x")


@pytest.mark.parametrize(
    "compiler, flags", [("gcc", "-pie"), ("gcc", "-no-pie"), ("gcc", "-static"), (ARM, "-pie")]
)
def test_a_stripped_program_keeps_main_and_its_functions_apart(build, compiler, flags):
    program = build("binary/flow.c", flags, "-Wl,--export-dynamic-symbol=work", cc=compiler)
    run(compiler.replace("gcc", "strip"), "-o", "app", program)
    at = symbols(program)
    found = chains("app", [at["main"] + 1, at["nests"] + 4, at["dispatch"], 1])
    assert [chain[0]["name"] for chain in found] == [
        "main",
        f"<app+{at['nests']:#x}>",
        f"<app+{at['dispatch']:#x}>",
        "<app>",
    ]
    assert loop_shape(function("app", hex(at["nests"]))) == [[], [[]]]


def test_aliases_give_the_name_that_users_know():
    library = run("gcc", "-print-file-name=libc.so.6").stdout.strip()
    rows = run("nm", "-D", "--defined-only", "--without-symbol-versions", library).stdout
    at = {line.split()[2]: int(line.split()[0], 16) for line in rows.splitlines()}
    wanted = ["malloc", "free", "calloc", "write", "fopen", "pthread_mutex_lock", "qsort"]
    assert [chain[0]["name"] for chain in chains(library, [at[n] for n in wanted])] == wanted


def test_the_output_is_the_same_on_any_number_of_threads():
    library = run("gcc", "-print-file-name=libgfortran.so.5").stdout.strip()
    one, many = (tarry("structure", library, "-j", jobs).stdout for jobs in (1, 5))
    assert one == many and one.count("loop at") > 1000


def test_text_shows_the_tree(build):
    sampler = build("binary/sampler.c", "-c", name="sampler.o")
    text = tarry("structure", build("binary/kernels.c", sampler), "--function", "project").stdout
    assert re.fullmatch(
        r"project  kernels.c:40  0x\w+-0x\w+\n"
        r"  loop at kernels.c:42\n"
        r"    dot  inlined at kernels.c:43\n"
        r"      loop at kernels.c:35\n",
        text,
    )


@pytest.mark.parametrize("format_", ["text", "json", "asm", "dot"])
def test_a_symbol_stays_text(build, format_):
    run("objcopy", "--redefine-sym", 'work=a\x1b[2J"\\b', build("binary/flow.c"), "odd")
    out = tarry("structure", "odd", "--function", 'a\x1b[2J"\\b', "--format", format_).stdout
    assert ('a?[2J\\"\\\\b' if format_ in ("json", "dot") else 'a?[2J"\\b') in out


@pytest.mark.parametrize(
    "content, words",
    [
        (b"", "is empty"),
        (b"#!/bin/sh\n", "is a script"),
        (b"hello\n", "is text"),
        (b"!<arch>\n", "is a static library"),
        (b"\x7fELF\x01\x01\x01" + bytes(60), "is a 32-bit ELF file"),
        (b"\x7fELF\x02\x01", "is a damaged ELF file"),
    ],
)
def test_another_kind_of_file_is_named(tmp_path, content, words):
    (tmp_path / "file").write_bytes(content)
    assert words in tarry("structure", "file", status=1).stderr


def test_bad_input_gets_one_clear_line(build, tmp_path):
    program = build("binary/flow.c")
    (tmp_path / "short").write_bytes(program.read_bytes()[:5000])
    for arguments, status, words in [
        (["missing"], 1, "No such file"),
        (["."], 1, "a directory"),
        (["short"], 1, "cut short"),
        ([build("binary/flow.c", "-c")], 1, "object file"),
        ([program, "--function", "nobody"], 1, "no function 'nobody'"),
        ([program, "xyz"], 1, "not a hexadecimal address"),
        ([program, "--format", "dot"], 2, "needs --function"),
        ([], 2, "name a program"),
    ]:
        (line,) = tarry("structure", *arguments, status=status).stderr.splitlines()
        assert words in line
