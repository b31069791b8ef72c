// The communication matrix and topologies: ranks side by side, as heat maps.

import { card, h, link, nothing, onResize, withTips } from "tarry/dom.js";
import { amount, capitalised, clamp } from "tarry/format.js";
import { load } from "tarry/pack.js";
import { begin, box, colour, css, inkOn, mix } from "tarry/paint.js";
import { loadProfile } from "tarry/profile.js";
import { chosenLocations, chosenMetric, locationName, manyRanks, run } from "tarry/run.js";
import { state } from "tarry/state.js";
import { scopeLine } from "tarry/views/ranks.js";

/**
 * @typedef {object} Grid
 * @property {number} rows
 * @property {number} columns
 * @property {Float64Array} values row by row; NaN is a blank
 * @property {number} most the value with the strongest colour
 * @property {Unit} unit
 * @property {number} stride how many ranks or places a cell stands for, each way
 * @property {number} side the most pixels that the picture may have each way
 * @property {(row: number, column: number) => string} name of a cell
 */

const MARGIN = 34;
const LARGEST_CELL = 128;
const MATRIX_CELLS = 256;
const RANK_LIMIT = 2 ** 22;
const HEAT_STOPS = 5;

/** @param {number} part of 1 */
function heat(part) {
  const place = clamp(part || 0, 0, 1) * (HEAT_STOPS - 1);
  const stop = Math.min(Math.floor(place), HEAT_STOPS - 2);
  return mix(colour(`heat-${stop}`), colour(`heat-${stop + 1}`), place - stop);
}

/**
 * @param {number} most
 * @param {Unit} unit
 */
function heatLegend(most, unit) {
  return h("div", "heat", "0", h("i"), amount(most, unit));
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Grid} grid
 * @param {number} size of a cell
 */
function drawGrid(pen, { rows, columns, values, most, unit, stride }, size) {
  const every = 2 ** Math.max(Math.ceil(Math.log2(30 / size)), 0);

  pen.textAlign = "center";
  pen.fillStyle = css("faint");
  for (let i = 0; i < Math.max(rows, columns); i += every) {
    const middle = MARGIN + (i + 0.5) * size;
    if (i < columns) pen.fillText(String(i * stride), middle, MARGIN - 12);
    if (i < rows) pen.fillText(String(i * stride), MARGIN - 17, middle);
  }
  values.forEach((value, i) => {
    const [x, y] = [MARGIN + (i % columns) * size, MARGIN + Math.floor(i / columns) * size];
    const shade = Number.isNaN(value) ? colour("track") : heat(value / most);
    box(pen, { x, y, width: size, height: size + Number(size <= 3) }, shade);
    pen.fillStyle = inkOn(shade);
    if (size > 54) pen.fillText(amount(value, unit), x + size / 2, y + size / 2);
  });
}

/** @param {Grid} grid */
function heatMap(grid) {
  const { rows, columns } = grid;
  const size = clamp(Math.floor(grid.side / Math.max(rows, columns)), 1, LARGEST_CELL);
  const style = `width:${MARGIN + columns * size}px;height:${MARGIN + rows * size}px`;
  const canvas = h("canvas", { style, role: "img", "aria-label": "heat map" });

  onResize(canvas, () => drawGrid(begin(canvas), grid, size));
  withTips(canvas, (x, y) => {
    const [column, row] = [x, y].map((at) => Math.floor((at - MARGIN) / size));
    const value = column >= 0 && column < columns ? grid.values[row * columns + column] : NaN;
    return Number.isFinite(value) ? [grid.name(row, column), amount(value, grid.unit)] : undefined;
  });
  return canvas;
}

/** @param {Iterable<number>} values */
function largest(values) {
  let most = 0;

  for (const value of values) most = value > most ? value : most;
  return most;
}

/**
 * @typedef {object} Pairs values between ranks or threads
 * @property {string} title
 * @property {Unit} unit
 * @property {string[]} names of those that the rows and columns stand for
 * @property {string} verb
 * @property {Uint32Array} from
 * @property {Uint32Array} to
 * @property {Float32Array | Float64Array} values
 */

/** @param {Uint32Array[]} lists of ranks that must be among them */
function rankNames(...lists) {
  const last = largest([...lists, run.locations.map(({ rank }) => rank)].map(largest));
  return Array.from({ length: Math.min(last + 1, RANK_LIMIT) }, (_, rank) => `rank ${rank}`);
}

/**
 * @param {"bytes" | "messages"} what
 * @returns {Promise<Pairs>}
 */
async function trafficPairs(what) {
  const { sender: from, receiver: to, [what]: values } = await load("traffic");
  const title = `${capitalised(what)} from each rank (down) to each (across)`;
  const unit = what === "bytes" ? "bytes" : "count";

  return { title, unit, names: rankNames(from, to), verb: "to", from, to, values };
}

/** @returns {Promise<Pairs>} */
async function waitingPairs() {
  const { waiter, awaited, seconds: values } = await load("links");
  const [from, to] = [waiter, awaited].map((ids) =>
    manyRanks ? ids.map((id) => run.locations[id].rank) : ids,
  );
  const names = manyRanks ? rankNames() : run.locations.map((_, id) => locationName(id));
  const title = `How long each ${manyRanks ? "rank" : "thread"} (down) waits for each (across)`;

  return { title, unit: "seconds", names, verb: "waits for", from, to, values };
}

const MATRICES = [
  { words: "bytes", metric: "bytes_sent", table: "traffic", pairs: () => trafficPairs("bytes") },
  {
    words: "messages",
    metric: "comms_send",
    table: "traffic",
    pairs: () => trafficPairs("messages"),
  },
  { words: "waiting", metric: "waiting", table: "wait_links", pairs: waitingPairs },
].filter(({ table }) => run.rows[table]);

/**
 * @param {Pairs} pairs
 * @returns {Grid}
 */
function matrixOf({ names, verb, unit, from, to, values: given }) {
  const stride = Math.ceil(names.length / MATRIX_CELLS);
  const cells = Math.ceil(names.length / stride);
  const values = new Float64Array(cells * cells).fill(NaN);
  const who = (/** @type {number} */ i) => names[i * stride] + (stride > 1 ? " and the next" : "");

  given.forEach((value, i) => {
    const cell = Math.floor(from[i] / stride) * cells + Math.floor(to[i] / stride);
    values[cell] = (values[cell] || 0) + value;
  });
  return {
    ...{ rows: cells, columns: cells, values, most: largest(values), unit, stride },
    side: Math.max(innerHeight - 290, 400),
    name: (row, column) => `${who(row)} ${verb} ${who(column)}`,
  };
}

export async function showMatrix() {
  const chosen = MATRICES.find(({ metric }) => metric === state.metric) ?? MATRICES[0];
  const pairs = await chosen.pairs();
  const grid = matrixOf(pairs);
  const choices = MATRICES.map((each) =>
    link({ metric: each.metric }, each === chosen ? "on" : "", each.words),
  );

  return h(
    "div",
    { class: "page", tabindex: 0 },
    card(
      pairs.title,
      h("div", "spaced", h("div", "segments", choices), heatLegend(grid.most, grid.unit)),
      h("div", "maps", heatMap(grid)),
      grid.stride > 1 && h("p", "note", `A cell adds up ${grid.stride} each way.`),
    ),
  );
}

/**
 * One plane of a topology.
 * @param {GridPoint[]} points
 * @param {Map<number, number>} byRank
 * @param {number} side
 */
function plane(points, byRank, side) {
  const [{ extents, place }] = points;
  const [rows, columns] = extents.length > 1 ? extents : [1, extents[0] ?? 1];
  const indexOf = (/** @type {GridPoint} */ { place: [row = 0, column = 0] }) =>
    extents.length > 1 ? row * columns + column : row;
  const ranks = new Map(points.map((point) => [indexOf(point), point.rank]));
  if (rows * columns > 2 ** 24) return nothing("This plane is too large to draw.");

  const values = new Float64Array(rows * columns).map(
    (_, i) => byRank.get(ranks.get(i) ?? -1) ?? NaN,
  );
  const most = largest(byRank.values());
  const name = (/** @type {number} */ row, /** @type {number} */ column) =>
    `rank ${ranks.get(row * columns + column)}`;

  return h(
    "figure",
    {},
    heatMap({ rows, columns, values, most, unit: chosenMetric().unit, stride: 1, side, name }),
    extents.slice(2).some((extent) => extent > 1) &&
      h("figcaption", {}, `*, *, ${place.slice(2).join(", ")}`),
  );
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => unknown} keyOf
 */
function grouped(items, keyOf) {
  /** @type {Map<unknown, T[]>} */
  const groups = new Map();

  for (const item of items)
    (groups.get(keyOf(item)) ?? groups.set(keyOf(item), []).get(keyOf(item)))?.push(item);
  return [...groups.values()];
}

export async function showTopology() {
  const [{ points }, profile] = await Promise.all([load("topology"), loadProfile()]);
  const [metric, node] = [chosenMetric(), profile.nodeNamed(state.node)];
  const values = await profile.spread(metric, profile.subtree(node));
  /** @type {Map<number, number>} */
  const byRank = new Map();

  chosenLocations().forEach((id, i) => {
    const { rank } = run.locations[id];
    byRank.set(rank, (byRank.get(rank) ?? 0) + values[i]);
  });
  const cards = grouped(points, ({ grid }) => grid).map((topology) => {
    const planes = grouped(topology, ({ place }) => place.slice(2).join());
    const side = Math.max(560 / Math.sqrt(planes.length), 120);
    const title = `topology ${topology[0].grid}: ${topology[0].extents.join(" × ")}`;
    return card(
      capitalised(title),
      h(
        "div",
        "maps",
        planes.map((each) => plane(each, byRank, side)),
      ),
    );
  });
  const legend = heatLegend(largest(byRank.values()), metric.unit);

  return h(
    "div",
    { class: "page", tabindex: 0 },
    h("div", "spaced", scopeLine(profile, node), legend),
    cards,
  );
}
