// What all pictures of the timeline share: the overview, and a colour for each function.

import { load } from "tarry/pack.js";
import { CODE_COLOURS, kindColour } from "tarry/paint.js";
import { loadProfile } from "tarry/profile.js";
import { metricNamed, run } from "tarry/run.js";
import { Layer, Spans } from "tarry/timeline/spans.js";

/** @import { Profile } from "tarry/profile.js" */

export class Scene {
  /**
   * @param {Profile} profile of functions
   * @param {Spans} overview
   */
  constructor(profile, overview) {
    this.profile = profile;
    this.overview = overview;
    this.asleep = metricNamed("blocked_time")?.index;
    this.whole = { from: 0, to: overview.end.reduce((a, b) => Math.max(a, b), run.wall) || 1 };
    /** The frames that have a colour of their own. */
    this.leaders = this.findLeaders();
  }

  /**
   * @param {Spans} spans
   * @param {number} index
   */
  nodeOf(spans, index) {
    return this.profile.tree.nodeOf[spans.columns.node[index]];
  }

  findLeaders() {
    const { overview, profile } = this;
    const { layer, metric } = overview.columns;
    /** @type {Map<number, number>} */
    const times = new Map();

    for (let i = 0; i < overview.count; i++) {
      const frame = profile.tree.frame[this.nodeOf(overview, i)];
      if (layer[i] !== Layer.CODE || metric[i] === this.asleep || !frame) continue;
      if (!kindColour(profile.frames, frame))
        times.set(frame, (times.get(frame) ?? 0) + overview.filled(i));
    }
    return [...times]
      .sort((a, b) => b[1] - a[1])
      .filter(([, time], i, all) => i < CODE_COLOURS - 1 && time > all[0][1] / 100)
      .map(([frame]) => frame);
  }

  /**
   * The CSS variable that colours a frame.
   * @param {number} frame
   */
  colourOf(frame) {
    const place = this.leaders.indexOf(frame);
    return kindColour(this.profile.frames, frame) ?? `code-${place < 0 ? CODE_COLOURS - 1 : place}`;
  }
}

/** @type {Scene | undefined} */
let scene;

export async function loadScene() {
  const [profile, packed] = await Promise.all([loadProfile("functions"), load("timeline")]);
  return (scene ??= new Scene(profile, new Spans(packed)));
}
