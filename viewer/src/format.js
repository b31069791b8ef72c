// Numbers as people read them: three digits and a unit, as in the terminal.

/**
 * @param {number} value
 * @param {string[]} units for successive powers of 1000
 */
function scaled(value, units) {
  let unit = 0;

  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  const decimals = Number(Math.abs(value) < 99.95) + Number(Math.abs(value) < 9.995);
  return value.toFixed(!unit && Number.isInteger(value) ? 0 : decimals) + units[unit];
}

/** @param {number} value */
export function seconds(value) {
  return Math.abs(value) < 0.5e-9 ? "0 s" : scaled(value * 1e9, [" ns", " µs", " ms", " s"]);
}

/** @param {number} value */
export function count(value) {
  const size = Math.abs(value);

  return size >= 999.5 && size < 999999.5
    ? Math.round(value).toLocaleString("en")
    : scaled(value, ["", " k", " M", " G", " T", " P"]);
}

/** @param {number} value of any size, like a ratio */
export function real(value) {
  if (!Number.isFinite(value)) return "";
  return value && Math.abs(value) < 1 ? value.toPrecision(3) : count(value);
}

/** @param {number} share of 1 */
export function percent(share) {
  if (!Number.isFinite(share)) return "";
  return share > 0 && share < 0.0005 ? "<0.1 %" : `${(100 * share).toFixed(1)} %`;
}

/**
 * @param {number} value
 * @param {Unit} unit
 */
export function amount(value, unit) {
  if (!Number.isFinite(value)) return "";
  if (unit === "seconds") return seconds(value);
  if (unit === "bytes") return scaled(value, [" B", " kB", " MB", " GB", " TB", " PB"]);
  if (unit === "share") return percent(value);
  return count(value);
}

/**
 * A moment of the run, with the digits that tell it from one `precision` seconds later.
 * @param {number} time
 * @param {number} precision
 */
export function moment(time, precision) {
  const decimals = Math.min(Math.max(Math.ceil(-Math.log10(precision) - 1e-9), 0), 9);
  return `${time.toFixed(decimals)} s`;
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {string} words */
export function capitalised(words) {
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(Math.min(value, most), least);
}
