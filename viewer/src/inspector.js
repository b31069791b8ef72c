// The panel beside a view, which tells all about the chosen call path.

import { bar, breakable, fill, h, link, onResize, withTips } from "tarry/dom.js";
import { baseName, percent, seconds } from "tarry/format.js";
import { load } from "tarry/pack.js";
import { begin, css, kindColour } from "tarry/paint.js";
import { sumMarked } from "tarry/arrays.js";
import { Kind } from "tarry/profile.js";
import { chosenLocations, colourOf, compares, locationName, run, valueText } from "tarry/run.js";
import { state } from "tarry/state.js";

/** @import { Profile } from "tarry/profile.js" */

const BLAMES_SHOWN = 4;
const PATH_SHOWN = 40;
const LISTED_THREADS = 8;

/** Sums by node. Fresh memory for each use would cost more than filling it. */
let scratch = new Float32Array();

/**
 * @param {string} title
 * @param {...(Child | Child[])} children
 */
export function part(title, ...children) {
  return h("section", {}, h("h3", {}, title), ...children);
}

/**
 * A name and a value above a bar.
 * @param {Child} name
 * @param {string} value
 * @param {number} share
 * @param {string} colour
 */
export function gauge(name, value, share, colour) {
  return h("div", "gauge", h("span", {}, name), h("b", {}, value), bar([{ share, colour }]));
}

/**
 * @param {Profile} profile
 * @param {number} node
 * @param {string} view
 */
export function nodeLink(profile, node, view, text = profile.siteName(node)) {
  const changes = { view, detail: profile.detail, node: String(node), up: "", search: "" };
  return link(changes, "code", breakable(text));
}

/**
 * @param {Profile} profile
 * @param {number} node
 * @param {string} view in which a frame opens
 */
export function callPath(profile, node, view) {
  const path = profile.path(node).reverse();
  const items = path.slice(0, PATH_SHOWN).map((at) => {
    const className = profile.functionOf(at) === at ? "" : "place";
    return h("li", className, nodeLink(profile, at, view, profile.name(at)));
  });
  const more = path.length > PATH_SHOWN && h("li", "place", `${path.length - PATH_SHOWN} more`);

  return node > 0 && part("Call path", h("ol", "path", items, more));
}

/**
 * One column for each thread or, if they are many, for the largest of some.
 * @param {number[]} values by chosen location
 * @param {Metric} metric
 */
export function columnChart(values, metric) {
  const canvas = h("canvas", { class: "columns", role: "img", "aria-label": "values by thread" });
  const ids = chosenLocations();
  const [least, most] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b), 0));

  onResize(canvas, () => {
    const pen = begin(canvas);
    const width = canvas.clientWidth / values.length;
    const scale = canvas.clientHeight / (most - least || 1);
    values.forEach((value, i) => {
      pen.fillStyle = css(colourOf(metric, value));
      pen.fillRect(i * width, most * scale, Math.max(width * 0.85, 1), -value * scale);
    });
  });
  withTips(canvas, (x) => {
    const i = Math.floor((x / canvas.clientWidth) * values.length);
    return i in values ? [locationName(ids[i]), valueText(values[i], metric)] : undefined;
  });
  return canvas;
}

/**
 * @param {number[]} values
 * @param {Metric} metric
 */
export function extremes(values, metric) {
  const figures = {
    least: values.reduce((a, b) => Math.min(a, b)),
    mean: values.reduce((a, b) => a + b) / values.length,
    most: values.reduce((a, b) => Math.max(a, b)),
  };
  const items = Object.entries(figures).map(([name, value]) =>
    h("div", {}, h("b", {}, valueText(value, metric)), h("span", {}, name)),
  );
  return h("div", "figures", items);
}

/**
 * @param {number[]} values by chosen location
 * @param {Metric} metric
 */
function spreadPart(values, metric) {
  if (values.length < 2) return undefined;
  const ids = chosenLocations();
  const most = values.reduce((a, b) => Math.max(a, Math.abs(b)), 0);
  const line = (/** @type {number} */ value, /** @type {number} */ i) =>
    gauge(locationName(ids[i]), valueText(value, metric), value / most, colourOf(metric, value));

  return part(
    "Over ranks and threads",
    values.length > LISTED_THREADS
      ? [columnChart(values, metric), extremes(values, metric)]
      : values.map(line),
  );
}

/**
 * A runtime's function says little without its caller.
 * @param {Profile} profile
 * @param {number} node
 */
function blamedName(profile, node) {
  const caller = profile.functionOf(profile.tree.parent[node]);
  const isOwn = !kindColour(profile.frames, profile.tree.frame[node]);
  return isOwn || !caller
    ? profile.siteName(node)
    : `${profile.name(node)} in ${profile.name(caller)}`;
}

/**
 * The code at the other end of the waits that the marked nodes have, or cause.
 * @param {Profile} profile
 * @param {Uint8Array} marks
 * @param {"waitingNode" | "causeNode"} here
 * @param {string} title
 */
export async function blamePart(profile, marks, here, title) {
  const blames = await load("blames");
  const [near, far] = [blames[here], blames[here === "waitingNode" ? "causeNode" : "waitingNode"]];
  const { nodeOf } = profile.tree;
  const view = state.view === "flame" ? "flame" : "top-down";
  const whole = sumMarked(marks, nodeOf, near, blames.seconds, 0, near.length);
  /** @type {Set<number>} */
  const large = new Set();

  if (!whole) return false;
  if (scratch.length < profile.size) scratch = new Float32Array(nodeOf.length);
  const sums = scratch.fill(0, 0, profile.size);
  for (let i = 0; i < near.length; i++)
    if (marks[nodeOf[near[i]]] && (sums[nodeOf[far[i]]] += blames.seconds[i]) > whole / 100)
      large.add(nodeOf[far[i]]);
  const lines = [...large]
    .sort((a, b) => sums[b] - sums[a])
    .slice(0, BLAMES_SHOWN)
    .map((node) => {
      const name = node ? nodeLink(profile, node, view, blamedName(profile, node)) : "unexplained";
      return gauge(name, seconds(sums[node]), sums[node] / whole, "waiting");
    });
  return lines.length > 0 && part(title, lines);
}

/**
 * @param {Profile} profile
 * @param {number} node
 */
function heading(profile, node) {
  const { name, file, line, module, kind, vectorBits } = profile.frames;
  const frame = profile.tree.frame[node];
  const outer = profile.tree.frame[profile.functionOf(node)];
  const tags = [
    kind[frame] === Kind.INLINED && "inlined",
    kind[frame] === Kind.LOOP && (vectorBits[frame] ? `${vectorBits[frame]}-bit SIMD` : "scalar"),
    baseName(module[outer]),
  ].map((words) => words && h("span", "tag", words));
  const source = { view: "source", file: file[frame], line: String(line[frame]), search: "" };

  return h(
    "header",
    {},
    h("h2", "code", breakable(node || state.view !== "flame" ? profile.siteName(node) : "all")),
    node > 0 && name[outer] !== profile.frames.brief[outer] && h("p", "code full", name[outer]),
    h(
      "p",
      "tags",
      line[frame] > 0 && link(source, "tag", `${baseName(file[frame])}:${line[frame]}`),
      tags,
    ),
  );
}

/** Shows only the latest of what it is asked to show. */
export class Panel {
  element = h("aside", { class: "inspector", "aria-label": "details" });
  latest = 0;

  /** @param {() => Promise<(Child | Child[])[]>} make */
  async show(make) {
    const ticket = ++this.latest;

    this.element.ariaBusy = "true";
    const parts = await make().catch((error) => [h("p", "alert", error.message)]);
    if (ticket !== this.latest) return;
    fill(this.element, ...parts);
    this.element.ariaBusy = "false";
  }

  /**
   * @param {Profile} profile
   * @param {number} node
   * @param {Uint8Array} marks the nodes whose values count
   * @param {Sums[]} columns
   */
  inspect(profile, node, marks, columns) {
    return this.show(async () => {
      const spreads = await Promise.all(columns.map(({ metric }) => profile.spread(metric, marks)));
      const gauges = columns.map(({ metric, total }, i) => {
        const value = spreads[i].reduce((a, b) => a + b, 0);
        const share = value / wholeOf(columns, total[0]);
        const words = `${valueText(value, metric)} · ${percent(Math.abs(share))}`;
        return value !== 0 && gauge(metric.words, words, share, colourOf(metric, value));
      });
      const blamed = run.rows.blames > 0;

      return [
        heading(profile, node),
        h("section", {}, gauges),
        compares && h("p", "note", "Changes that the first view does not list may be noise."),
        spreadPart(spreads[0], columns[0].metric),
        blamed && (await blamePart(profile, marks, "waitingNode", "Waits here are caused by")),
        blamed && (await blamePart(profile, marks, "causeNode", "Makes others wait in")),
        callPath(profile, node, state.view === "flame" ? "flame" : "top-down"),
      ];
    });
  }
}

/**
 * What shares are of. In a comparison that is the earlier run, as changes may cancel.
 * @param {Sums[]} columns
 * @param {number} own total
 */
export function wholeOf(columns, own) {
  return columns.find(({ metric }) => metric.id === "before")?.total[0] ?? own;
}
