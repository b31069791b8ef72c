"""The viewer's page, in Chromium."""

import contextlib
import json
import pathlib
import random
import re

import pytest
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from bench.browser import Browser, serving
from harness import TARRY, measure, mpirun, tarry

MARKUP = "</script><img src=x onerror=alert(1)>"
CHOSEN = "[aria-selected=true] .name"
CALLS = 20_000  # more than an overview keeps


class User(Browser):
    def press(self, *keys):
        for key in keys:
            ActionChains(self.driver).send_keys(key).perform()
            self.act()

    def click(self, words):
        self.driver.find_element(By.XPATH, f"//a[starts-with(., '{words}')]").click()
        self.act()

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.driver.execute_script(script, selector)

    def text(self, selector):
        return " ".join(self.texts(selector))

    def rows(self):
        script = """return [...document.querySelectorAll(".list .row")]
            .map((row) => [...row.children].map((cell) => cell.textContent).filter(Boolean))"""
        return self.driver.execute_script(script)

    def views(self):
        return [re.sub(r"\d$", "", title) for title in self.texts("[aria-label=views] a")]

    def visit_each_view(self):
        for title in self.views():
            self.click(title)
            assert not self.texts("main .alert:not(.warning)"), title
            yield title

    def reload(self):
        """Returns once the address has caught up, and the page has been opened from it."""
        self.driver.execute_async_script("setTimeout(arguments[0], 200)")
        self.open(*self.driver.current_url.split("#"))

    def evaluate(self, body):
        return self.driver.execute_async_script(
            f"(async () => {{ {body} }})().then(arguments[0], (e) => arguments[0](e.message))"
        )

    def pixels_of(self, selector, colour):
        return self.evaluate(
            f"""const canvas = document.querySelector("{selector}");
            const rgb = (await import("tarry/paint.js")).colour("{colour}");
            const pen = canvas.getContext("2d");
            const all = pen.getImageData(0, 0, canvas.width, canvas.height).data;
            const starts = (_, i) => i % 4 == 0 && rgb.every((value, c) => all[i + c] == value);
            return all.filter(starts).length;"""
        )


@pytest.fixture(scope="module")
def chromium():
    with contextlib.closing(User()) as user:
        yield user


@pytest.fixture
def user(chromium):
    yield chromium
    log = chromium.driver.get_log("browser")
    assert [entry["message"] for entry in log if entry["source"] != "network"] == []


def page_of(*inputs, verb="view", name="page.html"):
    tarry(verb, *inputs, "-o", name)
    return pathlib.Path(name).resolve().as_uri()


def folded(text, name="stacks.folded"):
    pathlib.Path(name).write_text(text)
    return name


@pytest.fixture
def small():
    return page_of(
        folded("main;solve;flux 50\nmain;solve;limit 10\nmain;solve 5\nmain;io;flux 8\nmain 27\n")
    )


@pytest.fixture(scope="module")
def relay(build, tmp_path_factory):
    program = build("viewer/relay.c", cc="mpicc.openmpi")
    experiment = tmp_path_factory.mktemp("relay") / "experiment"
    measure(program, 400, CALLS, MARKUP, launcher=mpirun(3), output=experiment)
    return experiment


@pytest.fixture(scope="module")
def relay_page(relay):
    return page_of(relay, name=relay.parent / "page.html")


def test_it_opens_on_the_reports_findings(user, relay, relay_page):
    findings = json.loads(tarry("report", relay, "--format", "json").stdout)["findings"]
    user.open(relay_page)
    texts = [re.sub(r"(\d) us\b", r"\1 µs", finding["text"]) for finding in findings]
    assert user.texts(".finding p") == texts
    assert "MPI_Recv" in user.text(".finding")


def test_a_finding_leads_to_its_evidence(user, relay_page):
    def follow(words):
        user.open(relay_page)
        finding = user.driver.find_element(By.XPATH, "//section[contains(., 'MPI_Recv')]")
        finding.find_element(By.LINK_TEXT, words).click()
        user.act()

    follow("The waiting call")
    assert user.text(CHOSEN) == "MPI_Recv"
    follow("The cause")
    assert "dawdle" in user.texts(".path li")
    follow("Its source")
    assert "relay.c" in user.text(".head .name")
    follow("On the timeline")
    assert re.search(r"waits .* \(late sender\)", user.text(".callout"))


def test_an_mpi_run_has_every_view_and_its_text_stays_text(user, relay_page):
    user.open(relay_page)
    seen = set()
    for title in user.visit_each_view():
        seen.add(title)
        assert user.texts("img") == []
    assert seen >= {"Timeline", "Source", "Causes", "Spread", "Matrix", "Topology", "Efficiency"}
    assert MARKUP in user.text("h1")
    user.open(relay_page, "view=source&search=onerror")
    assert MARKUP in user.text("[aria-selected=true] pre")


def test_names_stay_text(user):
    names = [MARKUP, "<!--<script>", "\"'&amp", "__proto__"]
    user.open(page_of(folded("".join(f"main;{name} 10\n" for name in names))))
    for _ in user.visit_each_view():
        assert user.texts("img") == []
    user.click("Flat")
    assert set(names) < set(user.texts(".list .name"))


def test_models_that_a_run_did_not_use_are_hidden(user, small, relay_page):
    user.open(small)
    assert user.views() == ["Findings", "Top-down", "Bottom-up", "Flat", "Flame graph", "Metrics"]
    user.open(relay_page, "view=metrics")
    assert "A receive waited for a send that had not begun." in user.text("main")
    assert not re.search("GPU|OpenMP|window", user.text(".metric"))


ALL_ROWS = """
const profile = await (await import("tarry/profile.js")).loadProfile();
const sums = await profile.sums((await import("tarry/run.js")).chosenMetric());
const forest = (await import("tarry/forests.js")).FOREST(profile, [sums]);
const measure = forest.measure(sums);
const below = (parent, path) => forest.children(parent).flatMap((row) => {
  const here = [...path, profile.frames.name[row.frame]];
  return [[here.join(";"), measure(row)], ...(forest.branches(row) ? below(row, here) : [])];
});
return Object.fromEntries(below(undefined, []));
"""


@pytest.mark.parametrize(
    "view, forest, columns",
    [
        ("top-down", "topDown", ["total", "self"]),
        ("bottom-up", "bottomUp", ["self"]),
        ("flat", "flat", ["self", "total"]),
    ],
)
def test_trees_with_recursion_agree_with_the_report(user, view, forest, columns):
    dice = random.Random(7)
    paths = (";".join(dice.choices("abcdef", k=dice.randint(1, 7))) for _ in range(300))
    stacks = folded("".join(f"{path} {dice.randint(1, 99)}\n" for path in paths))
    expected, path = {}, []
    for row in json.loads(tarry("report", stacks, "-v", view, "-f", "json").stdout)["rows"]:
        path = [*path[: row["depth"]], row["name"]]
        expected[";".join(path)] = [row[column] for column in columns]
    user.open(page_of(stacks))
    assert user.evaluate(ALL_ROWS.replace("FOREST", forest)) == expected


def test_keys_move_through_a_tree(user, small):
    user.open(small)
    user.press("2", "h")
    assert user.text(CHOSEN) == "flux"
    assert user.texts(".path li") == ["flux", "solve", "main"]
    user.press(Keys.LEFT, Keys.LEFT)
    assert user.rows() == [
        ["main", "100.0 %", "100", "27"],
        ["solve", "65.0 %", "65", "5"],
        ["io", "8.0 %", "8"],
    ]
    user.press(Keys.END, Keys.RIGHT, Keys.DOWN)
    assert user.texts(".path li") == ["flux", "io", "main"]
    user.press("]", Keys.HOME, Keys.RIGHT)
    assert [row[::2] for row in user.rows()[:3]] == [["flux", "58"], ["solve", "50"], ["io", "8"]]


def test_search_finds_code_in_each_view(user, small):
    user.open(small)
    user.press("/", "L", "i", Keys.ENTER)
    assert user.texts(".list .name") == ["limit"]
    user.press("2")
    assert user.texts(".list .name") == ["main", "solve", "limit"]
    user.press("5")
    assert "10.0 % is in code that matches" in user.text(".legend")
    user.press(Keys.ESCAPE, "4")
    assert len(user.rows()) == 5


def test_the_address_holds_the_state(user, small):
    user.open(small)
    user.press("3", Keys.RIGHT, Keys.DOWN, Keys.DOWN, "t")
    before = user.rows(), user.text(CHOSEN)
    user.reload()
    assert (user.rows(), user.text(CHOSEN)) == before and before[1] == "io"
    assert user.evaluate("return getComputedStyle(document.body).colorScheme") == "dark"
    user.press("5")
    user.driver.back()
    user.act()
    assert user.text(CHOSEN) == "io"


def test_a_senseless_address_shows_the_defaults(user, relay_page):
    keys = "metric detail ranks threads node up root file line from to at wait longest columns"
    for value in "1e99", "constructor":
        user.open(relay_page, "&".join(f"{key}={value}" for key in keys.split()))
        for view in "Timeline", "Bottom-up", "Flame graph", "Source":
            user.click(view)
            assert not user.texts("main .alert:not(.warning), .nothing")


def test_the_flame_graph_zooms(user, small):
    user.open(small, "view=flame")
    user.press(Keys.DOWN, Keys.DOWN, Keys.RIGHT)
    assert user.text(".inspector h2") == "io"
    user.press(Keys.ENTER)
    canvas = user.driver.find_element(By.CSS_SELECTOR, ".flame canvas")
    fourth_level = 90 - canvas.size["height"] // 2
    ActionChains(user.driver).move_to_element_with_offset(canvas, 0, fourth_level).click().perform()
    user.act()
    assert user.texts(".path li") == ["flux", "io", "main"]


def test_the_end_of_a_very_long_list_can_be_reached(user):
    user.open(page_of(folded("a 1\n")))
    last = """const { List } = await import("tarry/list.js");
        const { h } = await import("tarry/dom.js");
        const list = new List(26, (i) => h("div", "row", String(i)), { style: "height:260px" });
        document.body.append(h("div", { style: "position:fixed;width:99px" }, list.element));
        list.show(3e6, 3e6 - 1);
        return list.rows.lastChild.textContent;"""
    assert user.evaluate(last) == "2999999"


def test_ranks_can_be_chosen(user, relay_page):
    user.open(relay_page, "view=ranks&metric=bytes_sent")
    assert user.rows() == [["rank 0", "300 B"], ["rank 1", "300 B"], ["rank 2", "0 B"]]
    user.open(relay_page, "view=flat&metric=bytes_sent&detail=functions")
    assert user.rows()[0][:3] == ["MPI_Send", "100.0 %", "600 B"]
    user.press("r", "1-", Keys.ENTER)
    assert user.rows()[0][:3] == ["MPI_Send", "100.0 %", "300 B"]


def test_the_matrix_tells_who_sent_to_whom(user, relay_page):
    user.open(relay_page, "view=matrix")
    canvas = user.driver.find_element(By.CSS_SELECTOR, ".maps canvas")
    ActionChains(user.driver).move_to_element_with_offset(canvas, 17, -100).perform()
    assert user.texts(".tip div") == ["rank 0 to rank 1", "300 B"]


def test_a_chain_of_waits_leads_to_its_cause(user, relay_page):
    user.open(relay_page, "view=top-down&search=MPI_Recv")
    user.press(Keys.UP, Keys.DOWN)
    node = user.evaluate("""return (await import("tarry/state.js")).state.node""")
    user.open(relay_page, f"view=timeline&ranks=2&longest={node}")
    assert user.pixels_of(".lanes canvas", "waiting") > 1000
    assert "for rank 1 (late sender)" in user.text(".callout")
    user.press("c")
    assert "holds up rank 2" in user.text(".callout")
    assert "for rank 0 (late sender)" in user.text(".callout")
    user.press("c")
    user.reload()
    assert "holds up rank 1" in user.text(".callout")
    assert "dawdle" in user.texts(".path li")
    assert "on the critical path" in user.texts(".tag")


def test_keys_move_through_the_timeline(user, relay_page):
    def in_sight():
        return user.text(".status").split(" in sight")[0]

    user.open(relay_page, "view=timeline&from=0.1&to=0.9")
    user.press("+", "+")
    assert in_sight() == "200 ms"
    user.press("0")
    longest = user.texts(".gauge b")[0]
    user.press("w")
    assert f"It waits {longest} for" in user.text(".callout")


def zoom_into_calls(user, address):
    """Returns what the timeline says of the middle of rank 0's many short calls."""
    user.open(address)
    time = user.evaluate(
        """const { overview } = await (await import("tarry/timeline/scene.js")).loadScene();
        const merged = overview.begin.filter((_, i) => overview.columns.merged[i]
          && overview.columns.location[i] == 0 && overview.columns.layer[i] == 0);
        return merged[merged.length >> 1];"""
    )
    user.open(address, f"view=timeline&ranks=0&from={time:.9f}&to={time + 5e-6:.9f}")
    return user.text(".status")


def test_the_server_zooms_to_single_events_and_a_file_says_that_it_cannot(user, relay, relay_page):
    assert "Hatched parts merge shorter events" in zoom_into_calls(user, relay_page)
    with serving(TARRY, relay) as address:
        assert zoom_into_calls(user, address) == "5.00 µs in sight. Scroll to zoom, drag to move."
    with serving(TARRY, relay / "result") as address:
        assert "This is only the overview" in zoom_into_calls(user, address)


def test_a_derived_metric_is_a_column(user):
    stacks = folded("main;solve 30\nmain;io 10\n")
    user.open(page_of(stacks, "--derive", "odd=abs(2-weight)/-(weight*4)"), "view=top-down")
    assert [row[-1] for row in user.rows()] == ["-0.237", "-0.233", "-0.200"]


def test_a_comparison_shows_what_changed(user):
    before = folded("main;solve 5000\nmain;io 4000\nmain;gone 1000\n", "before.folded")
    after = folded("main;solve 8000\nmain;io 4000\n", "after.folded")
    user.open(page_of(before, after, verb="diff"))
    assert user.texts(".side-total b") == ["10,000", "12,000"]
    user.click("Top-down")
    assert user.texts(".list .name") == ["main", "solve", "gone", "io"]
    assert user.rows()[1] == ["solve", "30.0 %", "+3,000", "+3,000", "5,000", "8,000"]
    assert set(user.texts(".list .better")) >= {"−1,000"}
    user.click("Flame graph")
    assert user.pixels_of(".flame canvas", "better") > 100


def test_a_page_that_is_cut_short_says_so(chromium, small):
    page = pathlib.Path("page.html")
    page.write_text(page.read_text().split('id="tree/loops">')[0])
    chromium.open(small, "view=flat")
    assert "cut short" in chromium.text(".alert")
    chromium.driver.get_log("browser")
