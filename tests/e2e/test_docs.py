"""The README and the pages under docs/ fit together."""

import re

import pytest

from harness import ROOT

PAGES = sorted((ROOT / "docs").glob("*.md"))


def links(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    return {(page.parent / target).resolve() for target in targets}


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert [target for target in links(page) if not target.exists()] == []


def test_the_readme_lists_every_page():
    assert set(PAGES) - links(ROOT / "README.md") == set()
