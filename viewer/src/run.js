// The run's threads and metrics, and which of them the state chooses.

import { amount } from "tarry/format.js";
import { load } from "tarry/pack.js";
import { state } from "tarry/state.js";

export const run = await load("run");

export const PARTS_OF_TIME = [
  "computing",
  "communicating",
  "waiting",
  "off_cpu",
  "idle",
  "management",
];
/** @type {Detail[]} */
export const DETAILS = ["functions", "loops", "lines"];

export const runName = run.command || `${run.source || "imported"} data`;
/** `tarry stat` records resources, and no call paths. */
export const hasCode = run.rows.cells > 0 && !run.rows.resources;
export const hasTimeline = hasCode && run.rows.spans > 0;
export const manyRanks = run.locations.some(({ rank }) => rank !== run.locations[0].rank);

/** @param {string} id */
export function metricNamed(id) {
  return run.metrics.find((metric) => metric.id === id);
}

/** @param {string[]} ids of which those are left out that the run lacks */
export function metricsNamed(ids) {
  return ids.flatMap((id) => metricNamed(id) ?? []);
}

/** Whether the result is a comparison of runs. */
export const compares = run.source === "tarry diff";

export function chosenMetric() {
  // All ranks take about the same time, so a topology of it would be blank.
  const usual = state.view === "topology" ? "computing" : run.usualMetric;
  return metricsNamed([state.metric, usual, run.usualMetric])[0] ?? run.metrics[0];
}

export function chosenDetail() {
  return DETAILS.find((detail) => detail === state.detail) ?? "loops";
}

/** @param {Metric} metric */
export function isChange(metric) {
  return compares && metric.id !== "before" && metric.id !== "after";
}

/**
 * @param {number} value
 * @param {Metric} metric
 */
export function valueText(value, metric) {
  return (isChange(metric) && value > 0 ? "+" : "") + amount(value, metric.unit).replace("-", "−");
}

/**
 * The CSS variable that colours a value.
 * @param {Metric} metric
 * @param {number} value
 */
export function colourOf(metric, value = 0) {
  if (isChange(metric)) return value > 0 ? "worse" : "better";
  if (PARTS_OF_TIME.includes(metric.id)) return metric.id;

  const above = ancestorsOf(metric).map(({ id }) => id);
  return [metric.id, ...above].some((id) => id === "waiting" || id === "delay")
    ? "waiting"
    : "computing";
}

/** @param {Metric} metric */
export function ancestorsOf(metric) {
  /** @type {Metric[]} */
  const found = [];

  for (let at = metric; ;) {
    const parent = run.metrics.find(({ index }) => index === at.parent);
    if (!parent || parent === metric || found.includes(parent)) return found;
    found.push((at = parent));
  }
}

/** All metrics, each followed by those that it includes. */
export function metricTree() {
  const places = run.metrics.map((metric) => {
    const path = [metric, ...ancestorsOf(metric)].reverse();
    const order = path.map(({ sum, index }, depth) => (sum && depth ? index : index + 1e5) + 1e5);
    return { metric, depth: path.length - 1, order: order.join() };
  });
  return places.sort((a, b) => (a.order < b.order ? -1 : 1));
}

/**
 * @param {string} text like "0,2-5,8-"
 * @returns {((number: number) => boolean) | undefined} nothing if the text is no such list
 */
export function parseRanges(text) {
  const ranges = text.split(",").map((part) => /^\s*(\d+)\s*(-\s*(\d*))?\s*$/.exec(part));

  if (ranges.includes(null)) return undefined;
  const bounds = /** @type {RegExpExecArray[]} */ (ranges).map(([, first, dash, last]) => [
    Number(first),
    dash ? Number(last || Infinity) : Number(first),
  ]);
  return (number) => bounds.some(([first, last]) => first <= number && number <= last);
}

/** The ids of the chosen locations. */
export function chosenLocations() {
  const [ranks, threads] = [parseRanges(state.ranks), parseRanges(state.threads)];

  return run.locations.flatMap(({ rank, thread, dormant }, id) =>
    (ranks?.(rank) ?? true) && (threads?.(thread) ?? !dormant) ? id : [],
  );
}

/** @param {number} id */
export function locationName(id) {
  const { rank, thread, label, device } = run.locations[id];
  const own = device && label ? label : `thread ${thread}${label && ` (${label})`}`;

  if (!manyRanks) return own;
  return thread ? `rank ${rank}, ${own}` : `rank ${rank}`;
}

/** The ids of the metrics that tables show beside the chosen one. */
export function pinnedIds() {
  if (state.columns) return state.columns.split("|").filter(Boolean);
  if (compares) return ["change", "before", "after"];

  const derived = run.formulas.filter(({ own, id }) => own || id === "ipc").slice(0, 2);
  return ["waiting", "delay", ...derived.map(({ id }) => id)];
}

/** The chosen metric, then those others. */
export function columnMetrics() {
  const chosen = chosenMetric();
  return [chosen, ...metricsNamed(pinnedIds()).filter((metric) => metric !== chosen)];
}
