// Asks the server for the spans of what is in sight, one request at a time.

import { fetchPack, served } from "tarry/pack.js";
import { Spans } from "tarry/timeline/spans.js";

/**
 * @import { Period } from "tarry/timeline/spans.js"
 * @typedef {{ period: Period, locations: number[], pixels: number }} Sight
 */

/** Over all rows. Thin rows make do with fewer. */
const PIXEL_BUDGET = 72_000;
/** Of the period, on each side, so that small moves need no request. */
const MARGIN = 0.15;
const OVERSAMPLING = 4;

/**
 * @param {Sight} outer
 * @param {Sight} inner
 */
function covers(outer, inner) {
  const has = new Set(outer.locations);
  const { from, to } = inner.period;
  return (
    outer.period.from <= from && to <= outer.period.to && inner.locations.every((id) => has.has(id))
  );
}

export class Windows {
  /**
   * @param {Spans} overview
   * @param {() => void} onArrival
   */
  constructor(overview, onArrival) {
    this.overview = overview;
    this.onArrival = onArrival;
    /** @type {{ sight: Sight, spans: Spans } | undefined} */
    this.latest = undefined;
    this.pending = false;
    this.failure = "";
  }

  /**
   * The best spans at hand. If there may be better ones, they are asked for.
   * @param {Sight} sight
   */
  spansFor(sight) {
    const latest = this.latest && covers(this.latest.sight, sight) ? this.latest : undefined;
    const length = (/** @type {Sight} */ { period }) => period.to - period.from;
    const sharp = latest && (latest.spans.exact || length(latest.sight) < 1.5 * length(sight));

    if (
      served &&
      !this.overview.exact &&
      !sharp &&
      !this.pending &&
      !this.failure &&
      sight.locations.length
    )
      this.request(sight);
    return latest?.spans ?? this.overview;
  }

  /** @param {Sight} wanted */
  async request({ period, locations, pixels }) {
    const margin = MARGIN * (period.to - period.from);
    const [from, to] = [period.from - margin, period.to + margin];
    const width = Math.ceil(
      Math.min((1 + 2 * MARGIN) * OVERSAMPLING * pixels, PIXEL_BUDGET / locations.length),
    );
    const query = `from=${from.toFixed(10)}&to=${to.toFixed(10)}&pixels=${width}&locations=${locations}`;

    this.pending = true;
    try {
      const spans = new Spans(/** @type {PackedSpans} */ (await fetchPack(`window?${query}`)));
      this.latest = { sight: { period: { from, to }, locations, pixels }, spans };
    } catch (error) {
      this.failure = /** @type {Error} */ (error).message;
    }
    this.pending = false;
    this.onArrival();
  }
}
