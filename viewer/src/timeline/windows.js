// Asks the server for the spans of what is in sight, one request at a time.

import { fetchPack, served } from "tarry/pack.js";
import { Spans } from "tarry/timeline/spans.js";

/**
 * @import { Period } from "tarry/timeline/spans.js"
 * @typedef {{ period: Period, locations: number[], pixels: number }} Sight
 * @typedef {{ sight: Sight, spans: Spans }} Fetched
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

/** @param {Sight} sight */
function length({ period }) {
  return period.to - period.from;
}

export class Windows {
  /**
   * @param {Spans} overview
   * @param {() => void} onArrival
   */
  constructor(overview, onArrival) {
    this.overview = overview;
    this.onArrival = onArrival;
    /** @type {Fetched | undefined} */
    this.latest = undefined;
    /** @type {Fetched | undefined} The longest is kept too, as users keep going back to it. */
    this.widest = undefined;
    this.pending = false;
    this.failure = "";
  }

  /**
   * The best spans at hand. If there may be better ones, they are asked for.
   * @param {Sight} sight
   */
  spansFor(sight) {
    const best = [this.latest, this.widest].find((each) => each && covers(each.sight, sight));
    const sharp = best && (best.spans.exact || length(best.sight) < 1.5 * length(sight));

    if (
      served &&
      !this.overview.exact &&
      !sharp &&
      !this.pending &&
      !this.failure &&
      sight.locations.length
    )
      this.request(sight);
    return best?.spans ?? this.overview;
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
      if (!this.widest || length(this.latest.sight) >= length(this.widest.sight))
        this.widest = this.latest;
    } catch (error) {
      this.failure = /** @type {Error} */ (error).message;
    }
    this.pending = false;
    this.onArrival();
  }
}
