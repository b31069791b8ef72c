// Derived metrics. A ratio cannot be summed, so its formula is applied to each row's sums.

import { chosenLocations, metricNamed, pinnedIds, run } from "tarry/run.js";

/** @import { Profile } from "tarry/profile.js" */

/** @type {Record<string, (left: number, right: number) => number>} */
const OPERATIONS = {
  "+": (left, right) => left + right,
  "-": (left, right) => left - right,
  "*": (left, right) => left * right,
  "/": (left, right) => (right ? left / right : NaN),
};

/** @param {number} operand */
function metricOf(operand) {
  return operand === run.wallOperand
    ? metricNamed("time")
    : run.metrics.find(({ index }) => index === operand);
}

/**
 * Wall time over the time of the chosen threads, which run side by side.
 * @param {number} time
 */
function wallShare(time) {
  const threads = chosenLocations().map((id) => run.locations[id]);
  const begin = threads.reduce((least, thread) => Math.min(least, thread.begin), Infinity);
  const end = threads.reduce((most, thread) => Math.max(most, thread.end), -Infinity);

  return end > begin && time > 0 ? (end - begin) / time : 1 / Math.max(threads.length, 1);
}

/**
 * @typedef {object} Bound a formula with the sums that it needs
 * @property {Formula} formula
 * @property {Sums[]} operands
 * @property {(valueOf: (sums: Sums) => number) => number} evaluate NaN if there is no value
 */

/**
 * @param {Profile} profile
 * @param {Formula} formula
 * @returns {Promise<Bound>}
 */
async function bind(profile, formula) {
  /** @type {Map<number, Sums>} */
  const operands = new Map();

  for (const [operation, operand] of formula.steps) {
    const metric = operation === "o" && metricOf(operand);
    if (metric) operands.set(operand, await profile.sums(metric));
  }
  const share = wallShare(operands.get(run.wallOperand)?.total[0] ?? 0);

  /** @param {(sums: Sums) => number} valueOf */
  function evaluate(valueOf) {
    /** @type {number[]} */
    const stack = [];
    const pop = () => stack.pop() ?? NaN;

    for (const [operation, argument] of formula.steps) {
      const sums = operation === "o" && operands.get(argument);
      if (sums) stack.push(valueOf(sums) * (argument === run.wallOperand ? share : 1));
      else if (operation === "o") stack.push(0);
      else if (operation === "c") stack.push(argument);
      else if (operation === "n") stack.push(-pop());
      else if (operation === "a") stack.push(Math.abs(pop()));
      else {
        const right = pop();
        stack.push(OPERATIONS[operation](pop(), right));
      }
    }
    return pop();
  }

  return { formula, operands: [...operands.values()], evaluate };
}

/**
 * Those that the tree tables have a column for.
 * @param {Profile} profile
 */
export function pinnedFormulas(profile) {
  const pinned = run.formulas.filter(({ id }) => pinnedIds().includes(id));
  return Promise.all(pinned.map((formula) => bind(profile, formula)));
}
