// Building elements. Text only ever enters the page as text nodes and attribute values.

import { addressWith, go } from "tarry/state.js";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string | number | boolean | undefined>} attributes or the class
 * @param {...(Child | Child[])} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  const all = typeof attributes === "string" ? { class: attributes } : attributes;

  for (const [name, value] of Object.entries(all))
    if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.flat().filter(Boolean)));
}

/**
 * @param {Partial<State>} changes
 * @param {string} className
 * @param {...(Child | Child[])} children
 */
export function link(changes, className, ...children) {
  const anchor = h("a", { class: className, href: addressWith(changes) }, ...children);

  anchor.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  };
  return anchor;
}

/**
 * @param {string} label
 * @param {string} key that does the same, or ""
 * @param {() => void} action
 */
export function button(label, key, action) {
  const element = h("button", { type: "button" }, label, key && h("kbd", {}, key));

  element.onclick = action;
  return element;
}

/** @param {KeyboardEvent} event */
export function isPlainKey(event) {
  return !event.ctrlKey && !event.metaKey && !event.altKey && !event.defaultPrevented;
}

/**
 * @param {HTMLElement} element
 * @param {Record<string, () => void>} actions by key
 */
export function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    const pressesControl = event.key === "Enter" && event.target !== event.currentTarget;
    if (!isPlainKey(event) || pressesControl || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  });
}

/**
 * Parts of a whole, side by side.
 * @param {{ share: number, colour: string }[]} parts whose colours are CSS variables
 */
export function bar(parts) {
  const pieces = parts.map(({ share, colour }) => {
    const width = 100 * Math.min(Math.abs(share), 1);
    return width > 0 && h("i", { style: `width:${width}%;background:var(--${colour})` });
  });
  return h("span", "bar", pieces);
}

/**
 * @param {string} colour in CSS
 * @param {...Child} words
 */
export function swatch(colour, ...words) {
  return h("span", "swatch", h("i", { style: `background:${colour}` }), ...words);
}

/**
 * @param {string} title
 * @param {...(Child | Child[])} children
 */
export function card(title, ...children) {
  return h("section", "card", title && h("h2", {}, title), ...children);
}

/**
 * A name that may break after its scopes, rather than in the middle of a word.
 * @param {string} name
 */
export function breakable(name) {
  return name.split(/(?<=::)/).flatMap((piece, i) => [i > 0 && h("wbr"), piece]);
}

/** @param {string} words */
export function nothing(words) {
  return h("p", "nothing", words);
}

/**
 * @param {Element} element
 * @param {() => void} action runs once the element has a size, and when that changes
 */
export function onResize(element, action) {
  let shown = false;
  const observer = new ResizeObserver(() => {
    if (element.isConnected) action();
    else if (shown) observer.disconnect();
    shown ||= element.isConnected;
  });

  observer.observe(element);
}

const tip = h("div", { class: "tip", role: "tooltip", hidden: true });
document.body.append(tip);

export function hideTip() {
  tip.hidden = true;
}

/**
 * @param {HTMLElement} element
 * @param {(x: number, y: number) => string[] | undefined} describe gives a heading, then lines
 */
export function withTips(element, describe) {
  element.addEventListener("pointerleave", hideTip);
  element.addEventListener("pointermove", (event) => {
    const lines = event.buttons ? undefined : describe(event.offsetX, event.offsetY);
    tip.hidden = !lines;
    if (!lines) return;
    fill(
      tip,
      lines.filter(Boolean).map((line) => h("div", {}, line)),
    );
    const below = event.clientY + tip.offsetHeight + 24 < innerHeight;
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8)}px`;
    tip.style.top = `${event.clientY + (below ? 18 : -tip.offsetHeight - 10)}px`;
  });
}
