// The table of views. One whose data the run lacks is left out.

import { capitalised } from "tarry/format.js";
import { compares, hasCode, hasTimeline, metricNamed, run } from "tarry/run.js";
import { state } from "tarry/state.js";
import { showDocument } from "tarry/views/document.js";
import { showEfficiency } from "tarry/views/efficiency.js";
import { showFindings } from "tarry/views/findings.js";
import { showFlame } from "tarry/views/flame.js";
import { showMatrix, showTopology } from "tarry/views/grids.js";
import { showMetrics } from "tarry/views/metrics.js";
import { showRanks } from "tarry/views/ranks.js";
import { showSource } from "tarry/views/source.js";
import { showTimeline } from "tarry/views/timeline.js";
import { showBottomUp, showFlat, showTopDown } from "tarry/views/tree_table.js";

/**
 * @typedef {"metric" | "detail" | "threads" | "search"} Control
 *
 * @typedef {object} View
 * @property {string} name in the address, and that of the report's view if it shows one
 * @property {string} title
 * @property {string} section
 * @property {Control[]} controls that bear on it
 * @property {() => Promise<HTMLElement>} show
 * @property {boolean} exists
 */

/** @type {Control[]} */
const ALL = ["metric", "detail", "threads", "search"];
const { rows } = run;
const parallel = run.locations.filter(({ dormant }) => !dormant).length > 1;
const waits = rows.wait_links > 0;

/**
 * @param {string} section
 * @param {string} name
 * @param {unknown} exists
 * @param {Partial<View>} rest
 * @returns {View}
 */
function view(section, name, exists, rest = {}) {
  const title = capitalised(name.replaceAll("-", " "));
  const show = () => showDocument(name);
  return { section, name, title, show, controls: ["search"], exists: Boolean(exists), ...rest };
}

const known = [
  view("", "summary", true, {
    title: compares ? "Changes" : "Findings",
    show: showFindings,
    controls: [],
  }),
  view("", "timeline", hasTimeline, { show: showTimeline, controls: ["threads", "search"] }),
  view("Code", "top-down", hasCode, { title: "Top-down", show: showTopDown, controls: ALL }),
  view("Code", "bottom-up", hasCode, { title: "Bottom-up", show: showBottomUp, controls: ALL }),
  view("Code", "flat", hasCode, { show: showFlat, controls: ALL }),
  view("Code", "flame", hasCode, { title: "Flame graph", show: showFlame, controls: ALL }),
  view("Code", "source", hasCode && run.hasLines, {
    show: showSource,
    controls: ["metric", "threads", "search"],
  }),
  view("Code", "disassembly", rows.instructions),
  view("Waiting", "waits", waits || metricNamed("waiting")),
  view("Waiting", "worst-waits", rows.worst_waits, { title: "Longest waits" }),
  view("Waiting", "causes", rows.blames),
  view("Waiting", "critical-path", parallel && metricNamed("critical_path")),
  view("Ranks and threads", "ranks", parallel && rows.cells, {
    title: "Spread",
    show: showRanks,
    controls: ["metric", "threads"],
  }),
  view("Ranks and threads", "matrix", rows.traffic || waits, {
    title: "Matrix",
    show: showMatrix,
    controls: [],
  }),
  view("Ranks and threads", "message-sizes", rows.message_sizes),
  view("Ranks and threads", "topology", rows.grid_points && rows.cells, {
    show: showTopology,
    controls: ["metric", "threads"],
  }),
  view("Ranks and threads", "efficiency", parallel && metricNamed("time"), {
    show: showEfficiency,
    controls: [],
  }),
  view("More", "counters", rows.coverage),
  view("More", "resources", rows.resources),
  view("More", "metrics", rows.cells, { show: showMetrics }),
];

/** A report's view that is unknown here is shown as its tables. */
const further = Object.keys(run.documents)
  .filter((name) => !compares && !known.some((each) => each.name === name))
  .map((name) => view("More", name, true));

export const views = [...known, ...further].filter(({ exists }) => exists);

export function chosenView() {
  return views.find(({ name }) => name === state.view) ?? views[0];
}
