// The timeline: moving through it, and from a wait to its cause.

import { button, fill, h, nothing, onKeys, onResize, withTips } from "tarry/dom.js";
import { clamp, seconds } from "tarry/format.js";
import { Panel } from "tarry/inspector.js";
import { served } from "tarry/pack.js";
import { loadProfile } from "tarry/profile.js";
import { chosenLocations, run } from "tarry/run.js";
import { go, remember, state, step } from "tarry/state.js";
import { details, longestWaits, meanwhile } from "tarry/timeline/details.js";
import { gutterFor, Picture } from "tarry/timeline/picture.js";
import { loadScene } from "tarry/timeline/scene.js";
import { Layer } from "tarry/timeline/spans.js";
import { drawStack } from "tarry/timeline/stack.js";
import { legendOf } from "tarry/timeline/thumbnail.js";
import { Windows } from "tarry/timeline/windows.js";

/**
 * @import { Spot } from "tarry/timeline/picture.js"
 * @import { Scene } from "tarry/timeline/scene.js"
 * @import { Period, Spans } from "tarry/timeline/spans.js"
 */

const SHORTEST_PERIOD = 1e-7;
const THINNEST_ROW = 3;
const TALLEST_ROW = 104;
/** A wait that is jumped to fills about one part in so many of the picture. */
const WAIT_ZOOM = 4;

/** @param {string} text of the state */
function spotNamed(text) {
  const [location, time] = text.split("_").map(Number);
  return run.locations[location] && Number.isFinite(time) ? { location, time } : undefined;
}

/** @param {Spot | undefined} spot */
function spotText(spot) {
  return spot ? `${spot.location}_${spot.time.toFixed(9)}` : "";
}

class Timeline {
  /**
   * @param {Scene} scene
   * @param {number[]} locations
   */
  constructor(scene, locations) {
    this.scene = scene;
    this.locations = locations;
    this.gutter = gutterFor(locations);
    this.marks = scene.profile.belowMatches();
    this.period = this.bounded({ from: Number(state.from), to: Number(state.to) });
    this.chosen = spotNamed(state.at);
    this.wait = spotNamed(state.wait);
    this.windows = new Windows(scene.overview, () => this.redraw(true));
    this.panel = new Panel();
    this.status = h("div", { class: "note status", role: "status" });
    this.axis = h("canvas", "axis");
    this.rows = h("canvas", { role: "img", "aria-label": "timeline" });
    this.stack = h("canvas", { class: "call-stack", role: "img", "aria-label": "call stack" });
    this.extent = h("div", {}, this.rows);
    this.scroller = h("div", { class: "lanes", tabindex: 0 }, this.extent);
    this.scroller.style.maxHeight = `${locations.length * TALLEST_ROW}px`;
    this.picture = this.compose(scene.overview);
    /** @type {(x: number, y: number) => number | undefined} */
    this.nodeInStack = () => undefined;
    this.due = { picture: false, panel: true };
  }

  /** @param {Period} period */
  bounded({ from, to }) {
    const { whole } = this.scene;
    if (!(from < to)) return whole;

    const length = clamp(to - from, SHORTEST_PERIOD, whole.to);
    const start = clamp(from, 0, whole.to - length);
    return { from: start, to: start + length };
  }

  /** @param {Spans} spans */
  compose(spans) {
    const { scene, period, locations, gutter, marks, chosen, wait } = this;
    const { clientWidth: width, clientHeight, scrollTop: scroll } = this.scroller;
    const rowHeight = clamp(clientHeight / locations.length, THINNEST_ROW, TALLEST_ROW);
    const path = !state.hide.includes("path") && locations.length > 1;
    const messages = !state.hide.includes("messages");

    return new Picture({
      ...{ scene, spans, period, locations, width, gutter, rowHeight, scroll },
      ...{ path, messages, marks, chosen, wait },
    });
  }

  /** The rows in sight, and those that the panel speaks of. */
  sight() {
    const { spans } = this.picture.shot;
    const layout = this.compose(spans);
    const ids = new Set(layout.locationsInSight(this.scroller.clientHeight));

    for (const spot of [this.chosen, this.wait]) {
      const wait = spot ? spans.at(spot.location, Layer.WAITS, spot.time) : -1;
      if (spot) ids.add(spot.location);
      if (wait >= 0) ids.add(spans.columns.partner[wait]);
    }
    return {
      period: this.period,
      locations: [...ids],
      pixels: Math.max(layout.shot.width - this.gutter, 1),
    };
  }

  statusWords() {
    const { omissions } = this.picture;
    const { pending, latest, failure } = this.windows;
    const remedy = served ? "" : " tarry view without -o zooms to single events.";

    if (pending && !latest) return "Reading the events for full detail…";
    if (failure) return `This is only the overview: ${failure}`;
    if (omissions.includes("coarse")) return `Hatched parts merge shorter events.${remedy}`;
    if (omissions.includes("some messages")) return `Only some messages are drawn.${remedy}`;
    return omissions.includes("messages")
      ? "Zoom in to see messages."
      : "Scroll to zoom, drag to move.";
  }

  async panelParts() {
    const { shot } = this.picture;

    if (this.chosen) return details(shot, this.chosen, () => this.jumpToCause());
    return longestWaits(shot, (index) => this.leapToWait(index));
  }

  draw() {
    const height = this.scroller.clientHeight;
    const picture = (this.picture = this.compose(this.windows.spansFor(this.sight())));

    this.extent.style.height = `${Math.floor(this.locations.length * picture.shot.rowHeight)}px`;
    this.rows.style.height = `${height}px`;
    picture.drawAxis(this.axis);
    picture.drawRows(this.rows, height);
    this.nodeInStack = drawStack(picture, this.stack, this.chosen?.location ?? this.locations[0]);
    fill(
      this.status,
      `${seconds(this.period.to - this.period.from)} in sight. ${this.statusWords()}`,
    );
    if (this.due.panel || !this.chosen) this.panel.show(() => this.panelParts());
    this.due = { picture: false, panel: false };
    this.scroller.ariaBusy = String(this.windows.pending);
  }

  redraw(withPanel = false) {
    if (!this.due.picture) requestAnimationFrame(() => this.scroller.isConnected && this.draw());
    this.due = { picture: true, panel: this.due.panel || withPanel };
    this.scroller.ariaBusy = "true";
  }

  /** @param {Period} period */
  move(period) {
    const { from, to } = (this.period = this.bounded(period));
    const all = to - from >= this.scene.whole.to;

    remember({ from: all ? "" : from.toFixed(9), to: all ? "" : to.toFixed(9) });
    this.redraw();
  }

  /**
   * @param {number} factor for the period's length
   * @param {number} [around] the time that stays in its place
   */
  zoom(factor, around = this.chosen?.time) {
    const { from, to } = this.period;
    const fixed = around !== undefined && from <= around && around <= to ? around : (from + to) / 2;
    const allowed = Math.max(factor, SHORTEST_PERIOD / (to - from));

    this.move({ from: fixed - (fixed - from) * allowed, to: fixed + (to - fixed) * allowed });
  }

  /** @param {number} part of the period */
  pan(part) {
    const { from, to } = this.period;
    this.move({ from: from + part * (to - from), to: to + part * (to - from) });
  }

  /**
   * @param {Spot | undefined} spot
   * @param {Spot} [wait] that led to it
   */
  choose(spot, wait) {
    const { rowHeight } = this.picture.shot;
    const { scrollTop, clientHeight } = this.scroller;
    const top = this.locations.indexOf(spot?.location ?? -1) * rowHeight;

    Object.assign(this, { chosen: spot, wait });
    remember({ at: spotText(spot), wait: spotText(wait), longest: "" });
    if (top >= 0) this.scroller.scrollTop = clamp(scrollTop, top + rowHeight - clientHeight, top);
    this.redraw(true);
  }

  /**
   * Chooses a wait, and brings it into sight at a size that shows what happened meanwhile.
   * @param {number} index or -1
   */
  focusWait(index, spans = this.picture.shot.spans) {
    if (index < 0) return;

    const [begin, end] = [spans.begin[index], spans.end[index]];
    const [time, reach] = [(begin + end) / 2, (WAIT_ZOOM / 2) * (end - begin)];
    const { from, to } = this.period;
    if (begin < from || end > to || to - from > 5 * reach)
      this.move({ from: time - reach, to: time + reach });
    this.choose({ location: spans.columns.location[index], time });
  }

  /**
   * Waits that are too short to see are passed over.
   * @param {1 | -1} direction
   */
  nextWait(direction, spans = this.picture.shot.spans) {
    const { location, time } = this.chosen ?? {
      location: this.locations[0],
      time: this.period.from,
    };
    const least = (this.period.to - this.period.from) / 200;
    const period = direction > 0 ? { from: time, to: Infinity } : { from: 0, to: time };
    const distance = (/** @type {number} */ i) =>
      direction > 0 ? spans.begin[i] - time : time - spans.end[i];
    let best = -1;

    spans.each(location, Layer.WAITS, period, (i) => {
      if (distance(i) > 0 && spans.filled(i) > least && (best < 0 || distance(i) < distance(best)))
        best = i;
    });
    if (best < 0 && spans !== this.scene.overview) this.nextWait(direction, this.scene.overview);
    else this.focusWait(best, spans);
  }

  /** @param {number} index */
  leapToWait(index) {
    step({});
    this.focusWait(index);
    this.scroller.focus();
  }

  longestWait() {
    this.leapToWait(this.picture.shot.spans.longestWaits(this.locations, this.period, 1)[0] ?? -1);
  }

  jumpToCause() {
    const { shot } = this.picture;
    const index = this.chosen
      ? shot.spans.at(this.chosen.location, Layer.WAITS, this.chosen.time)
      : -1;
    if (index < 0) return;

    this.leapToWait(index);
    const wait = /** @type {Spot} */ (this.chosen);
    const location = shot.spans.columns.partner[index];
    this.choose(meanwhile(shot, index)[0]?.spot ?? { location, time: wait.time }, wait);
    if (!this.locations.includes(location) && (state.ranks || state.threads))
      go({ ranks: "", threads: "" });
  }

  /** @param {number} rows */
  changeRow(rows) {
    const row = this.chosen ? this.locations.indexOf(this.chosen.location) + rows : 0;
    const time = this.chosen?.time ?? (this.period.from + this.period.to) / 2;
    this.choose({ location: this.locations[clamp(row, 0, this.locations.length - 1)], time });
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(x: number, y: number) => void} click
   */
  followPointer(canvas, click) {
    let travel = 0;

    canvas.onpointerdown = (event) => {
      travel = 0;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      travel += Math.abs(event.movementX) + Math.abs(event.movementY);
      this.scroller.scrollTop -= event.movementY;
      this.pan(-event.movementX / (this.picture.shot.width - this.gutter));
    };
    canvas.onclick = (event) => travel < 4 && click(event.offsetX, event.offsetY);
    canvas.onwheel = (event) => {
      event.preventDefault();
      const unit = event.deltaMode ? 30 : 1;
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan((event.deltaX * unit) / 1000);
      else this.zoom(Math.exp((event.deltaY * unit) / 300), this.picture.timeAt(event.offsetX));
    };
  }

  listen() {
    const inStack = (/** @type {number} */ x) => ({
      location: this.chosen?.location ?? this.locations[0],
      time: this.picture.timeAt(x),
    });

    onResize(this.scroller, () => this.draw());
    this.scroller.onscroll = () => this.redraw();
    this.followPointer(this.rows, (x, y) => this.choose(this.picture.spotAt(x, y)));
    this.followPointer(this.stack, (x) => this.choose(inStack(x)));
    this.rows.ondblclick = () => this.jumpToCause();
    withTips(this.rows, (x, y) => this.picture.describe(this.picture.spotAt(x, y)));
    withTips(this.stack, (x, y) => {
      const node = this.nodeInStack(x, y);
      return node ? [this.scene.profile.name(node)] : undefined;
    });
    onKeys(this.scroller, {
      ArrowLeft: () => this.pan(-0.125),
      ArrowRight: () => this.pan(0.125),
      ArrowUp: () => this.changeRow(-1),
      ArrowDown: () => this.changeRow(1),
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => this.move(this.scene.whole),
      Escape: () => this.choose(undefined),
      n: () => this.nextWait(1),
      p: () => this.nextWait(-1),
      w: () => this.longestWait(),
      c: () => this.jumpToCause(),
    });
  }

  /**
   * @param {string} name in the state
   * @param {string} words
   */
  toggle(name, words) {
    const box = h("input", { type: "checkbox" });

    box.checked = !state.hide.includes(name);
    box.onchange = () => {
      const others = state.hide.split("_").filter((each) => each && each !== name);
      remember({ hide: [...others, ...(box.checked ? [] : [name])].join("_") });
      this.redraw();
    };
    return h("label", {}, box, words);
  }

  tools() {
    const action = (/** @type {() => void} */ act) => () => {
      act();
      this.scroller.focus();
    };
    return h(
      "div",
      "tools",
      this.status,
      run.rows.traffic > 0 && this.toggle("messages", "Messages"),
      this.locations.length > 1 && this.toggle("path", "Critical path"),
      run.rows.wait_links > 0 &&
        button(
          "Longest wait",
          "W",
          action(() => this.longestWait()),
        ),
      button(
        "Show all",
        "0",
        action(() => this.move(this.scene.whole)),
      ),
    );
  }
}

/** @param {Timeline} timeline */
async function openOnLongestWait(timeline) {
  const { overview, whole } = timeline.scene;
  const loops = await loadProfile("loops");
  const marks = loops.subtree(loops.nodeNamed(state.longest));
  const counts = (/** @type {number} */ i) =>
    marks[loops.tree.nodeOf[overview.columns.node[i]]] > 0;

  timeline.focusWait(overview.longestWaits(timeline.locations, whole, 1, counts)[0] ?? -1);
}

export async function showTimeline() {
  const [scene, locations] = [await loadScene(), chosenLocations()];
  if (!locations.length) return nothing("No thread is chosen.");

  const timeline = new Timeline(scene, locations);
  const { axis, scroller, stack, panel } = timeline;
  const sampled = run.metrics.some(({ id }) => id === "samples");
  const caption = `Call stack${sampled ? " · between recorded calls, code is estimated from samples" : ""}`;

  if (state.longest) await openOnLongestWait(timeline);
  timeline.listen();
  return h(
    "div",
    "split",
    h(
      "div",
      "pane",
      timeline.tools(),
      h(
        "div",
        "timeline",
        axis,
        scroller,
        h("div", "legend", legendOf(scene)),
        h("h3", {}, caption),
        stack,
      ),
    ),
    panel.element,
  );
}
