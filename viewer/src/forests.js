// The rows of the three tree tables. Rows are made only when their parent is opened.

import { gather, indicesWhere, largestAt, listByKey, sumAt } from "tarry/arrays.js";
import { sumByGroup } from "tarry/profile.js";

/** @import { Profile } from "tarry/profile.js" */

/**
 * @typedef {object} Row
 * @property {number} id tells it from its siblings
 * @property {number} frame
 * @property {number} node a call path that it stands for; in the flat view, 0 until it is needed
 * @property {number} place a frame to name beside it, or 0
 * @property {Climbers} [climbers]
 *
 * @typedef {{ origins: Uint32Array, at: Uint32Array }} Climbers values on their way to the root
 *
 * @typedef {object} Forest
 * @property {string[]} headings of the values that `measure` gives
 * @property {(parent?: Row) => Row[]} children
 * @property {(row: Row) => boolean} branches
 * @property {(sums: Sums) => (row: Row) => number[]} measure
 * @property {(node: number, up: number) => number[]} trail the ids of the rows that lead to a node
 * @property {(row: Row) => number} nodeOf
 * @property {(row: Row) => Uint8Array} members the nodes whose own values make its first value
 */

/**
 * @param {Sums[]} columns
 * @param {"self" | "total"} which
 * @returns {(node: number) => boolean}
 */
function hasValue(columns, which) {
  const arrays = columns.map((sums) => sums[which]);
  return (node) => {
    for (let i = 0; i < arrays.length; i++) if (arrays[i][node]) return true;
    return false;
  };
}

/**
 * By node, whether it matches the search, or is above or below one that does.
 * @param {Profile} profile
 */
function nearMatches(profile) {
  const near = profile.belowMatches();
  const { parent } = profile.tree;

  for (let node = profile.size - 1; near && node > 0; node--) near[parent[node]] |= near[node];
  return near;
}

/**
 * @param {Profile} profile
 * @param {Sums[]} columns
 * @returns {Forest}
 */
export function topDown(profile, columns) {
  const near = nearMatches(profile);
  const counts = hasValue(columns, "total");
  const shown = (/** @type {number} */ node) => counts(node) && (!near || near[node] === 1);
  const pathless = !near && hasValue(columns, "self")(0) ? [0] : [];

  return {
    headings: ["total", "self"],
    children: (parent) =>
      [...profile.children(parent?.id ?? 0).filter(shown), ...(parent ? [] : pathless)].map(
        (node) => ({ id: node, node, frame: profile.tree.frame[node], place: 0 }),
      ),
    branches: ({ id }) => id > 0 && profile.children(id).some(shown),
    measure:
      ({ self, total }) =>
      ({ id }) => [id ? total[id] : self[0], self[id]],
    trail: (node) => profile.path(node),
    nodeOf: ({ node }) => node,
    members: ({ id }) => (id ? profile.subtree(id) : new Uint8Array(profile.size).fill(1, 0, 1)),
  };
}

/**
 * A function's own value includes its loops, which are the rows below it.
 * @param {Profile} profile
 * @param {Sums[]} columns
 * @returns {Forest}
 */
export function flat(profile, columns) {
  const { group, groupParent, groupFrame } = profile.tree;
  const byParent = listByKey(groupParent, groupParent.length);
  const matches = profile.matches();
  const grouped = columns.map((sums) => {
    const { self, total } = sumByGroup(profile.tree, groupParent.length, sums);
    const own = withInner(self);
    own[0] = total[0] = sums.self[0];
    return { ...sums, self: own, total };
  });
  const counts = hasValue(grouped, "total");

  /** @param {Float64Array} values */
  function withInner(values) {
    for (let id = values.length - 1; id > 0; id--) values[groupParent[id]] += values[id];
    return values;
  }

  const found =
    matches && withInner(new Float64Array(groupFrame.length).map((_, i) => matches[groupFrame[i]]));
  return {
    headings: ["self", "total"],
    children: (parent) =>
      [...byParent(parent?.id ?? 0)]
        .filter((id) => counts(id) && (parent || !found || (id && found[id])))
        .map((id) => ({ id, node: 0, frame: groupFrame[id], place: 0 })),
    branches: ({ id }) => id > 0 && byParent(id).some(counts),
    measure: (sums) => {
      const { self, total } = grouped[columns.indexOf(sums)];
      return ({ id }) => [self[id], total[id]];
    },
    trail: (node) => {
      const ids = [];
      for (let id = group[node]; id; id = groupParent[id]) ids.unshift(id);
      return ids;
    },
    nodeOf: ({ id }) =>
      largestAt(
        columns[0].total,
        indicesWhere(group.length, (node) => group[node] === id),
      ),
    members: ({ id }) => {
      const inside = new Uint8Array(groupParent.length).fill(1, id, id + 1);
      for (let i = id + 1; id && i < inside.length; i++) inside[i] = inside[groupParent[i]];
      return gather(inside, group);
    },
  };
}

/**
 * @param {Profile} profile
 * @param {Sums[]} columns
 * @returns {Forest}
 */
export function bottomUp(profile, columns) {
  const { group, groupFrame, frame, parent, outermost } = profile.tree;
  const matches = profile.matches();

  /** A function is left by its outermost call, so that no chain of callers has it twice. */
  const callerOf = (/** @type {number} */ node) => parent[outermost[profile.functionOf(node)]];
  const climbersOf = (/** @type {Row} */ row) => /** @type {Climbers} */ (row.climbers);

  /**
   * @param {Climbers} climbers
   * @param {boolean} top
   * @returns {Row[]}
   */
  function split({ origins, at }, top) {
    const byGroup = listByKey(gather(group, at), groupFrame.length);
    const rows = [];

    for (let id = top ? 0 : 1; id < groupFrame.length; id++) {
      const members = byGroup(id);
      if (!members.length) continue;
      const [node, outer] = [at[members[0]], profile.functionOf(at[members[0]])];
      if (top && matches && !matches[frame[node]] && !matches[frame[outer]]) continue;
      const climbers = { origins: gather(origins, members), at: gather(at, members) };
      rows.push({
        id,
        node,
        frame: frame[outer],
        place: outer === node ? 0 : frame[node],
        climbers,
      });
    }
    return rows;
  }

  function start() {
    const origins = indicesWhere(profile.size, hasValue(columns, "self"));
    return { origins, at: origins };
  }

  return {
    headings: ["self"],
    children: (row) =>
      row
        ? split({ ...climbersOf(row), at: climbersOf(row).at.map(callerOf) }, false)
        : split(start(), true),
    branches: (row) => climbersOf(row).at.some(callerOf),
    measure:
      ({ self }) =>
      (row) => [sumAt(self, climbersOf(row).origins)],
    trail: (node, up) => {
      const ids = [];
      for (; node && ids.length <= up; node = callerOf(node)) ids.push(group[node]);
      return ids;
    },
    nodeOf: (row) => largestAt(columns[0].self, climbersOf(row).origins),
    members: (row) => {
      const marks = new Uint8Array(profile.size);
      for (const node of climbersOf(row).origins) marks[node] = 1;
      return marks;
    },
  };
}
