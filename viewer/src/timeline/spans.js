// The spans of a timeline, sorted by location, layer and end.

export const Layer = { CODE: 0, WAITS: 1, MESSAGES: 2, CRITICAL_PATH: 3 };

/** @typedef {{ from: number, to: number }} Period in seconds since the start of the run */

export class Spans {
  /** @param {PackedSpans} packed */
  constructor(packed) {
    const { steps } = packed;

    this.columns = packed;
    this.count = packed.node.length;
    this.begin = new Float64Array(this.count);
    this.end = new Float64Array(this.count);
    for (let i = 0, nanoseconds = 0; i < this.count; i++) {
      this.begin[i] = (nanoseconds += steps[2 * i]) / 1e9;
      this.end[i] = (nanoseconds += steps[2 * i + 1]) / 1e9;
    }
    this.exact = !packed.merged.includes(1);
  }

  /**
   * The first span of a layer that ends after a time, or else the first of the next layer.
   * @param {number} location
   * @param {number} layer
   * @param {number} time
   */
  firstAfter(location, layer, time) {
    const { columns } = this;
    let [low, high] = [0, this.count];

    while (low < high) {
      const i = (low + high) >>> 1;
      const order =
        columns.location[i] - location || columns.layer[i] - layer || this.end[i] - time;
      if (order > 0) high = i;
      else low = i + 1;
    }
    return low;
  }

  /**
   * Visits the spans that overlap a period.
   * @param {number} location
   * @param {number} layer
   * @param {Period} period
   * @param {(index: number) => void} visit
   */
  each(location, layer, { from, to }, visit) {
    const end = this.firstAfter(location, layer, Infinity);

    for (let i = this.firstAfter(location, layer, from); i < end; i++)
      if (this.begin[i] <= to) visit(i);
      else if (layer !== Layer.MESSAGES) break;
  }

  /**
   * @param {number} location
   * @param {number} layer
   * @param {number} time
   * @returns {number} the span there, or -1
   */
  at(location, layer, time) {
    let found = -1;

    this.each(location, layer, { from: time, to: time }, (i) => (found = i));
    return found;
  }

  /**
   * How much of a span was waiting, or on the critical path.
   * @param {number} index
   */
  filled(index) {
    return ((this.end[index] - this.begin[index]) * this.columns.share[index]) / 255;
  }

  /**
   * Single waits go before merged ones of about their size.
   * @param {number[]} locations
   * @param {Period} period
   * @param {number} limit
   * @param {(index: number) => boolean} counts
   */
  longestWaits(locations, period, limit, counts = () => true) {
    /** @type {number[]} */
    let best = [];
    const size = (/** @type {number} */ i) => this.filled(i) / (this.columns.merged[i] ? 4 : 1);

    for (const location of locations)
      this.each(location, Layer.WAITS, period, (i) => {
        if (counts(i) && (best.length < limit || size(i) > size(best[limit - 1])))
          best = [...best, i].sort((a, b) => size(b) - size(a)).slice(0, limit);
      });
    return best;
  }
}
