// Gets resources, from the page's own file or from its server. src/view/pack.h has the format.

export const served = "served" in document.body.dataset;

/** @type {Map<string, Promise<unknown>>} */
const loaded = new Map();

/** @param {Uint32Array} differences */
function accumulate(differences) {
  for (let i = 1; i < differences.length; i++) differences[i] += differences[i - 1];
  return differences;
}

/** @type {Record<string, (bytes: ArrayBuffer, offset: number, count: number) => unknown>} */
const readers = {
  bytes: (...place) => new Uint8Array(...place),
  floats: (...place) => new Float32Array(...place),
  doubles: (...place) => new Float64Array(...place),
  ids: (...place) => accumulate(new Uint32Array(...place)),
  texts: (...place) => new TextDecoder().decode(new Uint8Array(...place)).split("\n"),
};

/**
 * @param {ArrayBuffer} bytes
 * @returns {unknown}
 */
function unpack(bytes) {
  const size = new DataView(bytes).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 4, size)));
  const start = Math.ceil((4 + size) / 8) * 8;
  const values = header.values ?? {};

  for (const [name, [type, offset, count]] of Object.entries(header.arrays ?? {}))
    values[name] = readers[type](bytes, start + offset, count);
  return values;
}

/** @param {string} address */
export async function fetchPack(address) {
  const response = await fetch(address).catch(() => {
    throw new Error("The server has gone. Start tarry view again, and open its new address.");
  });
  if (!response.ok) throw new Error((await response.text()).trim());
  return unpack(await response.arrayBuffer());
}

/**
 * The page starts while its file is still being read.
 * @param {string} name
 */
async function embeddedPack(name) {
  if (!document.getElementById(name)?.nextSibling && document.readyState === "loading")
    await new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
  const holder = document.getElementById(name);
  if (!holder?.nextSibling) throw new Error(`This file is cut short: it lacks its part "${name}".`);

  const compressed = await fetch(`data:application/octet-stream;base64,${holder.textContent}`);
  const stream = compressed.body?.pipeThrough(new DecompressionStream("deflate"));
  return unpack(await new Response(stream).arrayBuffer());
}

/**
 * @template {keyof Resources} Name
 * @param {Name} name
 */
export function load(name) {
  if (!loaded.has(name)) {
    const pack = served ? fetchPack(name) : embeddedPack(name);
    loaded.set(name, pack);
    pack.catch(() => loaded.delete(name));
  }
  return /** @type {Promise<Resources[Name]>} */ (loaded.get(name));
}
