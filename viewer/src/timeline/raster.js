// Paints rows of spans pixel by pixel, so that any number of them costs about the same.

import { colour } from "tarry/paint.js";
import { Layer, WAIT_LAYERS } from "tarry/timeline/spans.js";

/**
 * @import { Scene } from "tarry/timeline/scene.js"
 * @import { Period, Spans } from "tarry/timeline/spans.js"
 */

/** A merged span that is wider is hatched, as it hides what could be seen. */
const HATCHED_PIXELS = 8;

/**
 * @param {number} red
 * @param {number} green
 * @param {number} blue
 */
function pixel(red, green, blue) {
  return (255 << 24) | (blue << 16) | (green << 8) | red;
}

/** Reduces one row at a time to columns, and paints those. */
export class Raster {
  /**
   * @param {Scene} scene
   * @param {Spans} spans
   * @param {Period} period
   * @param {ImageData} image
   * @param {Uint8Array} [marks] by node; other code is dimmed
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
    /** What the time other than waiting adds to the ground's red, green and blue. */
    this.tints = new Float32Array(3 * this.width);
    this.waiting = new Float32Array(this.width);
    this.critical = new Float32Array(this.width);
    this.hatched = new Uint8Array(this.width);
    this.hatchedAny = false;
    /** @type {Map<number, Rgb>} */
    this.shades = new Map();
  }

  /**
   * Adds `amount` times the part of each column that a span covers.
   * @param {number} index
   * @param {Float32Array} sums
   * @param {number} amount
   */
  spread(index, sums, amount, stride = 1, offset = 0) {
    const left = Math.max((this.spans.begin[index] - this.period.from) * this.scale, 0);
    const right = Math.min((this.spans.end[index] - this.period.from) * this.scale, this.width);

    for (let x = Math.floor(left); x < right; x++)
      sums[stride * x + offset] += amount * (Math.min(right, x + 1) - Math.max(left, x));
  }

  /**
   * @param {number} index
   * @param {Rgb} shade
   * @param {number} strength
   */
  tint(index, shade, strength) {
    for (let c = 0; c < 3; c++)
      this.spread(index, this.tints, strength * (shade[c] - this.ground[c]), 3, c);
  }

  /** @param {number} index of a span of code, or a wait */
  shade(index) {
    const { scene, spans } = this;
    const node = scene.nodeOf(spans, index);
    const frame = scene.profile.tree.frame[node];

    if (!node || (this.marks && !this.marks[node])) return undefined;
    if (spans.columns.metric[index] === scene.asleep) return colour("off_cpu");
    if (!this.shades.has(frame)) this.shades.set(frame, colour(scene.colourOf(frame)));
    return this.shades.get(frame);
  }

  /** @param {number} index */
  hatch(index) {
    const [left, right] = [this.spans.begin[index], this.spans.end[index]].map((time) =>
      Math.max((time - this.period.from) * this.scale, 0),
    );
    if (right - left < HATCHED_PIXELS * devicePixelRatio) return;
    this.hatched.fill(1, left, right);
    this.hatchedAny = true;
  }

  /** @param {number} location */
  reduce(location) {
    const { spans, period, tints } = this;
    const { share, merged } = spans.columns;

    for (const sums of [tints, this.waiting, this.critical, this.hatched]) sums.fill(0);
    spans.each(location, Layer.CODE, period, (i) => {
      const shade = this.shade(i);
      if (shade) this.tint(i, shade, 1);
      if (merged[i]) this.hatch(i);
    });
    for (const layer of WAIT_LAYERS)
      spans.each(location, layer, period, (i) => {
        const shade = this.shade(i);
        if (!shade) return;
        this.spread(i, this.waiting, share[i] / 255);
        this.tint(i, shade, -share[i] / 255);
      });
    spans.each(location, Layer.CRITICAL_PATH, period, (i) =>
      this.spread(i, this.critical, share[i] / 255),
    );
  }

  /**
   * Waiting fills a column from below, and the critical path is a line above it.
   * @param {number} location
   * @param {number} top
   * @param {number} height
   * @param {number} line the height of the critical path's, which is part of `height`
   */
  paint(location, top, height, line) {
    const { width, pixels, tints, ground } = this;
    const [surface, path] = [colour("surface"), colour("critical")];
    const waiting = colour("waiting");
    const [code, blend, cut] = [0, 1, 2].map(() => new Int32Array(width));
    const body = top + line + Number(line > 2);
    const bottom = top + height;
    const between = (/** @type {Rgb} */ a, /** @type {Rgb} */ b, /** @type {number} */ part) =>
      pixel(a[0] + (b[0] - a[0]) * part, a[1] + (b[1] - a[1]) * part, a[2] + (b[2] - a[2]) * part);
    const full = pixel(...waiting);
    /** @type {Rgb} */
    const shade = [0, 0, 0];

    this.reduce(location);
    for (let x = 0; x < width; x++) {
      const rest = Math.max(1 - this.waiting[x], 0.02);
      const level = bottom - Math.min(this.waiting[x], 1) * (bottom - body);
      for (let c = 0; c < 3; c++)
        shade[c] = Math.min(Math.max(ground[c] + tints[3 * x + c] / rest, 0), 255);
      code[x] = pixel(shade[0], shade[1], shade[2]);
      cut[x] = Math.floor(level);
      blend[x] = between(waiting, shade, level - cut[x]);
    }
    for (let y = Math.max(top, 0); y < Math.min(bottom, this.image.height); y++) {
      const row = pixels.subarray(y * width, (y + 1) * width);
      if (y < top + line)
        for (let x = 0; x < width; x++)
          row[x] = between(surface, path, Math.min(this.critical[x], 1));
      else if (y >= body)
        for (let x = 0; x < width; x++) {
          row[x] = y < cut[x] ? code[x] : y > cut[x] ? full : blend[x];
          if (this.hatched[x] && (x + y) % 8 < 2) row[x] = (row[x] & 0xffffff) | (190 << 24);
        }
    }
  }
}
