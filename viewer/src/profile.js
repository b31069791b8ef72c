// Adding values up over the chosen threads, and over the call tree.

import { gather, listByKey, sumMarked } from "tarry/arrays.js";
import { load } from "tarry/pack.js";
import { chosenDetail, chosenLocations } from "tarry/run.js";
import { state } from "tarry/state.js";

export const Kind = { INLINED: 2, LOOP: 3, LINE: 4, MARKER: 5 };
export const Paradigm = { USER: 0, DEVICE_WORK: 5, TARRY: 6 };

const SUMS_KEPT = 12;

/** @type {Map<string, Sums>} */
const recentSums = new Map();

/**
 * @param {Uint32Array} parent
 * @param {Float64Array} self
 */
export function withCallees(parent, self) {
  const total = new Float64Array(self.length);

  // Most metrics are 0 nearly everywhere, and memory that is not written costs nothing.
  for (let node = parent.length - 1; node > 0; node--) {
    const sum = total[node] + self[node];
    if (sum) total[parent[node]] += total[node] = sum;
    else if (self[node]) total[node] = 0;
  }
  total[0] += self[0];
  return total;
}

/**
 * @param {Metric} metric
 * @param {number} size of the tree
 * @param {Uint32Array} [nodeOf] unless it is the full tree
 */
export async function sumByNode(metric, size, nodeOf) {
  const { start, node, value } = await load(`cells/${metric.index}`);
  const sums = new Float64Array(size);

  for (const id of chosenLocations())
    for (let i = start[id], end = start[id + 1]; i < end; i++)
      sums[nodeOf ? nodeOf[node[i]] : node[i]] += value[i];
  return sums;
}

/**
 * @param {Grouping} grouping
 * @param {number} groupCount
 * @param {{ self: Float64Array, total: Float64Array }} byNode
 */
export function sumByGroup({ group, nested }, groupCount, byNode) {
  const [self, total] = [new Float64Array(groupCount), new Float64Array(groupCount)];

  for (let node = 1; node < group.length; node++) {
    self[group[node]] += byNode.self[node];
    if (!nested[node]) total[group[node]] += byNode.total[node];
  }
  return { self, total };
}

/** The call tree at one detail. */
export class Profile {
  /**
   * @param {Detail} detail
   * @param {Tree} tree
   * @param {Frames} frames
   */
  constructor(detail, tree, frames) {
    this.detail = detail;
    this.tree = tree;
    this.frames = frames;
    this.size = tree.parent.length;
    this.byParent = listByKey(tree.parent, this.size);
  }

  /** @param {number} node */
  children(node) {
    return this.byParent(node).subarray(node ? 0 : 1);
  }

  /** @param {number} node */
  name(node) {
    return this.frames.brief[this.tree.frame[node]];
  }

  /**
   * The function that a loop or line is in. Any other node is its own.
   * @param {number} node
   */
  functionOf(node) {
    const { kind } = this.frames;
    const { frame, parent } = this.tree;

    while (kind[frame[node]] === Kind.LOOP || kind[frame[node]] === Kind.LINE) node = parent[node];
    return node;
  }

  /**
   * Like "solve, loop at a.c:3".
   * @param {number} node
   */
  siteName(node) {
    const outer = this.functionOf(node);
    return outer === node ? this.name(node) : `${this.name(outer)}, ${this.name(node)}`;
  }

  /**
   * From the outermost frame down to the node.
   * @param {number} node
   */
  path(node) {
    const nodes = [];

    for (; node; node = this.tree.parent[node]) nodes.push(node);
    return nodes.reverse();
  }

  /**
   * The node that a text of the state names, or else the root.
   * @param {string} text
   */
  nodeNamed(text) {
    const node = Number(text);
    return Number.isInteger(node) && node > 0 && node < this.size ? node : 0;
  }

  /**
   * Marks, in place, all that lies below a marked node.
   * @param {Uint8Array} marks
   */
  markBelow(marks) {
    const { parent } = this.tree;

    for (let node = 1; node < marks.length; node++) marks[node] |= marks[parent[node]];
    return marks;
  }

  /** @param {number} node */
  subtree(node) {
    const marks = new Uint8Array(this.size);

    marks[node] = 1;
    return this.markBelow(marks);
  }

  /** By frame, whether its name holds what is searched for; nothing if there is no search. */
  matches() {
    const words = state.search.trim().toLowerCase();
    const { name } = this.frames;

    if (!words) return undefined;
    return new Uint8Array(name.length).map((_, i) => Number(name[i].toLowerCase().includes(words)));
  }

  /** By node, whether it or one above it matches the search; nothing if there is no search. */
  belowMatches() {
    const matches = this.matches();
    return matches && this.markBelow(gather(matches, this.tree.frame));
  }

  /**
   * @param {Metric} metric
   * @returns {Promise<Sums>}
   */
  async sums(metric) {
    const key = JSON.stringify([metric.index, this.detail, state.ranks, state.threads]);
    let sums = recentSums.get(key);

    if (!sums) {
      await load(`cells/${metric.index}`);
      const current = JSON.stringify([metric.index, this.detail, state.ranks, state.threads]);
      if (current !== key) return this.sums(metric);
      const self = await sumByNode(metric, this.size, this.tree.nodeOf);
      sums = { metric, self, total: withCallees(this.tree.parent, self) };
    }
    recentSums.delete(key);
    recentSums.set(key, sums);
    if (recentSums.size > SUMS_KEPT) recentSums.delete([...recentSums.keys()][0]);
    return sums;
  }

  /**
   * For each chosen location, its sum over the marked nodes.
   * @param {Metric} metric
   * @param {Uint8Array} marks
   */
  async spread(metric, marks) {
    const { start, node, value } = await load(`cells/${metric.index}`);
    const { nodeOf } = this.tree;

    return chosenLocations().map((id) =>
      sumMarked(marks, nodeOf, node, value, start[id], start[id + 1]),
    );
  }
}

/** @type {Map<Detail, Profile>} */
const profiles = new Map();

export async function loadProfile(detail = chosenDetail()) {
  const [tree, frames] = await Promise.all([load(`tree/${detail}`), load("frames")]);
  const profile = profiles.get(detail) ?? new Profile(detail, tree, frames);

  profiles.set(detail, profile);
  return profile;
}

/**
 * The changes of state that show the same call path at another detail.
 * @param {Detail} detail
 * @returns {Promise<Partial<State>>}
 */
export async function atDetail(detail) {
  const [from, to] = await Promise.all([loadProfile(), loadProfile(detail)]);
  const node = to.tree.nodeOf[from.tree.nodeOf.indexOf(from.nodeNamed(state.node))];

  return { detail, node: node ? String(node) : "", root: "", up: "" };
}
