// Source files, with what each line costs.

import { bar, h, link, nothing, onKeys } from "tarry/dom.js";
import { baseName, percent } from "tarry/format.js";
import { List } from "tarry/list.js";
import { load } from "tarry/pack.js";
import { loadProfile, sumByGroup, sumByNode, withCallees } from "tarry/profile.js";
import { chosenMetric, colourOf, valueText } from "tarry/run.js";
import { remember, state } from "tarry/state.js";

const ROW_HEIGHT = 21;
const FILES_SHOWN = 300;
/** In place of a line's id: lines that were not kept. */
const GAP = 0;

const KEYWORDS =
  "auto bool break call case char class const continue do double else end enum float for " +
  "function if int integer long namespace real return sizeof static struct subroutine switch " +
  "template then typedef unsigned void while";
const TOKENS = new RegExp(
  String.raw`(?<comment>//.*|/\*.*?(?:\*/|$)|^\s*(?:\*(?:[ /]|$)|!(?![\w(])).*)|` +
    String.raw`(?<text>"(?:[^"\\]|\\.)*")|(?<keyword>^\s*#\s*\w+|\b(?:${KEYWORDS.replaceAll(" ", "|")})\b)`,
  "g",
);

/** @param {string} text */
function highlighted(text) {
  /** @type {Child[]} */
  const pieces = [];
  let done = 0;

  for (const match of text.matchAll(TOKENS)) {
    const kind = Object.entries(match.groups ?? {}).find(([, found]) => found)?.[0];
    pieces.push(text.slice(done, match.index), h("span", `token-${kind}`, match[0]));
    done = match.index + match[0].length;
  }
  return [...pieces, text.slice(done)];
}

/**
 * The files that have a cost, with their lines. Those with text come first, the costliest first.
 * @param {Source} source
 * @param {{ self: Float64Array, total: Float64Array }} costs by line
 */
function filesOf(source, { self, total }) {
  /** @type {Map<string, { path: string, self: number, costs: boolean, ids: number[] }>} */
  const files = new Map();

  for (let id = 1; id < source.line.length; id++) {
    const path = source.file[id];
    const file = files.get(path) ?? { path, self: 0, costs: false, ids: [] };
    file.self += self[id];
    file.costs ||= total[id] !== 0;
    file.ids.push(id);
    files.set(path, file);
  }
  const hasText = (/** @type {{ ids: number[] }} */ file) => Number(file.ids[0] < source.withText);
  return [...files.values()]
    .filter(({ costs, path }) => costs || path === state.file)
    .sort((a, b) => hasText(b) - hasText(a) || Math.abs(b.self) - Math.abs(a.self));
}

/**
 * The file and line that the state names, or the innermost of the chosen call path that has text.
 * @param {Source} source
 */
async function wantedPlace(source) {
  if (state.file || !state.node) return { path: state.file, line: Number(state.line) };

  const profile = await loadProfile();
  const { file, line } = profile.frames;
  const frames = profile
    .path(profile.nodeNamed(state.node))
    .map((node) => profile.tree.frame[node]);
  const withText = new Set(source.file.slice(1, source.withText));
  const placed = frames.filter((each) => line[each]);
  const frame = placed.findLast((each) => withText.has(file[each])) ?? placed.at(-1) ?? 0;
  return { path: file[frame], line: line[frame] };
}

export async function showSource() {
  const source = await load("source");
  const [wanted, metric] = [await wantedPlace(source), chosenMetric()];
  const self = await sumByNode(metric, source.parent.length);
  const total = withCallees(source.parent, self);
  const costs = sumByGroup(source, source.line.length, { self, total });
  const files = filesOf(source, costs);
  const file = files.find(({ path }) => path === wanted.path) ?? files[0];
  if (!file) return nothing("No code here has line numbers. Compile it with -g.");

  const ids = file.ids
    .sort((a, b) => source.line[a] - source.line[b])
    .flatMap((id, i, all) => (i && source.line[all[i - 1]] + 1 < source.line[id] ? [GAP, id] : id));
  const size = (/** @type {number} */ id) => (id === GAP ? 0 : Math.abs(costs.self[id]));
  const hottest = ids.reduce((a, b) => (size(b) > size(a) ? b : a));
  const words = state.search.trim().toLowerCase();
  const found = (/** @type {number} */ id) =>
    words !== "" && source.text[id].toLowerCase().includes(words);
  const named = (/** @type {number} */ id) =>
    file.path === wanted.path && source.line[id] >= wanted.line;
  let current = ids.indexOf(
    ids.find(found) ?? (wanted.line ? ids.find(named) : hottest) ?? hottest,
  );

  /** @param {number} index */
  function choose(index) {
    remember({ file: file.path, line: String(source.line[ids[index]]) });
    list.show(ids.length, (current = index));
  }

  /** @param {number} index */
  function row(index) {
    const id = ids[index];
    if (id === GAP) return h("div", "row line gap");

    const [own, all] = [costs.self[id], costs.total[id]];
    const style = `--heat:${Math.sqrt(size(id) / size(hottest)) || 0};--tint:var(--${colourOf(metric, own)})`;
    const element = h(
      "div",
      { class: "row line", role: "row", style, "aria-selected": String(index === current) },
      h("div", "value faint", all !== 0 && valueText(all, metric)),
      h("div", "value", own !== 0 && valueText(own, metric)),
      h(
        "div",
        "share",
        own !== 0 && bar([{ share: own / size(hottest), colour: colourOf(metric, own) }]),
      ),
      h("div", "line-number", String(source.line[id])),
      h("pre", "code", found(id) ? h("mark", {}, source.text[id]) : highlighted(source.text[id])),
    );
    element.onpointerup = () => getSelection()?.isCollapsed && choose(index);
    return element;
  }

  const list = new List(ROW_HEIGHT, row, { role: "grid", "aria-label": "source" });
  const fileLinks = files.slice(0, FILES_SHOWN).map(({ path, self: cost }) => {
    const share = h("span", "faint", cost !== 0 && percent(Math.abs(cost / total[0])));
    const element = link(
      { file: path, line: "" },
      path === file.path ? "on" : "",
      h("span", "code", baseName(path)),
      share,
    );
    element.title = path;
    return element;
  });
  const lacksText = file.ids.every((id) => id >= source.withText);

  list.show(ids.length, current);
  onKeys(list.element, {
    ...list.keys(() => current, choose),
    h: () => choose(ids.indexOf(hottest)),
  });
  return h(
    "div",
    "split",
    h(
      "div",
      "pane",
      h(
        "div",
        "row head line",
        h("div", "value", "total"),
        h("div", "value", "self"),
        h("div", "name code", file.path),
      ),
      lacksText &&
        h(
          "p",
          "alert warning",
          "This file is missing or has changed since the run: see --search-path.",
        ),
      list.element,
    ),
    h("nav", { class: "inspector files", "aria-label": "files" }, h("h3", {}, "Files"), fileLinks),
  );
}
