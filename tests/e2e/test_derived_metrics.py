"""Derived metrics in views. In the program, 400 stores to one cell go with 1 and 2 to others."""

import json
import pathlib
import re

import pytest
from pytest import approx

from counting import needs_events, rows, stores_in, totals
from harness import ROOT, Result, measure, tarry

pytestmark = needs_events


@pytest.fixture
def stores(build):
    known = build("counters/known.c", "-no-pie")
    first, second = stores_in(known), stores_in(known, 1)
    flags = ["-e", f"{first},{second}", "--derive", f"ratio = {{{second}}} / {{{first}}}"]
    measure(known, "stores", "cells", flags=flags)
    return first


def test_a_ratio_is_taken_of_sums_and_never_summed(stores):
    assert totals()["ratio"]["value"] == approx(2 / 401)
    for view in "top-down", "flat":
        named = {row["name"]: row for row in rows("experiment", "-v", view, "-m", "ratio")}
        assert named["main"]["total"] == approx(2 / 401) and named["main"]["self"] == 2
        assert named["store_300"]["total"] == 0
    assert [row["ratio"] for row in rows("experiment", "-v", "ranks", "-m", "ratio")] == [
        approx(2 / 401)
    ]
    callers = rows("experiment", "-v", "bottom-up", "-m", "ratio")
    assert [row["self"] for row in callers if row["depth"] == 0 and row["name"] == "main"] == [2]
    assert Result().total("ratio", leaf="main") == 2


def test_every_view_and_format_shows_it_or_says_why_not(stores):
    flags = ["--derive", f"bytes={{{stores}}}*8", "--metric", "bytes"]
    assert sum(row["self"] or 0 for row in rows("experiment", "-v", "source", *flags)) == 3208
    assert "store_300;store 2400\n" in tarry("report", "-f", "folded", *flags).stdout
    assert ",2400\n" in tarry("report", "-f", "csv", *flags).stdout
    assert "2,400" in tarry("report", *flags).stdout
    assert re.search(r"bytes +3,208", tarry("report", *flags[:2]).stdout)
    assert "nothing to derive" in tarry("report", "-v", "waits", *flags, status=2).stderr


def test_diff_compares_counters_sums_and_ratios(stores, build):
    known = build("counters/known.c", "-no-pie")
    second = stores_in(known, 1)
    tarry("run", "-o", "after", "-e", f"{stores},{second}", known, "stores", "stores", "cells")
    formulas = [f"--derive=bytes=8*{{{stores}}}", f"--derive=ratio={{{second}}}/{{{stores}}}"]

    def diff(metric, *flags, **options):
        return tarry("diff", "experiment", "after", *formulas, "-m", metric, *flags, **options)

    for metric, before, after in (
        (stores, 401, 801),
        ("bytes", 3208, 6408),
        ("ratio", 2 / 401, 2 / 801),
    ):
        total = json.loads(diff(metric, "-f", "json").stdout)["total"]
        assert (total["before"], total["after"]) == approx((before, after)) and total["significant"]
    tree = json.loads(diff("ratio", "-v", "top-down", "-f", "json").stdout)["rows"]
    assert [row["after"] for row in tree if row["name"] == "main"] == [approx(2 / 801)]
    assert "store_100;store 800 1600\n" in diff("bytes", "-f", "folded").stdout
    assert diff("mine", "--derive=mine=cpu_time").stdout == diff("cpu_time").stdout
    diff(stores, "--fail-above", "50", status=3)
    assert "do not add up" in diff("ratio", "-f", "folded", status=2).stderr


def test_export_takes_formulas_that_add_up(stores):
    formula = f"--derive=bytes=({{{stores}}}*6 + 2*{{{stores}}})"
    tarry("export", formula, "--to", "cube", "-o", "run.cubex")
    assert Result("run.cubex").total("bytes", "store_300") == 2400
    flags = ["--to", "speedscope", "-o", "-", "--metric"]
    (profile,) = json.loads(tarry("export", formula, *flags, "bytes").stdout)["profiles"]
    assert sum(profile["weights"]) == 3208
    assert "do not add up" in tarry("export", *flags, "ratio", status=1).stderr


def test_a_file_of_formulas_may_be_saved_on_any_system(stores):
    text = f"\ufeff# Mine.\r\nhalf = {{{stores}}} / 2  # Pairs.\r\n\r\nabsent=cycles\r\nq=half*4"
    pathlib.Path("my metrics").write_bytes(text.encode())
    found = totals("experiment", "--metric-file", "my metrics")
    assert found["q"]["value"] == 802 and found["half"]["meaning"] == "Pairs."
    assert "unknown metric 'cycles'" in Result("experiment", "--metric-file", "my metrics").warnings
    assert "unknown metric 'cycles'" in tarry("report", "--derive", "a=cycles", status=1).stderr


def test_the_manual_has_the_table_of_formulas():
    table = (ROOT / "src/host/known_formulas.c").read_text()
    page = (ROOT / "docs/derived-metrics.md").read_text()
    known = re.findall(r'\{ "(\w+)",\s+"([^"]+)",\s+"([^"]+)" \}', table)
    assert len(known) > 40 and known == re.findall(r"^\| `(\w+)` \| `(.+)` \| (.+) \|$", page, re.M)
