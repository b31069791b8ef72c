// The metric tree: all that the run has a value of, and what each means.

import { bar, card, h, link } from "tarry/dom.js";
import {
  ancestorsOf,
  chosenMetric,
  colourOf,
  metricTree,
  pinnedIds,
  valueText,
} from "tarry/run.js";
import { remember, state } from "tarry/state.js";

/** @param {Metric} metric */
function pin(metric) {
  const box = h("input", { type: "checkbox", "aria-label": `a column for ${metric.words}` });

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

export async function showMetrics() {
  const words = state.search.trim().toLowerCase();
  const rows = metricTree()
    .filter(({ metric }) =>
      `${metric.id} ${metric.words} ${metric.meaning}`.toLowerCase().includes(words),
    )
    .map(metricRow);
  const titles = [h("th", {}, "metric"), h("th", "is-value", "total"), h("th", {}, "meaning")];
  const head = h("thead", {}, h("tr", {}, titles, h("th", "is-value", "column")));

  return h(
    "div",
    { class: "page", tabindex: 0 },
    card("Each metric includes those below it", h("table", {}, head, h("tbody", {}, rows))),
  );
}
