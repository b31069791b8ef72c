// The whole run in small, for the opening page.

import { fill, h, link, onResize, swatch } from "tarry/dom.js";
import { clamp } from "tarry/format.js";
import { run } from "tarry/run.js";
import { gutterFor, Picture } from "tarry/timeline/picture.js";
import { loadScene } from "tarry/timeline/scene.js";

/** @import { Scene } from "tarry/timeline/scene.js" */

const ROW_LIMIT = 64;
const HEIGHT = 132;

/** @param {Scene} scene */
export function legendOf(scene) {
  const { brief } = scene.profile.frames;
  const own = scene.leaders.map((frame) =>
    swatch(`var(--${scene.colourOf(frame)})`, brief[frame].split("::").slice(-2).join("::")),
  );
  const kinds = [
    swatch("var(--code-5)", "other code"),
    run.locations.some(({ device }) => device) && swatch("var(--device)", "device"),
    run.rows.wait_links > 0 && swatch("var(--communicating)", "communicating"),
    run.rows.wait_links > 0 && swatch("var(--waiting)", "waiting"),
    scene.asleep !== undefined && swatch("var(--off_cpu)", "asleep or idle"),
  ];
  return [...own, ...kinds];
}

/** It has its size at once, and its picture when the spans have come. */
export function thumbnail() {
  const awake = run.locations.flatMap(({ dormant }, id) => (dormant ? [] : id));
  const locations = awake.filter((_, i) => i % Math.ceil(awake.length / ROW_LIMIT) === 0);
  const rowHeight = clamp(Math.floor(HEIGHT / locations.length), 3, 36);
  const height = rowHeight * locations.length;
  const axis = h("canvas", "axis");
  const rows = h("canvas", { style: `height:${height}px`, role: "img", "aria-label": "timeline" });
  const legend = h("div", { class: "legend", "aria-busy": "true" });

  onResize(rows, async () => {
    const scene = await loadScene().finally(() => (legend.ariaBusy = "false"));
    const picture = new Picture({
      scene,
      spans: scene.overview,
      period: scene.whole,
      locations,
      width: rows.clientWidth,
      gutter: gutterFor(locations),
      rowHeight,
      scroll: 0,
      path: false,
      messages: false,
    });
    picture.drawAxis(axis);
    picture.drawRows(rows, height);
    fill(legend, legendOf(scene));
  });
  return [link({ view: "timeline" }, "thumbnail", axis, rows), legend];
}
