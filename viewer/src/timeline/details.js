// What the panel says about the chosen moment of the timeline.

import { breakable, button, h } from "tarry/dom.js";
import { moment, seconds } from "tarry/format.js";
import { blamePart, callPath, gauge, nodeLink, part } from "tarry/inspector.js";
import { locationName, run } from "tarry/run.js";
import { waitWords } from "tarry/timeline/picture.js";
import { Layer } from "tarry/timeline/spans.js";

/** @import { Shot, Spot } from "tarry/timeline/picture.js" */

const ACTIVITIES_SHOWN = 4;
const WAITS_SHOWN = 8;

/**
 * What the awaited thread did during a wait, the longest first.
 * @param {Shot} shot
 * @param {number} wait
 * @returns {{ node: number, time: number, spot: Spot, longest: number }[]}
 */
export function meanwhile({ scene, spans }, wait) {
  const [from, to, location] = [spans.begin[wait], spans.end[wait], spans.columns.partner[wait]];
  const found = new Map();

  spans.each(location, Layer.CODE, { from, to }, (i) => {
    const [begin, end] = [Math.max(spans.begin[i], from), Math.min(spans.end[i], to)];
    const node = scene.nodeOf(spans, i);
    const entry = found.get(node) ?? { node, time: 0, longest: -1 };
    entry.time += end - begin;
    if (end - begin > entry.longest)
      Object.assign(entry, { longest: end - begin, spot: { location, time: (begin + end) / 2 } });
    if (node) found.set(node, entry);
  });
  return [...found.values()].sort((a, b) => b.time - a.time);
}

/**
 * @param {Shot} shot
 * @param {number} wait
 */
function meanwhilePart(shot, wait) {
  const { scene, spans } = shot;
  const length = spans.end[wait] - spans.begin[wait];
  const lines = meanwhile(shot, wait)
    .filter(({ time }, i) => i < ACTIVITIES_SHOWN && time > length / 100)
    .map(({ node, time }) => {
      const colour = scene.colourOf(scene.profile.tree.frame[node]);
      return gauge(nodeLink(scene.profile, node, "top-down"), seconds(time), time / length, colour);
    });

  return (
    lines.length > 0 && part(`Meanwhile on ${locationName(spans.columns.partner[wait])}`, lines)
  );
}

/**
 * @param {Shot} shot
 * @param {(index: number) => void} focus on a wait
 */
export function longestWaits({ scene, spans, locations, period }, focus) {
  const waits = spans.longestWaits(locations, period, WAITS_SHOWN);
  const lines = waits.map((i) => {
    const [who, whom] = [spans.columns.location[i], spans.columns.partner[i]].map(locationName);
    const name = scene.profile.name(scene.nodeOf(spans, i));
    const words = `${who} for ${whom}, in ${name}${spans.columns.merged[i] ? " (several)" : ""}`;
    const share = spans.filled(i) / spans.filled(waits[0]);
    return gauge(
      button(words, "", () => focus(i)),
      seconds(spans.filled(i)),
      share,
      "waiting",
    );
  });

  return [
    h("p", "note", "Click a row to see what ran then, and whom it waited for."),
    lines.length > 0 && part("The longest waits in sight", lines),
  ];
}

/**
 * @param {Shot} shot
 * @param {Spot} chosen
 * @param {() => void} jump to the cause of the chosen wait
 */
export async function details(shot, chosen, jump) {
  const { scene, spans } = shot;
  const { profile } = scene;
  const spanAt = (/** @type {number} */ layer, spot = chosen) =>
    spans.at(spot.location, layer, spot.time);
  const [code, wait, leg] = [Layer.CODE, Layer.WAITS, Layer.CRITICAL_PATH].map((layer) =>
    spanAt(layer),
  );
  const origin = shot.wait ? spanAt(Layer.WAITS, shot.wait) : -1;
  const node = Math.max(wait, code) < 0 ? 0 : scene.nodeOf(spans, wait < 0 ? code : wait);
  const { merged } = spans.columns;
  const tags = [
    `${locationName(chosen.location)} at ${moment(chosen.time, (shot.period.to - shot.period.from) / 1000)}`,
    wait < 0 && merged[code] > 0 && "among other code",
    spans.columns.metric[code] === scene.asleep && "asleep",
    leg >= 0 && (merged[leg] ? "partly on the critical path" : "on the critical path"),
  ].map((words) => words && h("span", "tag", words));
  const whom = origin < 0 ? "" : locationName(spans.columns.location[origin]);
  const held = merged[origin]
    ? `This thread holds up ${whom} at times. Zoom in for single waits.`
    : origin >= 0 && `This thread holds up ${whom} for ${seconds(spans.filled(origin))}.`;
  const single = [wait, origin].find((index) => merged[index] === 0);

  return [
    h(
      "header",
      {},
      h("h2", "code", breakable(node ? profile.name(node) : "Nothing was recorded")),
      h("p", "tags", tags),
    ),
    held && h("section", "callout", h("p", {}, held)),
    wait >= 0 &&
      h(
        "section",
        "callout",
        h("p", {}, waitWords(spans, wait)),
        button("Jump to the cause", "C", jump),
      ),
    single !== undefined && meanwhilePart(shot, single),
    wait >= 0 &&
      run.rows.blames > 0 &&
      (await blamePart(
        profile,
        profile.subtree(node),
        "waitingNode",
        "In the whole run, its waits are caused by",
      )),
    callPath(profile, node, "top-down"),
  ];
}
