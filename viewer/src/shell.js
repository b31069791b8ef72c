// What surrounds every view: the list of views, the controls, and the keys that work anywhere.

import { button, fill, h, isPlainKey, link } from "tarry/dom.js";
import { atDetail } from "tarry/profile.js";
import * as runs from "tarry/run.js";
import { go, remember, state } from "tarry/state.js";
import { chosenView, views } from "tarry/views.js";

const { chosenDetail, chosenMetric, DETAILS, manyRanks, metricTree, parseRanges, run, runName } =
  runs;

const KEYS = {
  Anywhere: {
    "1 – 9, [ ]": "choose a view",
    "/": "search; Esc ends it",
    "M, D, R": "metric, detail, ranks",
    T: "light or dark",
    "?": "these keys",
  },
  "Trees and source": { "↑ ↓": "move", "← →": "close and open", H: "follow the hot path" },
  "Flame graph": { "← → ↑ ↓": "move", "↵, 0": "zoom in, show all" },
  Timeline: {
    "+ −, 0": "zoom, show all",
    "← →, ↑ ↓": "move in time, change thread",
    "W, N, P": "longest, next and previous wait",
    C: "jump from a wait to its cause",
  },
};

function helpDialog() {
  const sections = Object.entries(KEYS).map(([title, keys]) => {
    const items = Object.entries(keys).flatMap(([key, words]) => [
      h("dt", {}, key),
      h("dd", {}, words),
    ]);
    return h("section", {}, h("h3", {}, title), h("dl", {}, items));
  });
  const dialog = h("dialog", { "aria-label": "keys" }, sections);

  dialog.onclick = () => dialog.close();
  return dialog;
}

export function isDark() {
  return state.theme ? state.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}

export class Shell {
  /** @param {() => void} render draws the page for the state */
  constructor(render) {
    this.render = render;
    this.views = h("nav", { "aria-label": "views" });
    this.size = h("p");
    this.stage = h("main");
    this.help = helpDialog();
    this.metric = this.metricChoice();
    this.detail = this.detailChoice();
    this.ranks = this.rangeField("ranks");
    this.threads = this.rangeField("threads");
    this.search = this.searchField();
    this.controls = {
      metric: h("label", {}, "Metric", this.metric),
      detail: h("label", {}, "Detail", this.detail),
      threads: h(
        "div",
        {},
        manyRanks && h("label", {}, "Ranks", this.ranks),
        run.locations.some(({ thread }) => thread) && h("label", {}, "Threads", this.threads),
      ),
    };
    this.build();
    addEventListener("keydown", (event) => this.onKey(event));
  }

  build() {
    const title = h("div", "run", h("h1", { class: "code", title: runName }, runName), this.size);
    const foot = h(
      "footer",
      {},
      button("Theme", "T", () => this.switchTheme()),
      button("Keys", "?", () => this.help.showModal()),
    );

    document.body.append(
      h(
        "div",
        "side",
        h("div", "brand", h("span", "logo", h("i"), h("i"), h("i")), "tarry"),
        this.views,
        foot,
      ),
      h("header", "top", title, Object.values(this.controls), this.search),
      this.stage,
      this.help,
    );
  }

  metricChoice() {
    const options = metricTree().map(({ metric, depth }) =>
      h(
        "option",
        { value: metric.id, title: metric.meaning },
        "\u2003".repeat(depth) + metric.words,
      ),
    );
    const select = h("select", {}, options);

    select.onchange = () => go({ metric: select.value });
    return select;
  }

  detailChoice() {
    const select = h(
      "select",
      {},
      DETAILS.map((detail) => h("option", {}, detail)),
    );

    select.onchange = async () => {
      this.stage.ariaBusy = "true";
      const detail = DETAILS[select.selectedIndex];
      go(await atDetail(detail).catch(() => ({ detail })));
    };
    return select;
  }

  /** @param {"ranks" | "threads"} key */
  rangeField(key) {
    const input = h("input", {
      class: "range",
      placeholder: "all",
      title: "Like 0,2-5",
      name: key,
    });

    input.onchange = () => {
      input.setCustomValidity(
        !input.value || parseRanges(input.value) ? "" : "Write a list like 0,2-5.",
      );
      if (input.reportValidity()) go({ [key]: input.value });
    };
    return input;
  }

  searchField() {
    const input = h("input", { type: "search", placeholder: "Search  /", "aria-label": "search" });

    input.oninput = () => {
      if (!chosenView().controls.includes("search"))
        return go({ view: "flat", search: input.value });
      remember({ search: input.value });
      this.render();
    };
    return input;
  }

  switchTheme() {
    remember({ theme: isDark() ? "light" : "dark" });
    this.render();
  }

  focusStage() {
    /** @type {HTMLElement | null} */ (this.stage.querySelector("[tabindex]"))?.focus();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const field = /** @type {Element} */ (event.target).closest?.(
      "select, input:not([type=checkbox])",
    );
    const place = views.indexOf(chosenView());
    const open = (/** @type {number} */ index) => views[index] && go({ view: views[index].name });
    /** @type {Record<string, () => unknown>} */
    const actions = {
      "/": () => this.search.select(),
      "[": () => open(place - 1),
      "]": () => open(place + 1),
      m: () => this.metric.focus(),
      d: () => this.detail.focus(),
      r: () => this.ranks.select(),
      t: () => this.switchTheme(),
      "?": () => this.help.showModal(),
    };

    if (event.key === "Escape" && state.search && !this.help.open) go({ search: "" });
    if (field && (event.key === "Escape" || (event.key === "Enter" && field.tagName === "INPUT")))
      return this.focusStage();
    if (field || !isPlainKey(event)) return;
    if (/^[1-9]$/.test(event.key)) open(Number(event.key) - 1);
    else if (Object.hasOwn(actions, event.key)) actions[event.key]();
    else return;
    event.preventDefault();
  }

  /** Makes the list of views and the controls agree with the state. */
  update() {
    const current = chosenView();
    const entries = views.flatMap((view, i) => {
      const entry = link(
        { view: view.name },
        view === current ? "on" : "",
        view.title,
        i < 9 && h("kbd", {}, String(i + 1)),
      );
      entry.ariaCurrent = view === current ? "page" : null;
      return [view.section !== (views[i - 1]?.section ?? "") && h("h3", {}, view.section), entry];
    });

    fill(this.views, entries);
    for (const [name, control] of Object.entries(this.controls))
      control.hidden = !current.controls.some((each) => each === name);
    this.metric.value = chosenMetric()?.id ?? "";
    this.detail.value = chosenDetail();
    for (const key of /** @type {const} */ (["ranks", "threads", "search"]))
      if (this[key].value !== state[key]) this[key].value = state[key];
    document.title = `${current.title} · ${runName}`;
  }
}
