"""Reading the answers of `tarry structure`, and of the tools that it is checked against."""

import json
import re

from harness import PROGRAMS, run, tarry

SOURCES = PROGRAMS / "binary"


def functions(binary, *flags, **options):
    done = tarry("structure", binary, "--format", "json", *flags, **options)
    return json.loads(done.stdout)["functions"]


def function(binary, name, **options):
    (only,) = functions(binary, "--function", name, **options)
    return only


def chains(binary, addresses, **options):
    """The scopes around each address, outermost first."""
    words = " ".join(f"{address:x}" for address in addresses)
    done = tarry("structure", binary, "--format", "json", "-", input=words, **options)
    return [json.loads(line)["scopes"] for line in done.stdout.splitlines()]


def descendants(scope):
    for child in scope["children"]:
        yield child
        yield from descendants(child)


def loop_shape(scope):
    """The nest of loops as nested lists: [[], [[]]] is a loop, then a loop within a loop."""
    shape = []
    for child in scope["children"]:
        shape += [loop_shape(child)] if child["kind"] == "loop" else loop_shape(child)
    return shape


def symbols(binary):
    """The address of each symbol, from nm."""
    rows = (line.split() for line in run("nm", "--defined-only", binary).stdout.splitlines())
    return {name: int(address, 16) for address, _, name in rows}


def marked_loops(source):
    """For each kernel of a source file, the lines of its loops, outermost first."""
    marks = {}
    for number, line in enumerate((SOURCES / source).read_text().splitlines(), 1):
        if mark := re.search(r"(?://|!) (\d+)\.(\d+)$", line):
            marks.setdefault(int(mark[1]), {})[int(mark[2])] = number
    return [[lines[depth] for depth in sorted(lines)] for _, lines in sorted(marks.items())]


def names(scopes):
    return [scope["name"] for scope in scopes]
