// The metric tree: all that the run has a value of, and what each means.

import { bar, card, h, link } from "tarry/dom.js";
import { real } from "tarry/format.js";
import {
  ancestorsOf,
  chosenMetric,
  colourOf,
  metricTree,
  pinnedIds,
  run,
  valueText,
} from "tarry/run.js";
import { remember, state } from "tarry/state.js";

/** @param {Metric | Formula} metric */
function pin(metric) {
  const box = h("input", { type: "checkbox", "aria-label": `a column for ${metric.id}` });

  box.checked = pinnedIds().includes(metric.id);
  box.onchange = () => {
    const others = pinnedIds().filter((id) => id !== metric.id);
    remember({ columns: [...others, ...(box.checked ? [metric.id] : [])].join("|") || "|" });
  };
  return box;
}

/** @param {{ metric: Metric, depth: number }} place */
function metricRow({ metric, depth }) {
  const top = ancestorsOf(metric).at(-1);
  const share = top && bar([{ share: metric.total / top.total, colour: colourOf(metric) }]);

  return h(
    "tr",
    metric === chosenMetric() ? "chosen" : "",
    h(
      "td",
      { class: "metric", style: `--depth:${depth}` },
      link({ view: "top-down", metric: metric.id }, "", metric.words),
      h("div", "code callers", metric.id),
    ),
    h(
      "td",
      "is-value",
      h("div", "with-bar", share, h("span", {}, valueText(metric.total, metric))),
    ),
    h("td", "is-prose", metric.meaning),
    h("td", "is-value", pin(metric)),
  );
}

/** @param {Formula} formula */
function formulaRow(formula) {
  return h(
    "tr",
    {},
    h("td", "metric", formula.id, h("div", "code callers", formula.text)),
    h("td", "is-value", real(formula.total)),
    h("td", "is-prose", formula.meaning),
    h("td", "is-value", pin(formula)),
  );
}

/**
 * @param {string} title
 * @param {HTMLElement[]} rows
 */
function metricCard(title, rows) {
  const words = state.search.trim().toLowerCase();
  const found = rows.filter((row) => row.textContent?.toLowerCase().includes(words));
  const titles = ["metric", "total", "meaning", "column"].map((text, i) =>
    h("th", i % 2 ? "is-value" : "", text),
  );

  return (
    found.length > 0 &&
    card(title, h("table", {}, h("thead", {}, h("tr", {}, titles)), h("tbody", {}, found)))
  );
}

export async function showMetrics() {
  return h(
    "div",
    { class: "page", tabindex: 0 },
    metricCard("Each metric includes those below it", metricTree().map(metricRow)),
    metricCard("Derived metrics", run.formulas.map(formulaRow)),
  );
}
