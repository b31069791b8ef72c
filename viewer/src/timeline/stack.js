// One thread's call stack over time, below the rows of the timeline.

import { begin, box, colour, css, label, stackColour } from "tarry/paint.js";
import { locationName } from "tarry/run.js";
import { Layer } from "tarry/timeline/spans.js";

/** @import { Picture } from "tarry/timeline/picture.js" */

const LEVEL_HEIGHT = 21;

/**
 * The call path in the middle of each pixel of a row.
 * @param {Picture} picture
 * @param {number} location
 */
function pathsAlong(picture, location) {
  const { scene, spans, period, width, gutter } = picture.shot;
  const nodes = new Uint32Array(Math.max(width - gutter, 0));
  const column = (/** @type {number} */ time) => Math.max(Math.round(picture.x(time) - gutter), 0);
  /** @type {Map<number, number[]>} */
  const paths = new Map();

  spans.each(location, Layer.CODE, period, (i) =>
    nodes.fill(scene.nodeOf(spans, i), column(spans.begin[i]), column(spans.end[i])),
  );
  for (const node of new Set(nodes)) paths.set(node, scene.profile.path(node));
  return Array.from(nodes, (node) => paths.get(node) ?? []);
}

/**
 * Frames that nearly all the paths share are left out as far as room is short.
 * @param {Picture} picture
 * @param {HTMLCanvasElement} canvas
 * @param {number} location
 * @returns {(x: number, y: number) => number | undefined} the node at a point
 */
export function drawStack(picture, canvas, location) {
  const pen = begin(canvas);
  const { scene, gutter } = picture.shot;
  const { frames, tree } = scene.profile;
  const paths = pathsAlong(picture, location);
  const levels = Math.floor(canvas.clientHeight / LEVEL_HEIGHT);
  const depths = paths.map((path) => path.length).sort((a, b) => a - b);
  const first = Math.max((depths[Math.floor(depths.length * 0.75)] ?? 0) - levels, 0);

  pen.fillStyle = css("faint");
  label(pen, locationName(location), 0, LEVEL_HEIGHT / 2, gutter - 8);
  for (let level = 0; level < levels; level++)
    for (let x = 0, end = 1; x < paths.length; x = end++) {
      const node = paths[x][first + level];
      while (end < paths.length && paths[end][first + level] === node) end++;
      if (!node) continue;
      const frame = tree.frame[node];
      const shade = scene.leaders.includes(frame)
        ? colour(scene.colourOf(frame))
        : stackColour(frames, frame);
      const place = {
        x: gutter + x,
        y: level * LEVEL_HEIGHT,
        width: end - x,
        height: LEVEL_HEIGHT,
      };
      box(pen, place, shade, frames.brief[frame]);
    }
  return (x, y) => paths[Math.floor(x - gutter)]?.[first + Math.floor(y / LEVEL_HEIGHT)];
}
