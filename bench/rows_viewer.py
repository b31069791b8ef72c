"""How soon the viewer shows large results, and how quickly it then answers."""

import contextlib
import pathlib
import shutil
import time
from typing import TYPE_CHECKING, Iterator

from bench.rows_analysis import MPI_EVENTS_PER_STEP
from bench.table import Row, Skip
from bench.tools import TARRY, compile_mpi_program, medians, mpirun, run, under

if TYPE_CHECKING:
    from bench.browser import Browser

EVENTS = 100_000_000
READING_S = 2  # how long a user looks at the first picture

SEARCH = """const field = document.querySelector("[type=search]");
field.value = "%s"; field.dispatchEvent(new Event("input"))"""
CHOOSE = """const field = document.querySelectorAll("select")[%d];
field.value = "%s"; field.dispatchEvent(new Event("change"))"""
KEY = """document.activeElement.dispatchEvent(
  new KeyboardEvent("keydown", { key: "%s", bubbles: true, cancelable: true }))"""


def keys(names: str) -> list[str]:
    return [KEY % name for name in names.split()]


# Top-down, bottom-up, flat and the flame graph, each with some moves; then a search,
# another metric and detail, and two further views.
TREE_ACTIONS = [
    *keys("3 h ArrowDown ArrowRight End 4 h ArrowUp 5 ArrowDown 6 ArrowDown Enter 0 3"),
    SEARCH % "refine",
    SEARCH % "",
    CHOOSE % (0, "visits"),
    CHOOSE % (1, "lines"),
    *keys("7 9"),
]
TIMELINE_ACTIONS = keys("+ + + + ArrowRight ArrowLeft + + + + + + + + + + w c n - 0")


@contextlib.contextmanager
def chromium() -> Iterator["Browser"]:
    try:
        from bench.browser import Browser
    except ImportError as missing:
        raise Skip(f"{missing.name} is not installed") from missing
    if not shutil.which("chromedriver"):
        raise Skip("chromedriver is not installed")
    with contextlib.closing(Browser()) as browser:
        yield browser


def first_picture_s(browser: "Browser") -> float:
    from bench.browser import serving

    browser.driver.get("about:blank")
    start = time.time()
    with serving(TARRY, "tarry") as address:
        browser.driver.get(address)
        browser.act()
        painted = "performance.getEntriesByName('first view')[0].startTime + performance.timeOrigin"
        return float(browser.driver.execute_script(f"return {painted}")) / 1000 - start


def slowest_ms(browser: "Browser", state: str, actions: list[str]) -> float:
    from bench.browser import serving

    with serving(TARRY, "tarry") as address:
        rounds: list[list[float]] = []
        for _ in range(3):
            browser.open(address, state)
            time.sleep(READING_S)
            rounds.append([browser.act(action) for action in actions])
    return max(min(times[i] for times in rounds) for i in range(len(actions)))


def rows(title: str, state: str, actions: list[str]) -> Iterator[Row]:
    run(TARRY, "analyze", "tarry")
    with chromium() as browser:
        first = medians(3, {"own": lambda: first_picture_s(browser)})["own"]
        yield Row(f"viewer, {title}: first picture", "s", first, most=1)
        yield Row("its slowest interaction", "ms", slowest_ms(browser, state, actions), most=100)


def view_paths() -> Iterator[Row]:
    run(*mpirun(2), *under("tarry"), compile_mpi_program("many_paths"), 6)
    yield from rows("1.1 M call paths", "", TREE_ACTIONS)
    yield Row("writing it as one file", "s", run(TARRY, "view", "tarry", "-o", "page.html").wall_s)
    yield Row("that file", "MB", pathlib.Path("page.html").stat().st_size / 1e6)


def view_events() -> Iterator[Row]:
    run(
        *mpirun(2), *under("tarry"), compile_mpi_program("halo"), EVENTS // MPI_EVENTS_PER_STEP // 2
    )
    yield from rows("100 M events", "view=timeline", TIMELINE_ACTIONS)
