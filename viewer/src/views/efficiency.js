// The efficiencies, as a tree of factors.

import { bar, card, h } from "tarry/dom.js";
import { capitalised } from "tarry/format.js";
import { load } from "tarry/pack.js";
import { blockElement, records, sentence, troubles } from "tarry/views/document.js";

/** @param {number} value */
export function efficiencyBar(value) {
  return bar([{ share: value, colour: "computing" }]);
}

export async function showEfficiency() {
  const report = await load("report/efficiency");
  const table = report.blocks.find(({ kind }) => kind === "table");
  const factors = records(table).map(({ value, depth, efficiency, meaning }) =>
    h(
      "div",
      { class: "factor", style: `--depth:${depth?.number ?? 0}` },
      h(
        "div",
        {},
        h("h3", {}, capitalised(efficiency?.text ?? "")),
        meaning && h("p", {}, `Lowered by: ${meaning.text}`),
      ),
      efficiencyBar(value?.number ?? 0),
      h("b", {}, value?.text),
    ),
  );

  return h(
    "div",
    { class: "page", tabindex: 0 },
    troubles(report),
    report.blocks.map((block) =>
      block === table ? card(sentence(block.text), factors) : blockElement(block),
    ),
  );
}
