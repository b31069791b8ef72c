// The flame graph, with the root at the top. Only what is wider than a pixel is visited.

import { indicesWhere, sumAt } from "tarry/arrays.js";
import { button, h, nothing, onKeys, onResize, swatch, withTips } from "tarry/dom.js";
import { clamp, percent } from "tarry/format.js";
import { Panel, wholeOf } from "tarry/inspector.js";
import { begin, box, colour, css, inkOn, label, mix, stackColour } from "tarry/paint.js";
import { loadProfile, withCallees } from "tarry/profile.js";
import {
  columnMetrics,
  compares,
  isChange,
  metricNamed,
  metricsNamed,
  valueText,
} from "tarry/run.js";
import { remember, state, step } from "tarry/state.js";

/**
 * @import { Profile } from "tarry/profile.js"
 * @typedef {{ node: number, x: number, y: number, width: number, height: number }} Box
 */

const LEVEL_HEIGHT = 26;
const LEAST_WIDTH = 0.6;

class Flame {
  /**
   * @param {Profile} profile
   * @param {Sums[]} columns
   * @param {Float64Array} sizes by node, with callees
   * @param {{ waiting?: Sums, change?: Sums }} tints
   */
  constructor(profile, columns, sizes, tints) {
    this.profile = profile;
    this.columns = columns;
    this.sizes = sizes;
    this.tints = tints;
    this.matches = profile.matches();
    this.root = this.drawable(state.root);
    this.chosen = this.drawable(state.node);
    /** @type {Box[]} */
    this.boxes = [];
    this.panel = new Panel();
    this.canvas = h("canvas", { role: "img", "aria-label": "flame graph" });
    this.extent = h("div", {}, this.canvas);
    this.scroller = h("div", { class: "flame", tabindex: 0 }, this.extent);
  }

  /** @param {string} text of the state */
  drawable(text) {
    const node = this.profile.nodeNamed(text);
    return this.sizes[node] > 0 ? node : 0;
  }

  /**
   * @param {number} node
   * @param {number} least size
   */
  children(node, least) {
    const { sizes } = this;
    return [...this.profile.children(node).filter((child) => sizes[child] > least)].sort(
      (a, b) => sizes[b] - sizes[a],
    );
  }

  layOut() {
    const width = this.scroller.clientWidth;
    const scale = width / this.sizes[this.root];
    const above = [0, ...this.profile.path(this.root)];
    let bottom = 0;

    this.boxes = above.map((node, i) => {
      return { node, x: 0, y: i * LEVEL_HEIGHT, width, height: LEVEL_HEIGHT };
    });
    for (let i = above.length - 1; i < this.boxes.length; i++) {
      const parent = this.boxes[i];
      let { x } = parent;
      bottom = parent.y + LEVEL_HEIGHT;
      for (const node of this.children(parent.node, LEAST_WIDTH / scale)) {
        const size = this.sizes[node] * scale;
        this.boxes.push({ node, x, y: bottom, width: size, height: LEVEL_HEIGHT });
        x += size;
      }
    }
    this.extent.style.height = `${bottom}px`;
    this.draw();
  }

  /** @param {number} node */
  shade(node) {
    const { frames, tree } = this.profile;
    const change = this.tints.change?.total[node];

    if (this.matches && !this.matches[tree.frame[node]]) return colour("track");
    if (change !== undefined) {
      const strength = Math.min(Math.abs(change) / this.sizes[node], 1) ** 0.75;
      return mix(colour("neutral"), colour(change > 0 ? "worse" : "better"), strength);
    }
    if (!node) return colour("neutral");
    return stackColour(frames, tree.frame[node], tree.frame[this.profile.functionOf(node)]);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Box} place
   */
  drawBox(pen, place) {
    const { node, x, y, width } = place;
    const shade = this.shade(node);
    const waited = (this.matches ? 0 : (this.tints.waiting?.self[node] ?? 0)) / this.sizes[node];

    box(pen, place, shade);
    if (waited > 0) box(pen, { ...place, width: width * Math.min(waited, 1) }, colour("waiting"));
    pen.fillStyle = inkOn(waited > 0.5 ? colour("waiting") : shade);
    label(pen, node ? this.profile.name(node) : "all", x + 6, y + LEVEL_HEIGHT / 2, width - 12);
    if (node !== this.chosen) return;
    pen.strokeStyle = css("ink");
    pen.lineWidth = 1.5;
    pen.beginPath();
    pen.roundRect(x + 0.75, y + 0.75, Math.max(width - 2.5, 1), LEVEL_HEIGHT - 2.5, 3);
    pen.stroke();
  }

  draw() {
    const { scrollTop, clientWidth, clientHeight } = this.scroller;
    const pen = begin(this.canvas, clientWidth, clientHeight);

    this.canvas.style.height = `${clientHeight}px`;
    pen.translate(0, -scrollTop);
    for (const place of this.boxes)
      if (place.y + LEVEL_HEIGHT > scrollTop && place.y < scrollTop + clientHeight)
        this.drawBox(pen, place);
  }

  /**
   * @param {number} x
   * @param {number} y on the canvas
   */
  nodeAt(x, y) {
    const top = Math.floor((y + this.scroller.scrollTop) / LEVEL_HEIGHT) * LEVEL_HEIGHT;
    return this.boxes.find((at) => at.y === top && at.x <= x && x < at.x + at.width)?.node;
  }

  /** @param {number | undefined} node */
  describe(node) {
    if (node === undefined) return undefined;
    const lines = this.columns.map(({ metric, total }) => {
      const share = percent(Math.abs(total[node] / wholeOf(this.columns, total[0])));
      return total[node] ? `${metric.words} ${valueText(total[node], metric)} · ${share}` : "";
    });
    return [node ? this.profile.siteName(node) : "all", ...lines];
  }

  inspect() {
    const { profile, chosen } = this;
    return this.panel.inspect(profile, chosen, profile.subtree(chosen), this.columns);
  }

  /** @param {number | undefined} node */
  choose(node) {
    if (node === undefined) return;
    const top = this.profile.path(node).length * LEVEL_HEIGHT;
    const { scrollTop, clientHeight } = this.scroller;

    this.chosen = node;
    remember({ node: node ? String(node) : "", up: "" });
    this.scroller.scrollTop = clamp(scrollTop, top + LEVEL_HEIGHT - clientHeight, top);
    this.draw();
    this.inspect();
  }

  /** @param {number | undefined} node */
  zoom(node) {
    if (node === undefined) return;
    this.root = node;
    step({ root: node ? String(node) : "" });
    this.layOut();
  }

  /** @param {number} by */
  neighbour(by) {
    const index = this.boxes.findIndex(({ node }) => node === this.chosen);
    const next = this.boxes[index + by];
    return next && next.y === this.boxes[index]?.y ? next.node : undefined;
  }

  listen() {
    const { canvas } = this;

    onResize(this.scroller, () => this.layOut());
    this.scroller.onscroll = () => this.draw();
    withTips(canvas, (x, y) => this.describe(this.nodeAt(x, y)));
    canvas.onclick = (event) => this.choose(this.nodeAt(event.offsetX, event.offsetY));
    canvas.ondblclick = (event) => this.zoom(this.nodeAt(event.offsetX, event.offsetY));
    onKeys(this.scroller, {
      ArrowUp: () => this.choose(this.profile.tree.parent[this.chosen]),
      ArrowDown: () => this.choose(this.children(this.chosen, 0)[0]),
      ArrowLeft: () => this.choose(this.neighbour(-1)),
      ArrowRight: () => this.choose(this.neighbour(1)),
      Enter: () => this.zoom(this.chosen),
      0: () => this.zoom(0),
    });
  }

  /** What the search finds, as a share of the whole. */
  matchedShare() {
    const { parent } = this.profile.tree;
    const inside = this.profile.belowMatches() ?? [];
    const outermost = indicesWhere(parent.length, (node) => inside[node] > inside[parent[node]]);
    return sumAt(this.sizes, outermost) / this.sizes[0];
  }

  legend() {
    if (this.matches) return [`${percent(this.matchedShare())} is in code that matches`];
    const entries = this.tints.change
      ? { better: "less than before", neutral: "the same", worse: "more than before" }
      : { "stack-a": "the program", communicating: "parallel runtimes", waiting: "waiting" };
    const widths =
      isChange(this.columns[0].metric) && "Each is as wide as in the run that has more of it.";
    const swatches = Object.entries(entries)
      .filter(([name]) => name !== "waiting" || this.tints.waiting)
      .map(([name, words]) => swatch(`var(--${name})`, words));
    return [...swatches, widths];
  }
}

/**
 * In a comparison, code is as wide as it is in the run that has more of it.
 * @param {Profile} profile
 * @param {Sums} sums
 */
async function sizesOf(profile, sums) {
  const runs = metricsNamed(compares ? ["before", "after"] : []);
  const sources = runs.includes(sums.metric) ? [] : runs;
  const [a = sums, b = a] = await Promise.all(sources.map((metric) => profile.sums(metric)));
  const sizes = new Float64Array(profile.size);

  for (let node = 0; node < sizes.length; node++)
    sizes[node] = Math.max(a.self[node], b.self[node], 0);
  return withCallees(profile.tree.parent, sizes);
}

export async function showFlame() {
  const profile = await loadProfile();
  const columns = await Promise.all(columnMetrics().map((metric) => profile.sums(metric)));
  const sizes = await sizesOf(profile, columns[0]);
  const waiting = columns[0].metric.id === "time" ? metricNamed("waiting") : undefined;
  const change = compares ? metricNamed("change") : undefined;

  if (!(sizes[0] > 0)) return nothing("This metric has no value here.");
  const flame = new Flame(profile, columns, sizes, {
    waiting: waiting && (await profile.sums(waiting)),
    change: change && (await profile.sums(change)),
  });
  const tools = h(
    "div",
    "tools",
    h("div", "legend", flame.legend()),
    button("Zoom in", "↵", () => flame.zoom(flame.chosen)),
    button("Show all", "0", () => flame.zoom(0)),
  );

  flame.listen();
  await flame.inspect();
  return h("div", "split", h("div", "pane", tools, flame.scroller), flame.panel.element);
}
