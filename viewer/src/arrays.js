// Passes over typed arrays of millions, where their own map() and filter() are several times slower.

/**
 * `values[indices[i]]` for each i.
 * @template {Uint8Array | Uint32Array} Values
 * @param {Values} values
 * @param {Uint32Array} indices
 */
export function gather(values, indices) {
  const picked = new (values instanceof Uint8Array ? Uint8Array : Uint32Array)(indices.length);

  for (let i = 0; i < indices.length; i++) picked[i] = values[indices[i]];
  return /** @type {Values} */ (picked);
}

/**
 * @param {number} count
 * @param {(index: number) => boolean} holds
 */
export function indicesWhere(count, holds) {
  const indices = new Uint32Array(count);
  let found = 0;

  for (let i = 0; i < count; i++) if (holds(i)) indices[found++] = i;
  return indices.subarray(0, found);
}

/**
 * @param {Float64Array} values
 * @param {Uint32Array} indices
 */
export function sumAt(values, indices) {
  let sum = 0;

  for (let i = 0; i < indices.length; i++) sum += values[indices[i]];
  return sum;
}

/**
 * Adds up those of the values from `first` to `end` whose node is marked.
 * @param {Uint8Array} marks
 * @param {Uint32Array} nodeOf takes a node to its index in `marks`
 * @param {Uint32Array} nodes
 * @param {Float32Array} values
 * @param {number} first
 * @param {number} end
 */
export function sumMarked(marks, nodeOf, nodes, values, first, end) {
  let sum = 0;

  for (let i = first; i < end; i++) if (marks[nodeOf[nodes[i]]]) sum += values[i];
  return sum;
}

/**
 * The index among these whose value is furthest from 0, or 0 if there is none.
 * @param {Float64Array} values
 * @param {Uint32Array} indices
 */
export function largestAt(values, indices) {
  let best = indices[0] ?? 0;

  for (let i = 1; i < indices.length; i++)
    if (Math.abs(values[indices[i]]) > Math.abs(values[best])) best = indices[i];
  return best;
}

/**
 * Lists the items by key, those of one key in their order.
 * @param {Uint32Array} keys by item
 * @param {number} keyCount
 */
export function listByKey(keys, keyCount) {
  const start = new Uint32Array(keyCount + 2);
  const items = new Uint32Array(keys.length);

  for (let i = 0; i < keys.length; i++) start[keys[i] + 2]++;
  for (let key = 2; key < start.length; key++) start[key] += start[key - 1];
  for (let i = 0; i < keys.length; i++) items[start[keys[i] + 1]++] = i;
  return (/** @type {number} */ key) => items.subarray(start[key], start[key + 1]);
}
