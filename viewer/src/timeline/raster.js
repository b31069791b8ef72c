// Paints rows of spans pixel by pixel, so that any number of them costs about the same.

import { clamp } from "tarry/format.js";
import { colour } from "tarry/paint.js";
import { Layer } from "tarry/timeline/spans.js";

/**
 * @import { Scene } from "tarry/timeline/scene.js"
 * @import { Period, Spans } from "tarry/timeline/spans.js"
 */

/** A merged span that is wider is hatched, as it hides what could be seen. */
const HATCHED_PIXELS = 12;
/** Each merged span names one of many at random, so columns show the mean of those this near. */
const SMOOTHED_PIXELS = 10;

/** In a row that is thinner, the parts of a column are blended rather than stacked. */
export const THIN_ROW = 12;

/** @type {Rgb} Blue and orange alone would blend to mud. */
const HALF_WAITING = [244, 222, 180];

/** What a column of a row is made of. The first three are the colour of the program's own code. */
const [RED, BLUE, RUNTIME, WAITING, CRITICAL, PART_COUNT] = [0, 2, 3, 4, 5, 6];
const [EXACT, MERGED, HATCHED] = [0, 1, 2];

/**
 * @param {Rgb} from
 * @param {Rgb} to
 * @param {number} part of the way
 */
function pixel(from, to = from, part = 0) {
  const red = from[0] + (to[0] - from[0]) * part;
  const green = from[1] + (to[1] - from[1]) * part;
  const blue = from[2] + (to[2] - from[2]) * part;
  return (255 << 24) | (blue << 16) | (green << 8) | red;
}

/**
 * Reduces one row at a time to columns, and paints those. What runs for each span or column makes
 * no array, as collecting them would take a third of the time.
 */
export class Raster {
  /**
   * @param {Scene} scene
   * @param {Spans} spans
   * @param {Period} period
   * @param {ImageData} image
   * @param {Uint8Array} [marks] by node; other code is left blank
   */
  constructor(scene, spans, period, image, marks) {
    this.scene = scene;
    this.spans = spans;
    this.period = period;
    this.image = image;
    this.marks = marks;
    this.width = image.width;
    this.scale = this.width / (period.to - period.from);
    this.pixels = new Int32Array(image.data.buffer);
    this.ground = colour("track");
    this.runtime = colour("communicating");
    this.waiting = colour("waiting");
    this.parts = Array.from({ length: PART_COUNT }, () => new Float32Array(this.width));
    this.grain = new Uint8Array(this.width);
    this.running = new Float64Array(this.width + 1);
    /** @type {Rgb} Of the column in hand. */
    this.own = [0, 0, 0];
    this.hatchedAny = false;
    this.reach = Math.round(SMOOTHED_PIXELS * devicePixelRatio);
    this.hatchedWidth = HATCHED_PIXELS * devicePixelRatio;
    /** @type {Map<number, Rgb>} */
    this.shades = new Map();
  }

  /** @param {number} time */
  x(time) {
    return clamp((time - this.period.from) * this.scale, 0, this.width);
  }

  /**
   * Adds `amount` times as much of each column as a span covers.
   * @param {number} index
   * @param {number} part
   * @param {number} amount
   */
  spread(index, part, amount) {
    const left = this.x(this.spans.begin[index]);
    const right = this.x(this.spans.end[index]);
    const sums = this.parts[part];

    for (let x = Math.floor(left); x < right; x++)
      sums[x] += amount * (Math.min(right, x + 1) - Math.max(left, x));
  }

  /**
   * @param {number} index
   * @param {Rgb} shade
   * @param {number} strength
   */
  tint(index, shade, strength) {
    if (shade === this.runtime) return this.spread(index, RUNTIME, strength);
    for (let c = RED; c <= BLUE; c++) this.spread(index, c, strength * (shade[c] - this.ground[c]));
  }

  /** @param {number} index of a span of code, or a wait */
  shade(index) {
    const { scene, spans } = this;
    const node = scene.nodeOf(spans, index);
    const frame = scene.profile.tree.frame[node];

    if (!node || (this.marks && !this.marks[node])) return undefined;
    if (spans.columns.metric[index] === scene.asleep) return colour("off_cpu");
    let shade = this.shades.get(frame);
    if (!shade) this.shades.set(frame, (shade = colour(scene.colourOf(frame))));
    return shade;
  }

  /** @param {number} index */
  noteMerged(index) {
    const left = this.x(this.spans.begin[index]);
    const right = this.x(this.spans.end[index]);
    const wide = right - left > this.hatchedWidth;

    for (let x = Math.floor(left); x < right; x++) this.grain[x] = wide ? HATCHED : MERGED;
    this.hatchedAny ||= wide;
  }

  /**
   * @param {number} first column of some that are all merged
   * @param {number} end
   */
  smooth(first, end) {
    const { reach, running } = this;

    for (let part = RED; part <= WAITING; part++) {
      const sums = this.parts[part];
      running[first] = 0;
      for (let x = first; x < end; x++) running[x + 1] = running[x] + sums[x];
      for (let x = first; x < end; x++) {
        const left = Math.max(x - reach, first);
        const right = Math.min(x + reach + 1, end);
        sums[x] = (running[right] - running[left]) / (right - left);
      }
    }
  }

  /** @param {number} location */
  reduce(location) {
    const { spans, period, grain } = this;
    const { share, merged } = spans.columns;

    for (const sums of [...this.parts, grain]) sums.fill(EXACT);
    spans.each(location, Layer.CODE, period, (i) => {
      const shade = this.shade(i);
      if (shade) this.tint(i, shade, 1);
      if (merged[i]) this.noteMerged(i);
    });
    spans.each(location, Layer.WAITS, period, (i) => {
      const shade = this.shade(i);
      if (!shade) return;
      this.spread(i, WAITING, share[i] / 255);
      this.tint(i, shade, -share[i] / 255);
    });
    spans.each(location, Layer.CRITICAL_PATH, period, (i) =>
      this.spread(i, CRITICAL, share[i] / 255),
    );
    for (let x = 0, end = 1; x < this.width; x = end++) {
      while (end < this.width && grain[end] === grain[x]) end++;
      if (grain[x] === MERGED && end - x > 2) this.smooth(x, end);
    }
  }

  /**
   * Sets `own` to the colour of a column's own code, and returns the share that is not such code.
   * @param {number} x
   * @param {number} waiting
   */
  findOwn(x, waiting) {
    const { parts, ground, own } = this;
    const other = clamp(waiting + parts[RUNTIME][x], waiting, 1);

    for (let c = RED; c <= BLUE; c++)
      own[c] = clamp(ground[c] + parts[c][x] / Math.max(1 - other, 0.01), 0, 255);
    return other;
  }

  /**
   * Fills a column with one blend of its parts.
   * @param {number} x
   * @param {number} top
   * @param {number} bottom
   */
  blendColumn(x, top, bottom) {
    const { runtime, own, pixels, width } = this;
    const waiting = clamp(this.parts[WAITING][x], 0, 1);
    const inRuntime = (this.findOwn(x, waiting) - waiting) / (1 - waiting || 1);

    for (let c = RED; c <= BLUE; c++) own[c] += (runtime[c] - own[c]) * inRuntime;
    const blend =
      waiting < 0.5
        ? pixel(own, HALF_WAITING, 2 * waiting)
        : pixel(HALF_WAITING, this.waiting, 2 * waiting - 1);
    for (let y = top; y < bottom; y++) pixels[y * width + x] = blend;
  }

  /**
   * Fills a column from below with its waiting, its time in runtimes, and its own code.
   * @param {number} x
   * @param {number} top
   * @param {number} bottom
   */
  stackColumn(x, top, bottom) {
    const { runtime, own, pixels, width } = this;
    const waiting = clamp(this.parts[WAITING][x], 0, 1);
    const first = bottom - this.findOwn(x, waiting) * (bottom - top);
    const second = bottom - waiting * (bottom - top);
    const above = pixel(own);
    const between = pixel(runtime);
    const below = pixel(this.waiting);
    const middle = second - first < 0.5 ? own : runtime;

    for (let y = Math.max(top, 0), end = Math.min(bottom, this.image.height); y < end; y++) {
      let value = y >= second ? below : y >= first ? between : above;
      if (y < second && second < y + 1) value = pixel(this.waiting, middle, second - y);
      else if (y < first && first < y + 1) value = pixel(runtime, own, first - y);
      if (this.grain[x] === HATCHED && (x + y) % 8 < 2) value = (value & 0xffffff) | (190 << 24);
      pixels[y * width + x] = value;
    }
  }

  /**
   * @param {number} location
   * @param {number} top
   * @param {number} height
   * @param {number} line the height of the critical path's, which has the top of a row to itself
   * unless that is thin
   */
  paint(location, top, height, line) {
    const [surface, path] = ["surface", "critical"].map(colour);
    const thin = height < THIN_ROW * devicePixelRatio;

    this.reduce(location);
    for (let x = 0; x < this.width; x++) {
      const share = Math.min(this.parts[CRITICAL][x], 1);
      const value = thin ? pixel(path) : pixel(surface, path, share);
      if (thin) this.blendColumn(x, top, top + height);
      else this.stackColumn(x, top + line + Number(line > 2), top + height);
      for (let y = top; y < top + line && (!thin || share > 0.5); y++)
        this.pixels[y * this.width + x] = value;
    }
  }
}
