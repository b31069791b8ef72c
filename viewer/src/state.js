// What is shown. It lives in the address, so that links, bookmarks and the back button work.

/** @type {State} */
const DEFAULTS = {
  view: "",
  metric: "",
  detail: "",
  ranks: "",
  threads: "",
  search: "",
  theme: "",
  node: "",
  up: "",
  columns: "",
  root: "",
  file: "",
  line: "",
  from: "",
  to: "",
  at: "",
  wait: "",
  longest: "",
  hide: "",
};

/** Browsers refuse a page that rewrites its address many times a second. */
const WRITE_DELAY_MS = 120;

export const state = { ...DEFAULTS };

let onChange = () => {};
let pendingWrite = 0;

function read() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const key of /** @type {(keyof State)[]} */ (Object.keys(DEFAULTS)))
    state[key] = given.get(key) ?? "";
}

/** @param {Partial<State>} changes */
export function addressWith(changes) {
  const entries = Object.entries({ ...state, ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(entries)}`;
}

function write() {
  clearTimeout(pendingWrite);
  history.replaceState(null, "", addressWith({}));
}

/**
 * Notes what a view already shows.
 * @param {Partial<State>} changes
 */
export function remember(changes) {
  Object.assign(state, changes);
  clearTimeout(pendingWrite);
  pendingWrite = setTimeout(write, WRITE_DELAY_MS);
}

/**
 * Makes a step that the back button undoes, without drawing anything.
 * @param {Partial<State>} changes
 */
export function step(changes) {
  write();
  Object.assign(state, changes);
  history.pushState(null, "", addressWith({}));
}

/** @param {Partial<State>} changes */
export function go(changes) {
  step(changes);
  onChange();
}

/** @param {() => void} listener is called whenever the page must be drawn anew */
export function watchState(listener) {
  onChange = listener;
  addEventListener("popstate", () => {
    clearTimeout(pendingWrite);
    read();
    listener();
  });
  read();
}
