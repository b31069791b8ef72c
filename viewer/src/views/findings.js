// The opening page: what is worth fixing, with links to the evidence.

import { bar, card, h, link, swatch } from "tarry/dom.js";
import { capitalised, seconds } from "tarry/format.js";
import { load } from "tarry/pack.js";
import {
  colourOf,
  compares,
  hasTimeline,
  manyRanks,
  metricNamed,
  metricsNamed,
  PARTS_OF_TIME,
  run,
  valueText,
} from "tarry/run.js";
import { thumbnail } from "tarry/timeline/thumbnail.js";
import * as documents from "tarry/views/document.js";
import { efficiencyBar } from "tarry/views/efficiency.js";

const { atLongestWait, atPath, blockElement, records, sentence, tableElement, troubles } =
  documents;

/** @typedef {Record<string, Cell | null | undefined>} Fields */

const LEAST_SHARE = 0.005;

/** @param {Fields | undefined} time */
function timeCard(time) {
  const values = PARTS_OF_TIME.map((id) => time?.[id]?.number ?? 0);
  const whole = values.reduce((a, b) => a + b);
  const parts = PARTS_OF_TIME.map((id, i) => ({ share: values[i] / whole, colour: id }));
  const wordsFor = (/** @type {string} */ id) =>
    id === "communicating" && !time?.waiting ? "communicating or waiting" : metricNamed(id)?.words;
  const figures = parts.map(
    ({ share, colour }) =>
      share >= LEAST_SHARE &&
      link(
        { view: "flame", metric: colour, node: "", root: "" },
        "",
        h("b", {}, `${Math.round(100 * share)} %`),
        swatch(`var(--${colour})`, wordsFor(colour)),
      ),
  );

  return whole > 0 && card("Where time goes", h("div", "figures large", figures), bar(parts));
}

/** @param {Fields | undefined} efficiency */
function efficiencyCard(efficiency) {
  if (!efficiency) return undefined;
  const factors = manyRanks
    ? ["load_balance", "communication", "threads"]
    : ["serial_code", "thread_balance", "synchronisation"];
  const figures = ["parallel", ...factors].map(
    (key) =>
      efficiency[key] &&
      link(
        { view: "efficiency" },
        "",
        h("b", {}, efficiency[key].text),
        h("span", {}, key.replace("_", " ")),
      ),
  );
  const parallel = efficiency.parallel?.number ?? 0;

  return card("Efficiency", h("div", "figures large", figures), efficiencyBar(parallel));
}

function comparisonCard() {
  const sides = metricsNamed(["before", "after"]);
  const most = Math.max(...sides.map(({ total }) => total));
  const lines = sides.map((metric, i) => {
    const colour = i ? colourOf(run.metrics[0], metric.total - sides[0].total) : "off_cpu";
    const name = h(
      "h3",
      {},
      link({ view: "flame", metric: metric.id }, "", capitalised(metric.words)),
    );
    const total = h("b", {}, valueText(metric.total, metric));
    return h(
      "div",
      "factor side-total",
      name,
      bar([{ share: metric.total / most, colour }]),
      total,
    );
  });

  return card("All call paths together", lines);
}

/** @param {Fields} finding */
function evidence({ waiting_callpath: waiting, cause_callpath: cause }) {
  const waits = Boolean(waiting?.node);
  const code = cause?.node ? cause : waiting;
  const inTime = { ...atPath(code), metric: "" };
  const hasLines = run.rows.source_lines > 0;
  /** @type {[unknown, string, Partial<State>][]} */
  const links = [
    [cause?.node, waits ? "The cause" : "The code", { ...inTime, view: "top-down" }],
    [cause?.node && hasLines, "Its source", { ...inTime, view: "source", file: "", line: "" }],
    [waits, "The waiting call", { ...atPath(waiting), view: "top-down", metric: "" }],
    [
      run.locations.length > 1,
      manyRanks ? "Rank by rank" : "Thread by thread",
      { ...inTime, view: "ranks" },
    ],
    [waits && hasTimeline, "On the timeline", waiting ? atLongestWait(waiting) : {}],
    [!code?.node, "By function", { ...inTime, view: "flat" }],
    [!code?.node, "Flame graph", { ...inTime, view: "flame" }],
  ];

  return links.map(([exists, words, changes]) => Boolean(exists) && link(changes, "chip", words));
}

/**
 * Sets the names of a finding's call paths apart in its sentence.
 * @param {Fields} finding
 */
function findingText(finding) {
  const paths = [finding.waiting_callpath, finding.cause_callpath];
  const names = paths.flatMap((path) => (path?.node ? [path.text, ...(path.callers ?? [])] : []));
  const name = /((?:[\w:~]|\.(?=[\w<]))+(?:<(?:[^<>]|<[^<>]*>)*>)?)/;
  const words = sentence(finding.text?.text ?? "").split(name);
  const isCode = (/** @type {string} */ word) =>
    names.includes(word) || (/\w(::|_|<)/.test(word) && !/:\d/.test(word));

  return words.map((word) => (isCode(word) ? h("span", "code", word) : word));
}

/**
 * @param {Fields} finding
 * @param {number} index
 */
function findingCard(finding, index) {
  const saving = finding.saving?.number ?? 0;
  const kind = (finding.kind?.text ?? "").replace(/\b(mpi|gpu)\b/, (word) => word.toUpperCase());
  const gain = `${Math.round((100 * saving) / run.wall)} % of the run`;

  return h(
    "section",
    "card finding",
    h(
      "div",
      {},
      h("h2", {}, h("span", "number", String(index + 1)), capitalised(kind)),
      h("p", {}, findingText(finding)),
      h("nav", { "aria-label": "evidence" }, evidence(finding)),
    ),
    saving > 0 &&
      h(
        "div",
        "saving",
        h("span", {}, "saves up to"),
        h("b", {}, seconds(saving)),
        h("span", {}, gain),
      ),
  );
}

export async function showFindings() {
  const report = await load("report/summary");
  const block = (/** @type {string} */ name) => report.blocks.find(({ key }) => key === name);
  const [findings, hotSpots] = [block("findings"), block("hot_spots")];
  const tiles = [
    timeCard(records(block("time"))[0]),
    efficiencyCard(records(block("efficiency"))[0]),
  ];
  const others = report.blocks.filter((other) => other !== findings && other !== hotSpots);

  return h(
    "div",
    { class: "page", tabindex: 0 },
    troubles(report),
    tiles.some(Boolean) && h("div", "tiles", tiles),
    compares && comparisonCard(),
    records(findings).map(findingCard),
    hasTimeline && card("Timeline", thumbnail()),
    hotSpots?.rows.length ? card("Hot spots", tableElement(hotSpots)) : "",
    others.map((other) => blockElement(other)),
  );
}
