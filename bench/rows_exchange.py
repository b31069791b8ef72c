"""How fast other tools' files are read and written, beside the time that hashing them takes."""

import gzip
import pathlib
import random
from typing import Iterator

from bench.rows_analysis import EVENTS_PER_STEP, simulate
from bench.table import Row
from bench.tools import TARRY, Word, fresh, least, run
from tests.e2e import profile_files as files

PEER = "md5sum"
BINARY_MB_S = 100


def large_profile(paths: int, ranks: int) -> tuple[files.Tree, files.Rows]:
    generator = random.Random(1)
    tree: list[tuple[int | None, str]] = [(None, "main")]
    path = [0]
    for node in range(1, paths):
        del path[generator.choice([len(path)] * 2 + [max(len(path) - 1, 1)]) :]
        del path[generator.randrange(1, 24) :]
        tree.append((path[-1], f"physics::stage_{node % 1999}"))
        path.append(node)
    patterns = [[generator.random() for _ in range(ranks)] for _ in range(97)]
    return tree, [patterns[node % 97] for node in range(paths)]


def write_cube(path: str, paths: int, ranks: int) -> str:
    tree, rows = large_profile(paths, ranks)
    metrics = [files.CubeMetric("time", rows, "INCLUSIVE")]
    metrics += [files.CubeMetric(name, rows) for name in ("cpu_time", "mpi", "comp")]
    return files.write_tar(path, files.cube_members(tree, metrics, range(ranks)))


def speed(title: str, path: str, command: list[Word], target: float | None) -> Row:
    """`path` is what the command reads, or what it writes."""

    def own() -> float:
        fresh("out")
        return run(TARRY, *command, keep_output=False).wall_s

    own()
    whole = pathlib.Path(path)
    members = [each for each in (whole, *whole.rglob("*")) if each.is_file()]
    stored = megabytes = sum(each.stat().st_size for each in members) / 1e6
    if path.endswith("pprof"):
        megabytes = len(gzip.decompress(whole.read_bytes())) / 1e6
    seconds = least(2, {"own": own, "peer": lambda: run(PEER, *members).wall_s})
    rate, peer_rate = megabytes / seconds["own"], stored / seconds["peer"]
    return Row(f"{title}, {megabytes:.0f} MB", "MB/s", rate, PEER, peer_rate, least=target)


def imports() -> Iterator[Row]:
    def reading(name: str, path: str, target: float | None = BINARY_MB_S) -> Row:
        return speed(f"reading {name}", path, ["report", path, "--view", "metrics"], target)

    yield reading("Cube", write_cube("small.cubex", 2000, 128))
    yield reading("Cube", write_cube("large.cubex", 8000, 512))
    yield reading("HPCToolkit", files.write_hpctoolkit("database", *large_profile(20_000, 128)))
    arcs = [(0x1000 + 16 * (n // 1000), 0x9000 + 16 * (n % 50), 1) for n in range(1_000_000)]
    pathlib.Path("gmon.out").write_bytes(files.gmon_file(([1] + [0] * 999) * 20_000, arcs))
    yield reading("gmon.out", "gmon.out")
    run(TARRY, "export", "small.cubex", "--to", "tau", "-o", "tau")
    yield reading("TAU", "tau", None)
    run(TARRY, "report", write_cube("wide.cubex", 300_000, 1), "--format", "folded")
    yield reading("folded stacks", str(pathlib.Path("stdout").rename("stacks.folded")), None)


def exports() -> Iterator[Row]:
    def writing(name: str, source: Word, target: float | None = BINARY_MB_S) -> Row:
        path = "out" if name in ("otf2", "tau") else f"out.{name}"
        return speed(f"writing {name}", path, ["export", source, "--to", name, "-o", path], target)

    run(TARRY, "analyze", write_cube("large.cubex", 4000, 256), "-o", "result")
    for name in "cube", "pprof", "sqlite":
        yield writing(name, "result")
    for name in "speedscope", "tau":
        yield writing(name, "result", None)
    trace = simulate(2, 4_000_000 // EVENTS_PER_STEP // 2)
    for name in "otf2", "perfetto":
        yield writing(name, trace)
