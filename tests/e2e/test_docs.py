"""The README and the pages under docs/ fit together, and fit the product."""

import re

import pytest

from harness import PAGES, ROOT, VERBS, tarry

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def links(page):
    """The file and the anchor of each link within the project."""
    found = re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text())
    return {((page.parent / file).resolve() if file else page, anchor) for file, anchor in found}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    assert [file for file, _ in links(page) if not file.exists()] == []
    assert [(file, to) for file, to in links(page) if to and to not in anchors(file)] == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) - {file for file, _ in links(PAGES[0])} == set()


@pytest.mark.parametrize("verb", VERBS)
def test_options_in_the_text_exist(verb):
    known = set(re.findall(r"--[\w-]+", tarry(verb, "--help").stdout))
    for page in PAGES:
        for words in re.findall(rf"`tarry {verb} ([^`]*)`", page.read_text()):
            assert set(re.findall(r"(?<!\S)--[\w-]+", words)) <= known, page.name


@each_page
def test_files_of_the_project_that_are_named_exist(page):
    tops = "bench|cmake|examples|packaging|scripts|src|tests|viewer"
    layers = "|".join(path.name for path in (ROOT / "src").iterdir())
    text = page.read_text()
    named = [ROOT / path for path in re.findall(rf"`((?:{tops})/[\w./-]*)`", text)]
    named += [ROOT / "src" / path for path in re.findall(rf"`((?:{layers})/[\w/]+\.\w+)`", text)]
    assert [path for path in named if not path.exists()] == []


def test_the_variables_that_are_named_are_read():
    named = {name for page in PAGES for name in re.findall(r"\bTARRY_\w+", page.read_text())}
    files = [ROOT / "CMakeLists.txt"]
    for top in "src", "include", "cmake", "tests/e2e":
        files += [path for path in (ROOT / top).rglob("*.*") if path.suffix != ".pyc"]
    code = "".join(path.read_text() for path in files if path.is_file())
    assert [name for name in named if name not in code] == []
