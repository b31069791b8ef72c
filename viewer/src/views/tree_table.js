// Top-down, bottom-up and flat: one table over three kinds of rows.

import { indicesWhere, largestAt } from "tarry/arrays.js";
import { pinnedFormulas } from "tarry/derived.js";
import { bar, button, h, nothing, onKeys } from "tarry/dom.js";
import { bottomUp, flat, topDown } from "tarry/forests.js";
import { percent, real } from "tarry/format.js";
import { Panel, wholeOf } from "tarry/inspector.js";
import { List } from "tarry/list.js";
import { kindColour } from "tarry/paint.js";
import { Kind, loadProfile } from "tarry/profile.js";
import { colourOf, columnMetrics, isChange, valueText } from "tarry/run.js";
import { go, remember, state } from "tarry/state.js";

/**
 * @import { Bound } from "tarry/derived.js"
 * @import { Forest, Row } from "tarry/forests.js"
 * @import { Profile } from "tarry/profile.js"
 * @typedef {{ row: Row, size: number, depth: number, parent?: Item, open?: boolean, children?: Item[] }} Item
 */

const ROW_HEIGHT = 26;
/** The hot path goes on while a child has this much of its parent. */
const HOT_SHARE = 0.5;
/** At first, rows with this much of the whole are open. */
const OPEN_SHARE = 0.1;
const OPEN_LIMIT = 200;
const INDENT_LIMIT = 40;

class TreeTable {
  /**
   * @param {Profile} profile
   * @param {Sums[]} columns the first sorts
   * @param {Bound[]} derived further columns
   * @param {(profile: Profile, columns: Sums[]) => Forest} makeForest
   */
  constructor(profile, columns, derived, makeForest) {
    const forest = makeForest(profile, [
      ...columns,
      ...derived.flatMap(({ operands }) => operands),
    ]);

    this.derived = derived;
    this.profile = profile;
    this.columns = columns;
    this.forest = forest;
    this.measures = columns.map(forest.measure);
    this.matches = profile.matches();
    this.whole = wholeOf(columns, columns[0].total[0]);
    this.roots = this.itemsBelow(undefined);
    /** @type {Item[]} */
    this.items = [];
    /** @type {Item | undefined} */
    this.chosen = undefined;
    this.panel = new Panel();
    this.list = new List(ROW_HEIGHT, (index) => this.rowElement(this.items[index]), {
      role: "treegrid",
      "aria-label": "call paths",
    });
  }

  /** @param {Item | undefined} parent */
  itemsBelow(parent) {
    const depth = parent ? parent.depth + 1 : 0;
    const items = this.forest.children(parent?.row).map((row) => {
      const [first, second = 0] = this.measures[0](row);
      return { row, parent, depth, size: Math.abs(first), second: Math.abs(second) };
    });
    return /** @type {Item[]} */ (items.sort((a, b) => b.size - a.size || b.second - a.second));
  }

  /** @param {Item} item */
  open(item) {
    item.open = this.forest.branches(item.row);
    return item.open ? (item.children ??= this.itemsBelow(item)) : [];
  }

  openLarge() {
    const pending = [...this.roots];

    for (let opened = 0, item; opened < OPEN_LIMIT && (item = pending.shift());)
      if (item.size >= OPEN_SHARE * Math.abs(this.whole)) {
        pending.unshift(...this.open(item).slice(0, 1 / OPEN_SHARE));
        opened++;
      }
  }

  /** @param {number[]} trail */
  reveal(trail) {
    /** @type {Item | undefined} */
    let item;

    for (const id of trail) {
      const next = (item ? this.open(item) : this.roots).find(({ row }) => row.id === id);
      if (!next) break;
      item = next;
    }
    return item;
  }

  followHotPath() {
    let item = this.chosen && (this.open(this.chosen)[0] ?? this.chosen);

    for (let next; item && (next = this.open(item)[0]) && next.size >= HOT_SHARE * item.size;)
      item = next;
    this.choose(item);
  }

  layOut() {
    const pending = [...this.roots].reverse();

    this.items = [];
    for (let item; (item = pending.pop());) {
      this.items.push(item);
      const children = (item.open && item.children) || [];
      for (let i = children.length - 1; i >= 0; i--) pending.push(children[i]);
    }
  }

  /** @param {Item | undefined} item */
  choose(item, noted = true) {
    this.chosen = item;
    this.layOut();
    this.list.show(this.items.length, item ? this.items.indexOf(item) : -1);
    if (!item) return undefined;

    const node = this.forest.nodeOf(item.row);
    const up = item.row.climbers && item.depth ? String(item.depth) : "";
    if (noted) remember({ node: node ? String(node) : "", up });
    return this.panel.inspect(this.profile, node, this.forest.members(item.row), this.columns);
  }

  /** @param {Item | undefined} item */
  toggle(item) {
    if (item?.open) item.open = false;
    else if (item) this.open(item);
    this.choose(item);
  }

  /** @param {Item} item */
  nameElement(item) {
    const { frames } = this.profile;
    const { frame, place } = item.row;
    const inside = frames.kind[frame] === Kind.LOOP || frames.kind[frame] === Kind.LINE;
    const bits = frames.vectorBits[place || frame];
    const twisty = h("span", this.forest.branches(item.row) ? "twisty" : "twisty leaf");
    const style = `--depth:${Math.min(item.depth, INDENT_LIMIT)}`;
    const special = kindColour(frames, frame);

    twisty.onpointerdown = (event) => {
      event.stopPropagation();
      this.toggle(item);
    };
    return h(
      "div",
      { class: "name", role: "gridcell", style, title: frames.name[frame] },
      twisty,
      special && h("i", { class: "dot", style: `background:var(--${special})` }),
      h(
        this.matches?.[frame] ? "mark" : "span",
        inside ? "code place" : "code",
        frames.brief[frame],
      ),
      place > 0 && h("span", "code place", frames.brief[place]),
      frames.kind[frame] === Kind.INLINED && h("span", "tag", "inlined"),
      bits > 0 && h("span", "tag", `${bits}-bit`),
    );
  }

  /** @param {Item} item */
  rowElement(item) {
    const [{ metric }, ...others] = this.columns;
    const values = this.measures[0](item.row);
    const share = values[0] / this.whole;
    const element = h(
      "div",
      {
        class: "row",
        role: "row",
        "aria-level": item.depth + 1,
        "aria-selected": String(item === this.chosen),
        "aria-expanded": this.forest.branches(item.row) ? String(Boolean(item.open)) : undefined,
      },
      this.nameElement(item),
      h("div", "share", bar([{ share, colour: colourOf(metric, values[0]) }])),
      h("div", "value faint narrow", values[0] !== 0 && percent(Math.abs(share))),
      values.map((value) => valueCell(value, metric)),
      others.map((sums, i) => valueCell(this.measures[i + 1](item.row)[0], sums.metric)),
      this.derived.map(({ evaluate }) =>
        h("div", "value", real(evaluate((sums) => this.forest.measure(sums)(item.row)[0]))),
      ),
    );

    // Rows are made anew when one is chosen, so no element would see both clicks of a double one.
    element.onpointerdown = () => this.choose(item);
    return element;
  }

  keys() {
    const moves = this.list.keys(
      () => (this.chosen ? this.items.indexOf(this.chosen) : -1),
      (index) => this.choose(this.items[index]),
    );
    return {
      ...moves,
      ArrowRight: () => (this.chosen?.open ? moves.ArrowDown() : this.toggle(this.chosen)),
      ArrowLeft: () =>
        this.chosen?.open
          ? this.toggle(this.chosen)
          : this.choose(this.chosen?.parent ?? this.chosen),
      " ": () => this.toggle(this.chosen),
      h: () => this.followHotPath(),
    };
  }

  header() {
    const [first, ...others] = this.columns.map(({ metric }) => metric);
    const sortBy = (/** @type {Metric} */ metric) => {
      const element = button(metric.words, "", () => go({ metric: metric.id }));
      element.title = `${metric.meaning} Click to sort by it.`;
      return h("div", "value", element);
    };

    return h(
      "div",
      "row head",
      h(
        "div",
        "name",
        button("Hot path", "H", () => {
          this.followHotPath();
          this.list.element.focus();
        }),
      ),
      h("div", "share", first.words),
      h("div", "value narrow", "share"),
      this.forest.headings.map((words) => h("div", "value", words)),
      others.map(sortBy),
      this.derived.map(({ formula }) =>
        h("div", { class: "value formula", title: formula.text }, formula.id),
      ),
    );
  }

  /** The matching node with the largest value. */
  bestMatch() {
    const { frame } = this.profile.tree;
    const found = indicesWhere(frame.length, (node) => this.matches?.[frame[node]] === 1);
    return largestAt(this.columns[0].total, found);
  }
}

/**
 * @param {number} value
 * @param {Metric} metric
 */
function valueCell(value, metric) {
  const className = isChange(metric) ? `value ${colourOf(metric, value)}` : "value";
  return h("div", { class: className, role: "gridcell" }, value !== 0 && valueText(value, metric));
}

/** @param {typeof topDown} makeForest */
async function show(makeForest) {
  const profile = await loadProfile();
  const columns = await Promise.all(columnMetrics().map((metric) => profile.sums(metric)));
  const table = new TreeTable(profile, columns, await pinnedFormulas(profile), makeForest);
  const node = table.matches
    ? Number(makeForest === topDown) && table.bestMatch()
    : profile.nodeNamed(state.node);

  if (!table.roots.length)
    return nothing(
      table.matches ? "No name here holds that text." : "This metric has no value here.",
    );
  if (makeForest === topDown && !table.matches) table.openLarge();
  const wanted = table.reveal(table.forest.trail(node, Number(state.up)));
  await table.choose(wanted ?? table.roots[0], false);
  onKeys(table.list.element, table.keys());
  table.list.element.ondblclick = () => table.toggle(table.chosen);
  return h(
    "div",
    "split",
    h("div", "pane", table.header(), table.list.element),
    table.panel.element,
  );
}

export const showTopDown = () => show(topDown);
export const showBottomUp = () => show(bottomUp);
export const showFlat = () => show(flat);
