"""Writers of other tools' files, from their specifications. The benchmarks use them too."""

import dataclasses
import gzip
import io
import pathlib
import struct
import tarfile
import zlib
from typing import Sequence
from xml.sax.saxutils import escape

# A call tree: each node's parent (None for a root) and name, in preorder.
Tree = Sequence[tuple[int | None, str]]
Rows = Sequence[Sequence[float]]  # by node and location, without callees


def children_of(tree: Tree) -> list[list[int]]:
    children: list[list[int]] = [[] for _ in tree]
    for node, (parent, _) in enumerate(tree):
        if parent is not None:
            children[parent].append(node)
    return children


def with_callees(tree: Tree, rows: Rows) -> Rows:
    totals = list(rows)
    for node, (parent, _) in reversed(list(enumerate(tree))):
        if parent is not None:
            totals[parent] = [a + b for a, b in zip(totals[parent], totals[node])]
    return totals


@dataclasses.dataclass
class CubeMetric:
    name: str
    rows: Rows
    kind: str = "EXCLUSIVE"
    dtype: str = "DOUBLE"
    unit: str = "sec"


def cube_anchor(tree: Tree, metrics: Sequence[CubeMetric], ranks: Sequence[int]) -> str:
    """`ranks` has the rank of each location. A rank's locations are its threads, in order."""
    regions = {name: number for number, name in enumerate(dict.fromkeys(n for _, n in tree))}
    xml = ['<?xml version="1.0" encoding="UTF-8"?>\n<cube version="4.4"><metrics>']
    for number, metric in enumerate(metrics):
        xml.append(f'<metric id="{number}" type="{metric.kind}"><uniq_name>{metric.name}')
        xml.append(f"</uniq_name><dtype>{metric.dtype}</dtype><uom>{metric.unit}</uom></metric>\n")
    xml.append("</metrics><program>")
    for name, number in regions.items():
        paradigm = "mpi" if name.startswith("MPI_") else "compiler"
        xml.append(f'<region id="{number}" mod="a.c" begin="3" end="9"><name>{escape(name)}</name>')
        xml.append(f"<paradigm>{paradigm}</paradigm><role>function</role></region>\n")
    path: list[int] = []
    for node, (parent, name) in enumerate(tree):
        while path and path[-1] != parent:
            xml.append("</cnode>")
            path.pop()
        xml.append(f'<cnode id="{node}" calleeId="{regions[name]}">\n')
        path.append(node)
    xml.append("</cnode>" * len(path) + '</program><system><systemtreenode Id="0"><name>n</name>')
    for rank in dict.fromkeys(ranks):
        xml.append(f'<locationgroup Id="{rank}"><rank>{rank}</rank><type>process</type>')
        for thread, column in enumerate(c for c, owner in enumerate(ranks) if owner == rank):
            xml.append(f'<location Id="{column}"><rank>{thread}</rank></location>\n')
        xml.append("</locationgroup>")
    return "".join(xml) + "</systemtreenode></system></cube>\n"


def compress_rows(rows: list[bytes], order: str) -> bytes:
    """They are stored last first, as the table allows."""
    packed = [zlib.compress(row) for row in rows]
    table, end = [], sum(map(len, packed))
    for number, row in enumerate(packed):
        end -= len(row)
        table.append(struct.pack(f"{order}3Q", number * len(rows[0]), end, len(row)))
    return b"".join([b"ZCUBEX.DATA", struct.pack(f"{order}Q", len(rows)), *table, *packed[::-1]])


def cube_members(
    tree: Tree,
    metrics: Sequence[CubeMetric],
    ranks: Sequence[int],
    order: str = "<",
    compressed: bool = False,
) -> dict[str, bytes]:
    anchor = cube_anchor(tree, metrics, ranks).encode()
    members = {"anchor.xml": gzip.compress(anchor, mtime=0) if compressed else anchor}
    children = children_of(tree)
    wide = [n for k, (up, _) in enumerate(tree) for n in [k] * (up is None) + children[k]]
    for number, metric in enumerate(metrics):
        rows = metric.rows
        if metric.kind == "INCLUSIVE":
            totals = with_callees(tree, rows)
            rows = [totals[node] for node in wide]
        kept = [position for position, row in enumerate(rows) if any(row)]
        code = {"UINT64": "q", "INT32": "i"}.get(metric.dtype, "d")
        data = [struct.pack(f"{order}{len(ranks)}{code}", *rows[position]) for position in kept]
        index = struct.pack(f"{order}IHBI{len(kept)}I", 1, 0, 1, len(kept), *kept)
        members[f"{number}.index"] = b"CUBEX.INDEX" + index
        members[f"{number}.data"] = (
            compress_rows(data, order) if compressed else b"".join([b"CUBEX.DATA", *data])
        )
    return members


def write_tar(path: str, members: dict[str, bytes]) -> str:
    with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return path


def tau_profile(timers: Sequence[tuple[str, float, float]], metric: str = "TIME") -> str:
    """Each timer is its name, calls and exclusive value."""
    lines = [f"{len(timers)} templated_functions_MULTI_{metric}"]
    lines.append("# Name Calls Subrs Excl Incl ProfileCalls # <metadata></metadata>")
    for name, calls, own in timers:
        group = "TAU_PARAM" if " = <" in name else "TAU_USER"
        lines.append(f'"{name}" {calls} 0 {own} {own} 0 GROUP="{group}" ')
    return "\n".join([*lines, "0 aggregates\n"])


class Database:
    """A file of HPCToolkit's: structures that point at each other."""

    def __init__(self, kind: bytes) -> None:
        self.kind = kind
        self.data = bytearray(b"HPCTOOLKIT" + kind + b"\4\0" + bytes(0x80))

    def add(self, data: bytes) -> int:
        self.data += bytes(-len(self.data) % 8) + data
        return len(self.data) - len(data)

    def put(self, layout: str, *values: float) -> int:
        return self.add(struct.pack("<" + layout, *values))

    def text(self, text: str) -> int:
        return self.add(text.encode() + b"\0")

    def section(self, number: int, offset: int) -> None:
        struct.pack_into("<Q", self.data, 0x18 + 16 * number, offset)

    def save(self, path: pathlib.Path) -> None:
        path.write_bytes(self.data + b"_" + self.kind + b".db")


def hpctoolkit_meta(tree: Tree, metric: str) -> Database:
    """A node named "loop:N" or "line:N" is that in a.c. Node K has the id K + 2."""
    meta = Database(b"meta")
    meta.section(0, meta.put("2Q", meta.text("./app"), 0))
    meta.section(1, meta.put("QB", meta.put("2Q", meta.text("RANK"), meta.text("THREAD")), 2))
    scopes = [meta.put("QB7x", meta.text(name), k) for name, k in (("point", 1), ("execution", 2))]
    instances = meta.put("QH6xQH6x", scopes[0], 0, scopes[1], 1)
    description = meta.put("3QH6x", meta.text(metric), instances, 0, 2)
    meta.section(2, meta.put("QI3B", description, 1, 32, 16, 24))
    source, module = (meta.put("2Q", 0, meta.text(name)) for name in ("a.c", "/lib/libx.so"))
    functions = {name: meta.put("4Q2I", meta.text(name), module, 0, 0, 0, 0) for _, name in tree}
    children, packed = children_of(tree), [b""] * len(tree)

    def head(nodes: list[int], number: int) -> bytes:
        array = b"".join(packed[node] for node in nodes)
        return struct.pack("<2QI", len(array), meta.add(array), number)

    for node, (_, name) in reversed(list(enumerate(tree))):
        kind, _, line = name.partition(":")
        if kind in ("loop", "line"):
            rest = struct.pack("<4B8x2Q", 2, 0, 1 + (kind == "line"), 2, source, int(line))
        else:
            rest = struct.pack("<4B8xQ", 1, 1, 0, 1, functions[name])
        packed[node] = head(children[node], node + 2) + rest
    roots = [node for node, (parent, _) in enumerate(tree) if parent is None]
    entry = meta.add(head(roots, 1) + struct.pack("<H2xQ", 1, meta.text("main thread")))
    meta.section(3, meta.put("QHB", entry, 1, 32))
    return meta


def write_hpctoolkit(path: str, tree: Tree, rows: Rows, metric: str = "CPUTIME (sec)") -> str:
    """Each location is a rank. They are stored last first."""
    profiles, totals = Database(b"prof"), with_callees(tree, rows)
    index = b"".join(struct.pack("<IQ", node + 2, 2 * node) for node in range(len(tree)))
    blocks = [struct.pack("<5QI4x", 0, 0, 0, 0, 0, 1)]
    pair = struct.Struct("<HdHd").pack
    for rank in reversed(range(len(rows[0]))):
        values = b"".join(pair(0, own[rank], 1, total[rank]) for own, total in zip(rows, totals))
        places = 2 * len(tree), profiles.add(values), len(tree), profiles.add(index)
        identity = profiles.put("H6xB3xI8xB3xI8x", 2, 0, rank, 1, 0)
        blocks.append(struct.pack("<5QI4x", *places, identity, 0))
    profiles.section(0, profiles.put("QIB", profiles.add(b"".join(blocks)), len(blocks), 48))
    directory = pathlib.Path(path)
    directory.mkdir()
    hpctoolkit_meta(tree, metric).save(directory / "meta.db")
    profiles.save(directory / "profile.db")
    return path


def gmon_file(
    bins: Sequence[int], arcs: Sequence[tuple[int, int, int]], layout: str = "<Q", bsd: bool = False
) -> bytes:
    """Bins have 4 bytes each from 0x1000 on, at 100 Hz. `layout` is the byte order and a word."""
    order, word = layout[0], layout[1]
    span = struct.pack(f"{order}2{word}", 0x1000, 0x1000 + 4 * len(bins))
    counts = struct.pack(f"{order}{len(bins)}H", *bins)
    if bsd:
        header = span + struct.pack(f"{order}3I12x", len(span) + 24 + len(counts), 0x51879, 100)
        return header + counts + b"".join(struct.pack(f"{order}3{word}", *arc) for arc in arcs)
    header = b"gmon" + struct.pack(f"{order}I12x", 1) + b"\0" + span
    header += struct.pack(f"{order}2I15sc", len(bins), 100, b"seconds", b"s")
    return header + counts + b"".join(struct.pack(f"{order}B2{word}I", 1, *arc) for arc in arcs)
