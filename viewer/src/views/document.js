// A view of `tarry report`, as sentences and tables whose call paths are links.

import { bar, card, h, link } from "tarry/dom.js";
import { capitalised, count } from "tarry/format.js";
import { load } from "tarry/pack.js";
import { run } from "tarry/run.js";
import { state } from "tarry/state.js";

const TEXT_KINDS = ["text", "prose", "group", "name", "path"];

/**
 * What the terminal says, less its hints at options.
 * @param {string | null} text
 */
export function sentence(text) {
  return (text ?? "")
    .replace(/ \(--[^)]*\)/g, "")
    .replace(/(\d) us\b/g, "$1 µs")
    .replaceAll(" -> ", " → ");
}

/**
 * @param {Cell | null | undefined} cell of a call path
 * @returns {Partial<State>}
 */
export function atPath(cell) {
  const node = cell?.node ? String(cell.node) : "";
  return { detail: "loops", node, up: "", root: "", search: "", ranks: "", threads: "" };
}

/**
 * @param {Cell} cell of a call path
 * @returns {Partial<State>}
 */
export function atLongestWait(cell) {
  const longest = String(cell.node);
  return { ...atPath(cell), view: "timeline", longest, from: "", to: "", at: "", wait: "" };
}

/**
 * A row by the keys of its columns.
 * @param {Block | undefined} block
 * @returns {Record<string, Cell | null | undefined>[]}
 */
export function records(block) {
  return (block?.rows ?? []).map((row) =>
    Object.fromEntries(row.map((cell, i) => [block?.columns[i].key, cell])),
  );
}

/** @param {Cell} cell */
function pathElement(cell) {
  const name = [cell.text, cell.place && h("span", "place", ` ${cell.place}`)];
  const callers = cell.callers?.length
    ? h("div", "code callers", `← ${cell.callers.join(" ← ")}`)
    : "";

  return [
    cell.node ? link({ view: "top-down", ...atPath(cell) }, "code", name) : cell.text,
    callers,
  ];
}

/**
 * @param {Column} column
 * @param {Cell | null} cell
 * @param {Record<string, Cell | null | undefined>} row
 * @param {string} colour
 * @returns {Child | Child[]}
 */
function content(column, cell, row, colour) {
  if (!cell) return "";
  if (column.kind === "path") return pathElement(cell);
  if (column.signed)
    return h("span", (cell.number ?? 0) > 0 ? "worse" : "better", sentence(cell.text));
  if (column.kind === "share")
    return h(
      "div",
      "with-bar",
      bar([{ share: cell.number ?? 0, colour }]),
      h("span", {}, cell.text),
    );
  if (column.kind === "name" && ["function", "name"].includes(column.key))
    return link(
      { view: "flat", search: cell.text.split(/[<(]/)[0] || cell.text },
      "code",
      cell.text,
    );
  if (column.kind === "name" || column.key === "instruction")
    return h("span", "code place", cell.text);
  if (column.key === "begin" && row.callpath && run.rows.spans)
    return link(atLongestWait(row.callpath), "", sentence(cell.text));
  return cell.number === undefined ? cell.text : sentence(cell.text);
}

/**
 * @param {Block} block
 * @param {string} colour of its bars
 */
export function tableElement(block, colour = "computing") {
  const words = state.search.trim().toLowerCase();
  const filled = (/** @type {number} */ i) => block.rows.some((row) => row[i]?.text);
  const shown = block.columns.flatMap(({ kind }, i) =>
    kind !== "group" && kind !== "depth" && filled(i) ? i : [],
  );
  const group = block.columns.findIndex(({ kind }) => kind === "group");
  const alignment = (/** @type {number} */ i) =>
    TEXT_KINDS.includes(block.columns[i].kind) ? block.columns[i].kind : "value";
  const keyed = records(block);
  let heading = "";

  const rows = block.rows.flatMap((row, index) => {
    if (words && !row.some((cell) => cell?.text.toLowerCase().includes(words))) return [];
    const cells = shown.map((i) =>
      h("td", `is-${alignment(i)}`, content(block.columns[i], row[i], keyed[index], colour)),
    );
    const starts = (row[group]?.text ?? heading) !== heading;
    heading = row[group]?.text ?? heading;
    return [
      starts && h("tr", "group", h("th", { colspan: shown.length }, heading)),
      h("tr", {}, cells),
    ];
  });
  const titles = shown.map((i) => h("th", `is-${alignment(i)}`, block.columns[i].title));
  const left = block.rowCount - block.rows.length;

  return [
    h("div", "wide", h("table", {}, h("thead", {}, h("tr", {}, titles)), h("tbody", {}, rows))),
    left > 0 && h("p", "note", `${count(left)} more rows are in tarry report.`),
  ];
}

/**
 * How the run failed, and what its reader should know.
 * @param {ReportDocument} report
 */
export function troubles({ blocks, warnings }) {
  return [
    ...blocks.filter(({ kind }) => kind === "alert").map(({ text }) => h("p", "alert", text)),
    ...warnings.map((text) => h("p", "alert warning", text)),
  ];
}

/**
 * @param {Block} block
 * @param {string} colour
 */
export function blockElement(block, colour = "computing") {
  if (block.kind === "paragraph" || block.kind === "note")
    return h("p", block.kind, sentence(block.text));
  if ((block.kind !== "table" && block.kind !== "list") || !block.rows.length) return undefined;
  return card(capitalised(sentence(block.text)), tableElement(block, colour));
}

/** @param {string} name */
export async function showDocument(name) {
  const report = await load(`report/${name}`);
  const colour = /wait|cause/.test(name) ? "waiting" : "computing";

  return h(
    "div",
    { class: "page", tabindex: 0 },
    troubles(report),
    report.blocks.map((block) => blockElement(block, colour)),
  );
}
