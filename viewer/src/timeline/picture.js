// Draws the timeline: the axis, a row for each thread, messages and the critical path.

import { clamp, moment, seconds } from "tarry/format.js";
import { begin, colour, css, inkOn, label } from "tarry/paint.js";
import { locationName, run } from "tarry/run.js";
import { Raster, THIN_ROW } from "tarry/timeline/raster.js";
import { Layer } from "tarry/timeline/spans.js";

/**
 * @import { Scene } from "tarry/timeline/scene.js"
 * @import { Period, Spans } from "tarry/timeline/spans.js"
 * @typedef {CanvasRenderingContext2D} Pen
 * @typedef {{ location: number, time: number }} Spot
 *
 * @typedef {object} Shot what a picture shows
 * @property {Scene} scene
 * @property {Spans} spans
 * @property {Period} period
 * @property {number[]} locations one for each row
 * @property {number} width with the names at the left
 * @property {number} gutter the width of those
 * @property {number} rowHeight
 * @property {number} scroll
 * @property {boolean} path whether the critical path is drawn
 * @property {boolean} messages
 * @property {Uint8Array} [marks]
 * @property {Spot} [chosen]
 * @property {Spot} [wait]
 */

const NAMED_PIXELS = 48;
const TICK_PIXELS = 110;
/** Lines for more messages than one in so many pixels would hide what is below. */
const MESSAGE_PIXELS = 7;

export class Picture {
  /** @param {Shot} shot */
  constructor(shot) {
    this.shot = shot;
    this.scale = (shot.width - shot.gutter) / (shot.period.to - shot.period.from);
    this.rowOf = new Map(shot.locations.map((location, row) => [location, row]));
    this.gap = shot.rowHeight < THIN_ROW ? 0 : clamp(Math.round(shot.rowHeight / 4) - 2, 1, 22);
    this.line = shot.path ? clamp(Math.round(shot.rowHeight / 9), 2, 4) : 0;
    /** @type {string[]} What the picture could not show. */
    this.omissions = [];
  }

  /** @param {number} time */
  x(time) {
    return this.shot.gutter + (time - this.shot.period.from) * this.scale;
  }

  /** @param {number} x */
  timeAt(x) {
    return this.shot.period.from + (x - this.shot.gutter) / this.scale;
  }

  /** @param {number} row */
  top(row) {
    return row * this.shot.rowHeight - this.shot.scroll;
  }

  /** @param {number} location is NaN if it has no row */
  middle(location) {
    return (
      this.top(this.rowOf.get(location) ?? NaN) + (this.shot.rowHeight - this.gap + this.line) / 2
    );
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {Spot | undefined}
   */
  spotAt(x, y) {
    const location = this.shot.locations[Math.floor((y + this.shot.scroll) / this.shot.rowHeight)];
    return location === undefined || x < this.shot.gutter
      ? undefined
      : { location, time: this.timeAt(x) };
  }

  /** @param {number} height */
  locationsInSight(height) {
    const { scroll, rowHeight, locations } = this.shot;
    return locations.slice(scroll / rowHeight, Math.ceil((scroll + height) / rowHeight));
  }

  /** @param {HTMLCanvasElement} canvas */
  drawAxis(canvas) {
    const pen = begin(canvas);
    const { from, to } = this.shot.period;
    const least = TICK_PIXELS / this.scale;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);

    for (let tick = Math.ceil(from / step); tick * step < to; tick++) {
      const x = Math.round(this.x(tick * step));
      pen.fillStyle = css("line");
      pen.fillRect(x, 6, 1, canvas.clientHeight - 10);
      pen.fillStyle = css("faint");
      if (x < this.shot.width - 60) pen.fillText(moment(tick * step, step), x + 5, 13);
    }
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number} height
   */
  drawRows(canvas, height) {
    const { scene, spans, period, width, gutter, rowHeight, marks } = this.shot;
    const pen = begin(canvas, width, height);
    const dense = (/** @type {number} */ pixels) => Math.round(pixels * devicePixelRatio);
    if (width <= gutter || !height) return;

    const image = pen.createImageData(dense(width - gutter), dense(height));
    const raster = new Raster(scene, spans, period, image, marks);
    const locations = this.locationsInSight(height);
    for (const location of locations) {
      const top = this.top(this.rowOf.get(location) ?? 0);
      raster.paint(
        location,
        dense(top),
        dense(top + rowHeight - this.gap) - dense(top),
        dense(this.line),
      );
    }
    pen.putImageData(image, dense(gutter), 0);
    if (raster.hatchedAny) this.omissions.push("coarse");
    this.nameRows(pen, locations);

    pen.beginPath();
    pen.rect(gutter, 0, width - gutter, height);
    pen.clip();
    if (this.shot.path) this.linkPath(pen, locations);
    if (this.shot.messages) this.drawMessages(pen, locations);
    if (rowHeight - this.gap >= 14)
      for (const location of locations) this.nameSpans(pen, location, raster);
    this.drawChoice(pen);
  }

  /**
   * @param {Pen} pen
   * @param {number[]} locations
   */
  nameRows(pen, locations) {
    const every = 2 ** Math.max(Math.ceil(Math.log2(14 / this.shot.rowHeight)), 0);

    for (const location of locations) {
      if ((this.rowOf.get(location) ?? 0) % every) continue;
      pen.fillStyle = css(location === this.shot.chosen?.location ? "ink" : "faint");
      label(
        pen,
        locationName(location),
        0,
        Math.max(this.middle(location), 6),
        this.shot.gutter - 8,
      );
    }
  }

  /**
   * Neighbours that show the same function share one name.
   * @param {Pen} pen
   * @param {number} location
   * @param {Raster} raster
   */
  nameSpans(pen, location, raster) {
    const { scene, spans, period, gutter, width } = this.shot;
    const frameOf = (/** @type {number} */ i) =>
      spans.columns.merged[i] ? 0 : scene.profile.tree.frame[scene.nodeOf(spans, i)];
    let first = -1;

    spans.each(location, Layer.CODE, period, (i) => {
      first = first < 0 ? i : first;
      if (
        spans.end[i] < period.to &&
        spans.begin[i + 1] === spans.end[i] &&
        frameOf(i + 1) === frameOf(i)
      )
        return;
      const [left, right] = [
        Math.max(this.x(spans.begin[first]), gutter),
        Math.min(this.x(spans.end[i]), width),
      ];
      const shade = right - left >= NAMED_PIXELS && frameOf(i) && raster.shade(i);
      first = -1;
      if (!shade) return;
      const waits = spans.at(location, Layer.WAITS, this.timeAt(left + NAMED_PIXELS / 2)) >= 0;
      pen.fillStyle = inkOn(waits ? colour("waiting") : shade);
      label(
        pen,
        scene.profile.frames.brief[frameOf(i)],
        left + 6,
        this.middle(location) + 1,
        right - left - 12,
      );
    });
  }

  /**
   * Joins the legs of the critical path, where they are few enough to follow.
   * @param {Pen} pen
   * @param {number[]} locations
   */
  linkPath(pen, locations) {
    const { spans, period, width } = this.shot;
    /** @type {number[]} */
    const legs = [];
    const y = (/** @type {number} */ i) =>
      this.top(this.rowOf.get(spans.columns.location[i]) ?? 0) + this.line / 2;

    for (const location of locations)
      spans.each(location, Layer.CRITICAL_PATH, period, (i) => legs.push(i));
    if (legs.length > width / (3 * MESSAGE_PIXELS) || legs.some((i) => spans.columns.merged[i]))
      return;
    legs.sort((a, b) => spans.begin[a] - spans.begin[b]);
    pen.fillStyle = css("critical");
    legs.forEach((leg, i) => {
      if (i && Math.abs(spans.begin[leg] - spans.end[legs[i - 1]]) * this.scale < 1)
        pen.fillRect(this.x(spans.begin[leg]) - 0.75, y(legs[i - 1]), 1.5, y(leg) - y(legs[i - 1]));
    });
  }

  /**
   * @param {Pen} pen
   * @param {number[]} locations
   */
  drawMessages(pen, locations) {
    const { spans, period, width } = this.shot;
    const { partner, location: receiver, merged } = spans.columns;
    /** @type {number[]} */
    const messages = [];

    for (const location of locations)
      spans.each(location, Layer.MESSAGES, period, (i) => messages.push(i));
    if (messages.length > (width / MESSAGE_PIXELS) * Math.sqrt(locations.length))
      return void this.omissions.push("messages");
    if (messages.some((i) => merged[i])) this.omissions.push("some messages");
    pen.strokeStyle = pen.fillStyle = css("ink", 0.55);
    pen.lineWidth = 0.8;
    for (const i of messages.filter((each) => this.rowOf.has(partner[each])))
      arrow(
        pen,
        this.x(spans.begin[i]),
        this.middle(partner[i]),
        this.x(spans.end[i]),
        this.middle(receiver[i]),
        5,
      );
  }

  /**
   * The chosen moment, and an arrow to the end of the chosen wait from who ended it.
   * @param {Pen} pen
   */
  drawChoice(pen) {
    const { spans, chosen, wait, rowHeight } = this.shot;
    const spot = [wait, chosen].find(
      (each) => each && spans.at(each.location, Layer.WAITS, each.time) >= 0,
    );

    pen.strokeStyle = pen.fillStyle = css("ink");
    pen.lineWidth = 2;
    if (spot) {
      const i = spans.at(spot.location, Layer.WAITS, spot.time);
      const [left, right] = [spans.begin[i], spans.end[i]].map((time) =>
        clamp(this.x(time), -9, 1e4),
      );
      const top = this.top(this.rowOf.get(spot.location) ?? NaN) + this.line + 1;
      pen.strokeRect(left, top, right - left, rowHeight - this.gap - this.line - 1);
      arrow(
        pen,
        right,
        this.middle(spans.columns.partner[i]),
        right,
        this.middle(spot.location),
        9,
      );
    }
    if (!chosen) return;
    pen.fillStyle = css("surface");
    pen.beginPath();
    pen.arc(
      this.x(chosen.time),
      this.middle(chosen.location) + (rowHeight > 40 ? 16 : 0),
      4,
      0,
      2 * Math.PI,
    );
    pen.fill();
    pen.stroke();
  }

  /**
   * @param {Spot | undefined} spot
   * @returns {string[] | undefined}
   */
  describe(spot) {
    if (!spot) return undefined;
    const { scene, spans } = this.shot;
    const code = spans.at(spot.location, Layer.CODE, spot.time);
    const wait = spans.at(spot.location, Layer.WAITS, spot.time);
    const node = code < 0 ? 0 : scene.nodeOf(spans, code);

    return [
      node
        ? `${scene.profile.name(node)}${spans.columns.merged[code] ? ", among others" : ""}`
        : "nothing recorded",
      `${locationName(spot.location)} at ${moment(spot.time, 1 / this.scale)}`,
      wait >= 0 ? waitWords(spans, wait) : "",
    ];
  }
}

/**
 * @param {Spans} spans
 * @param {number} index
 */
export function waitWords(spans, index) {
  const { partner, metric, merged } = spans.columns;
  const kind = run.metrics.find((each) => each.index === metric[index])?.words ?? "wait";
  const [time, whom] = [seconds(spans.filled(index)), locationName(partner[index])];

  return merged[index]
    ? `Several waits take ${time} here, the longest for ${whom} (${kind}).`
    : `It waits ${time} for ${whom} (${kind}).`;
}

/**
 * @param {Pen} pen
 * @param {number} fromX
 * @param {number} fromY
 * @param {number} x
 * @param {number} y
 * @param {number} size of its head
 */
function arrow(pen, fromX, fromY, x, y, size) {
  const angle = Math.atan2(y - fromY, x - fromX);

  pen.beginPath();
  pen.moveTo(fromX, fromY);
  pen.lineTo(x - (size / 2) * Math.cos(angle), y - (size / 2) * Math.sin(angle));
  pen.stroke();
  pen.beginPath();
  pen.moveTo(x, y);
  for (const turn of [-0.45, 0.45])
    pen.lineTo(x - size * Math.cos(angle + turn), y - size * Math.sin(angle + turn));
  pen.fill();
}

/** @param {number[]} locations */
export function gutterFor(locations) {
  const longest = locations.reduce((most, id) => Math.max(most, locationName(id).length), 0);
  return Math.round(Math.min(16 + 6.2 * longest, 190));
}
