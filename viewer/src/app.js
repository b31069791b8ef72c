// Draws the page whenever the state changes.

import { fill, h, hideTip } from "tarry/dom.js";
import { load } from "tarry/pack.js";
import { forgetColours } from "tarry/paint.js";
import { loadProfile } from "tarry/profile.js";
import { chosenMetric, columnMetrics, DETAILS, run } from "tarry/run.js";
import { isDark, Shell } from "tarry/shell.js";
import { watchState } from "tarry/state.js";
import { chosenView, views } from "tarry/views.js";

const shell = new Shell(render);
let latest = 0;

async function render() {
  const ticket = ++latest;
  const theme = isDark() ? "dark" : "light";

  if (document.documentElement.dataset.theme !== theme) forgetColours();
  document.documentElement.dataset.theme = theme;
  shell.stage.ariaBusy = "true";
  shell.update();

  const content = await chosenView()
    .show()
    .catch((error) => {
      console.error(error);
      return h("div", "page", h("p", "alert", error.message));
    });
  if (ticket !== latest) return;
  hideTip();
  fill(shell.stage, content);
  if (!document.activeElement?.closest("header.top")) shell.focusStage();
  shell.stage.ariaBusy = "false";
}

/** Gets, one by one, what the next steps are likely to need. */
async function readAhead() {
  const summary = await load("report/summary");
  const title = summary.blocks.find(({ kind }) => kind === "title")?.text;

  fill(shell.size, title?.split("    ").at(-1));
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  performance.mark("first view");
  if (!run.rows.cells) return;
  const profile = await loadProfile();
  for (const metric of columnMetrics()) await profile.sums(metric);
  await load("blames");
  for (const { name } of views) if (name in run.documents) await load(`report/${name}`);
  for (const detail of DETAILS) await (await loadProfile(detail)).sums(chosenMetric());
  if (run.hasLines) await load("source");
}

watchState(render);
matchMedia("(prefers-color-scheme: dark)").onchange = render;
await render();
// A part that fails now is asked for again, and its failure shown, by the view that needs it.
readAhead().catch(() => {});
