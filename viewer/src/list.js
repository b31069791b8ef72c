// A list of any length, of which only the rows in sight exist as elements.

import { fill, h, onResize } from "tarry/dom.js";
import { clamp } from "tarry/format.js";

/** Browsers limit an element's height, so in a longer list a pixel of scrolling moves further. */
const HEIGHT_LIMIT = 8e6;

export class List {
  /**
   * @param {number} rowHeight
   * @param {(index: number) => HTMLElement} makeRow
   * @param {Record<string, string>} attributes
   */
  constructor(rowHeight, makeRow, attributes) {
    this.rowHeight = rowHeight;
    this.makeRow = makeRow;
    this.count = 0;
    /** The row to bring into sight once the list has a size. */
    this.wanted = -1;
    this.rows = h("div", "list-rows");
    this.extent = h("div", {}, this.rows);
    this.element = h("div", { class: "list", tabindex: 0, ...attributes }, this.extent);
    this.element.onscroll = () => this.draw();
    onResize(this.element, () => this.show(this.count, this.wanted));
  }

  get rowsInSight() {
    return Math.floor(this.element.clientHeight / this.rowHeight);
  }

  /** Pixels of rows for each pixel of scrolling. */
  get gearing() {
    const [full, sight] = [this.count * this.rowHeight, this.element.clientHeight];
    return full > HEIGHT_LIMIT ? (full - sight) / (HEIGHT_LIMIT - sight) : 1;
  }

  /**
   * @param {number} count of rows
   * @param {number} index of a row that must be in sight, or -1
   */
  show(count, index = -1) {
    const sight = this.element.clientHeight;

    this.count = count;
    this.wanted = sight ? -1 : index;
    this.extent.style.height = `${Math.min(count * this.rowHeight, HEIGHT_LIMIT)}px`;
    if (sight && index >= 0) {
      const [offset, top] = [this.element.scrollTop * this.gearing, index * this.rowHeight];
      const nearest = clamp(offset, top + 2 * this.rowHeight - sight, top - this.rowHeight);
      const leaps = Math.abs(nearest - offset) > 2 * this.rowHeight;
      this.element.scrollTop = (leaps ? top - sight / 2 : nearest) / this.gearing;
    }
    this.draw();
  }

  draw() {
    const offset = this.element.scrollTop * this.gearing;
    const first = Math.floor(offset / this.rowHeight);
    const length = clamp(this.count - first, 0, this.rowsInSight + 2);

    this.rows.style.top = `${this.element.scrollTop - (offset % this.rowHeight)}px`;
    this.rows.style.setProperty("--row", `${this.rowHeight}px`);
    fill(
      this.rows,
      Array.from({ length }, (_, i) => this.makeRow(first + i)),
    );
  }

  /**
   * The keys that move through a list.
   * @param {() => number} current
   * @param {(index: number) => void} choose
   */
  keys(current, choose) {
    const move = (/** @type {number} */ rows) => {
      if (this.count) choose(clamp(current() + rows, 0, this.count - 1));
    };
    return {
      ArrowDown: () => move(1),
      ArrowUp: () => move(-1),
      PageDown: () => move(this.rowsInSight),
      PageUp: () => move(-this.rowsInSight),
      End: () => move(Infinity),
      Home: () => move(-Infinity),
    };
  }
}
