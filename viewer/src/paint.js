// Colours and canvases. The colours themselves are in the style sheet, for both themes.

import { Kind, Paradigm } from "tarry/profile.js";

export const CODE_COLOURS = 6;

/** @type {Map<string, Rgb>} */
const known = new Map();

export function forgetColours() {
  known.clear();
}

/**
 * @param {string} name of a CSS variable that holds #rrggbb
 * @returns {Rgb}
 */
export function colour(name) {
  let rgb = known.get(name);

  if (!rgb) {
    const text = getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
    const bits = parseInt(text.slice(1), 16);
    known.set(name, (rgb = [bits >> 16, (bits >> 8) & 255, bits & 255]));
  }
  return rgb;
}

/**
 * @param {Rgb} from
 * @param {Rgb} to
 * @param {number} part of the way
 */
export function mix(from, to, part) {
  const between = (/** @type {number} */ i) => Math.round(from[i] + (to[i] - from[i]) * part);
  return /** @type {Rgb} */ ([between(0), between(1), between(2)]);
}

/** @param {Rgb | string} shade or a variable's name */
export function css(shade, opacity = 1) {
  return `rgba(${typeof shade === "string" ? colour(shade) : shade},${opacity})`;
}

/** @param {Rgb} ground */
export function inkOn([red, green, blue]) {
  return 0.3 * red + 0.59 * green + 0.11 * blue > 140 ? "#14171f" : "#ffffff";
}

/**
 * What is not the program's own code has a colour by its kind.
 * @param {Frames} frames
 * @param {number} frame
 */
export function kindColour({ paradigm, kind }, frame) {
  if (kind[frame] === Kind.MARKER || paradigm[frame] === Paradigm.TARRY) return "off_cpu";
  if (paradigm[frame] === Paradigm.DEVICE_WORK) return "device";
  return paradigm[frame] === Paradigm.USER ? undefined : "communicating";
}

/**
 * A number below 1 that depends on a name alone.
 * @param {string} name
 */
export function scatter(name) {
  let hash = 0;

  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1);
  return (hash >>> 8) / 2 ** 24;
}

/**
 * The pale colour of a frame in a stack of them.
 * @param {Frames} frames
 * @param {number} frame
 * @param {number} owner the frame of its function
 */
export function stackColour(frames, frame, owner = frame) {
  const special = kindColour(frames, frame);
  const own = mix(colour("stack-a"), colour("stack-b"), scatter(frames.name[owner]));

  if (special) return colour(special);
  return frame === owner ? own : mix(own, colour("surface"), 0.5);
}

/**
 * Clears a canvas, and makes its units CSS pixels however dense the screen is.
 * @param {HTMLCanvasElement} canvas
 */
export function begin(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11.5px ${getComputedStyle(canvas).fontFamily}`;
  pen.textRendering = "optimizeSpeed"; // no ligatures
  pen.textBaseline = "middle";
  return pen;
}

/**
 * Writes as much of a text as fits. A C++ name loses its scopes first.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {number} room
 */
export function label(pen, text, x, y, room) {
  const width = () => pen.measureText(text).width;

  if (room < 22) return;
  while (width() > room && /^\w+::/.test(text)) text = text.replace(/^\w+::/, "");
  for (let size = text.length; width() > room && size > 1; text = `${text.slice(0, size)}…`)
    size = Math.min(size - 1, Math.floor((size * room) / width()));
  pen.fillText(text, x, y);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {{ x: number, y: number, width: number, height: number }} place
 * @param {Rgb} shade
 * @param {string} text
 */
export function box(pen, { x, y, width, height }, shade, text = "") {
  const gap = width > 3 ? 1 : 0;

  pen.fillStyle = css(shade);
  if (width < 8) return pen.fillRect(x, y, width - gap, height - 1);
  pen.beginPath();
  pen.roundRect(x, y, width - gap, height - 1, 3);
  pen.fill();
  pen.fillStyle = inkOn(shade);
  if (text && height > 12) label(pen, text, x + 5, y + height / 2, width - 10);
}
