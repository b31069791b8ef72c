// The chosen metric and call path, thread by thread.

import { bar, h, link, nothing, onKeys, swatch } from "tarry/dom.js";
import { columnChart, extremes, nodeLink } from "tarry/inspector.js";
import { List } from "tarry/list.js";
import { loadProfile } from "tarry/profile.js";
import * as runs from "tarry/run.js";
import { go, state } from "tarry/state.js";

const { chosenLocations, chosenMetric, colourOf, locationName, run, valueText } = runs;

/** @import { Profile } from "tarry/profile.js" */

const ROW_HEIGHT = 32;
const CHARTED_FROM = 16;

/**
 * Says which code a view by thread is about.
 * @param {Profile} profile
 * @param {number} node
 */
export function scopeLine(profile, node) {
  const { words } = chosenMetric();

  if (!node) return h("div", "scope", `${words}, in the whole run`);
  const whole = link({ node: "", up: "" }, "chip", "Show the whole run");
  return h("div", "scope", `${words}, in and below `, nodeLink(profile, node, "top-down"), whole);
}

export async function showRanks() {
  const profile = await loadProfile();
  const [metric, ids, node] = [chosenMetric(), chosenLocations(), profile.nodeNamed(state.node)];
  const marks = profile.subtree(node);
  const parts = runs.metricsNamed(metric.id === "time" ? runs.PARTS_OF_TIME : []);
  const [values, ...shares] = await Promise.all(
    [metric, ...parts].map((each) => profile.spread(each, marks)),
  );
  if (!ids.length) return nothing("No thread is chosen.");

  const most = values.reduce((a, b) => Math.max(a, Math.abs(b)), 0);
  const manyHosts = run.locations.some(({ host }) => host !== run.locations[0].host);
  const open = (/** @type {number} */ i) => {
    const { rank, thread } = run.locations[ids[i]];
    go({ view: "top-down", ranks: String(rank), threads: String(thread) });
  };
  let current = -1;

  /** @param {number} i */
  function row(i) {
    const pieces = parts.length
      ? parts.map(({ id }, part) => ({ share: shares[part][i] / most, colour: id }))
      : [{ share: values[i] / most, colour: colourOf(metric, values[i]) }];
    const element = h(
      "div",
      { class: "row thread", role: "row", "aria-selected": String(i === current) },
      h("div", "who", locationName(ids[i])),
      manyHosts && h("div", "who faint", run.locations[ids[i]].host),
      h("div", "stack", bar(pieces)),
      h("div", "value", valueText(values[i], metric)),
      shares.map((each) => h("div", "value faint", each[i] !== 0 && valueText(each[i], metric))),
    );
    element.onclick = () => open(i);
    return element;
  }

  const list = new List(ROW_HEIGHT, row, { role: "grid", "aria-label": "threads" });
  const moves = list.keys(
    () => current,
    (index) => list.show(ids.length, (current = index)),
  );
  const legend = parts.map(({ id, words }) => swatch(`var(--${id})`, words));

  list.show(ids.length);
  onKeys(list.element, { ...moves, Enter: () => open(Math.max(current, 0)) });
  return h(
    "div",
    "pane",
    h("div", "tools", scopeLine(profile, node), ids.length > 1 && extremes(values, metric)),
    ids.length > CHARTED_FROM && h("div", "tools", columnChart(values, metric)),
    h(
      "div",
      "row head",
      h("div", "name legend", legend),
      [metric, ...parts].map(({ words }) =>
        h("div", "value", words.replace("communicating", "comm.")),
      ),
    ),
    list.element,
  );
}
