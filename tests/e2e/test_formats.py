"""The pages on the stored formats match the code and the bytes, and keep their promises."""

import collections
import os
import pathlib
import re
import shutil
import struct

import pytest

from harness import PROGRAMS, ROOT, Result, measure, mpirun, run, tarry

FORMAT = (ROOT / "docs/format.md").read_text()
RESULT_FORMAT = (ROOT / "docs/result-format.md").read_text()
KINDS = {
    name: (int(number), bool(timed))
    for number, timed, name in re.findall(r"^\| (\d+)( T)? \| ([A-Z_]+) \|", FORMAT, re.M)
    if name not in ("ENTER", "LEAVE", "SAMPLE")
}
WORD = 2**64
GOLDEN = 0x9E3779B97F4A7C15


def assert_in_c(header, conditions):
    lines = [f'_Static_assert({each}, "{each}");' for each in conditions]
    source = "\n".join([f'#include "{each}"' for each in header] + lines)
    run("gcc", "-fsyntax-only", "-D_GNU_SOURCE", f"-I{ROOT / 'src'}", "-xc", "-", input=source)


def test_the_numbers_of_an_experiment_are_those_documented():
    headers = ["format/records.h", "format/resources.h"]
    enumerations = FORMAT.split("## Enumerations")[1].split("\n## ")[0]
    values = {name: int(n) for n, name in re.findall(r"(\d+) ([A-Z]+_[A-Z_]+)", enumerations)}
    values |= {f"RECORD_{name}": number for name, (number, _) in KINDS.items()}
    timed = sum(1 << number for number, is_timed in KINDS.values() if is_timed)
    conditions = [f"{name} == {value}" for name, value in values.items()]
    assert_in_c(headers, [*conditions, f"RECORD_TIMED_KINDS == {timed}u"])

    source = "".join((ROOT / "src" / header).read_text() for header in headers)
    named = "".join(re.findall(r"^enum \w+ \{(.*?)^\};", source, re.M | re.S))
    assert set(re.findall(r"^\t(\w+) = \d", named, re.M)) - set(values) == {"RECORD_KIND_COUNT"}


def documented_tables():
    """By name, the size of a row and its fields with their codes for `struct`."""
    codes = {"u8": "B", "u16": "H", "u64": "Q", "f32": "f", "f64": "d", "u32[6]": "6I"}
    return {
        name: (int(size), {f: codes.get(t, "I") for t, f in re.findall(r"`(\S+)` (\w+)", fields)})
        for name, size, fields in re.findall(r"^\| `(\w+)` \| (\d+) \| (.*)", RESULT_FORMAT, re.M)
    }


def test_the_rows_of_a_result_are_laid_out_as_documented():
    conditions = []
    for name, (size, fields) in documented_tables().items():
        if name in ("strings", "warnings"):
            continue
        member = {"frames": "tree.frames", "nodes": "tree.nodes"}.get(name, name)
        row = f"((struct result *)0)->{member}{'' if name == 'facts' else '.items[0]'}"
        offset = 0
        for field, code in fields.items():
            conditions.append(f"offsetof(__typeof__({row}), {field}) == {offset}")
            offset += struct.calcsize(code)
        conditions.append(f"sizeof {row} == {size} && {offset} == {size}")
    assert_in_c(["model/result.h"], conditions)


@pytest.fixture
def job(build):
    measure(build("analysis/planted.c", cc="mpicc.openmpi"), "chain", 50, launcher=mpirun(2))
    return Result()


def test_a_result_can_be_read_from_its_specification(job):
    data, tables, at = pathlib.Path("experiment/result").read_bytes(), {}, 64
    documented = documented_tables()
    magic, version, sections = struct.unpack_from("<8sII", data)
    for _ in range(sections):
        name, size, count = struct.unpack_from("<16sQQ", data, at)
        name, start = name.rstrip(b"\0").decode(), at + 40
        end = start + size * count
        layout = "<" + "".join(documented[name][1].values())
        tables[name] = list(struct.iter_unpack(layout, data[start:end]))
        at = end + -end % 8
    assert (magic, version, at, list(tables)) == (b"tarryres", 1, len(data), list(documented))

    strings = bytes(byte for (byte,) in tables["strings"])
    ids = [strings[offset:].partition(b"\0")[0] for offset, *_ in tables["metrics"]]
    samples = sum(cell[4] for cell in tables["cells"] if ids[cell[0]] == b"samples")
    assert samples == job.total("samples") > 0


def hash_of(value, data):
    whole = len(data) // 8 * 8
    words = [word for (word,) in struct.iter_unpack("<Q", data[:whole])]
    for word in len(data), *words, int.from_bytes(data[whole:], "little"):
        value = (value ^ word) * GOLDEN % WORD
        value ^= value >> 32
    return value


def blocks_of(data):
    blocks, at = collections.defaultdict(bytearray), 0
    while at < len(data):
        magic, checksum, *block, offset, size = struct.unpack_from("<6I2H", data, at)
        header, payload = data[at:][8:28], data[at:][28:][:size]
        assert (magic, checksum) == (0x317972D4, hash_of(hash_of(magic, header), payload) % 2**32)
        blocks[tuple(block)][offset:] = payload
        at += 28 + size + -size % 4
    return blocks.values()


def records_of(block):
    """Yields the kind, the fields and the bytes of each record but the LEAVEs."""
    rest = collections.deque(block)
    rows, next_path, recent, used = collections.defaultdict(lambda: [0] * 6), {}, 0, 0

    def number():
        byte = rest.popleft()
        return byte if byte < 128 else byte - 128 | number() << 7

    while rest:
        head = number()
        if head & 3 == 0:
            path = next_path[recent >> 56] = number() if head & 4 else next_path[recent >> 56]
            recent, used = ((recent << 16) + path * GOLDEN) % WORD, 0
            yield "enter", [path], b""
        elif head & 3 == 2:
            yield "sample", [number(), number()], b""
        elif head & 3 == 3:
            kind = head >> 2 & 31 | head >> 14 << 5
            row = rows[((recent >> 56) + used) % 256 if 3 <= kind <= 14 else ("own", kind)]
            used += 3 <= kind <= 14 and used < 7
            row[:] = [number() if head >> 7 + i & 1 else old for i, old in enumerate(row)]
            yield kind, row, bytes(rest.popleft() for _ in range(head >> 13 & 1 and number()))


def test_an_experiment_can_be_read_from_its_specification(job):
    sent = sends = 0
    for path in pathlib.Path("experiment").glob("*.data"):
        for block in blocks_of(path.read_bytes()):
            names = {}
            for kind, fields, text in records_of(block):
                if kind == KINDS["NAMED_PATH"][0]:
                    names[fields[0]] = text
                sends += kind == "enter" and names[fields[0]] == b"MPI_Send"
                sent += fields[3] if kind == KINDS["SEND"][0] else 0
    assert sends == job.total("visits", leaf="MPI_Send") > 0
    assert sent == job.total("bytes_sent", leaf="MPI_Send") > 0


def test_a_newer_experiment_is_refused_and_no_older_one_taken_in_its_place():
    measure("true", output="older")
    measure("true", output="newer")
    manifest = pathlib.Path("newer/manifest")
    text = manifest.read_text().replace("experiment 1", "experiment 2")
    manifest.write_text(re.sub("release .*", "release 7.1", text))
    for verb in "report", "analyze":
        assert "newer: it has format 2, from tarry 7.1, but" in tarry(verb, status=1).stderr


def test_a_newer_result_is_refused_and_not_overwritten():
    measure("true")
    tarry("analyze")
    result = pathlib.Path("experiment/result")
    newer = struct.pack("<8sII16s", b"tarryres", 2, 0, b"7.1") + result.read_bytes()[32:]
    result.write_bytes(newer)
    assert "format 2, from tarry 7.1, but" in tarry("report", result, status=1).stderr
    assert "from a newer tarry: give -o DIR" in tarry("analyze", status=1).stderr
    tarry("report")
    assert result.read_bytes() == newer


@pytest.mark.parametrize("lose", [os.remove, os.utime])
def test_a_new_analysis_keeps_the_text_of_sources_that_are_gone_or_changed(lose):
    shutil.copy(PROGRAMS / "report/serial.c", "copy.c")
    run("gcc", "-O2", "-g", "copy.c", "-o", "copy")
    measure("./copy")
    before = tarry("report", "--view", "source", "--format", "tsv")
    lose("copy.c")
    after = tarry("report", "--view", "source", "--format", "tsv", "--classic")
    assert "sink * 0.5 + 1;" in before.stdout
    assert (after.stdout, after.stderr) == (before.stdout, before.stderr)
