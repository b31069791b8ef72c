"""What the tests of counters share. Breakpoints and page faults have counts that are known."""

import json

import pytest

from harness import TARRY, run, tarry

PREFIX = TARRY.parents[1]


def works(event):
    return TARRY.exists() and tarry("stat", "-q", "-e", event, "true", status=None).returncode == 0


needs_events = pytest.mark.skipif(not works("mem:0x1000:w"), reason="no perf events or breakpoints")


def stores_in(program, cell=0):
    """The event that counts the program's stores to cells[cell]."""
    symbols = (line.split() for line in run("nm", program).stdout.splitlines())
    address = next(int(words[0], 16) for words in symbols if words[-1] == "cells")
    return f"mem:{address + 8 * cell:#x}/8:w:u"


def rows(path, *flags):
    return json.loads(tarry("report", path, "--format", "json", *flags).stdout)["rows"]


def totals(path="experiment", *flags):
    return {row["metric"]: row for row in rows(path, "--view", "counters", *flags)}


def printed(done, name):
    """The value that `tarry stat` printed for that name, as text without commas."""
    lines = (line.strip().split("  ") for line in done.stderr.splitlines())
    return next(words[0].replace(",", "") for words in lines if words[1:2] == [name])
