// A table's bytes as text with plain line ends, as common/base/text.cpp makes it.

import { Problem } from "../api/client.js";

/** @param {Uint8Array} bytes @param {number[]} start */
const startsWith = (bytes, ...start) => start.every((byte, place) => bytes[place] === byte);

/**
 * Browsers have no decoder for it.
 * @param {Uint8Array} bytes
 */
function fromUtf32(bytes) {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let text = "";
  for (let at = 0; at < bytes.length; at += 4)
    text += String.fromCodePoint(view.getUint32(at, bytes[0] !== 0));
  return text;
}

/**
 * Throws for bytes that are no text.
 * @param {Uint8Array} bytes
 */
function convert(bytes) {
  const from = (/** @type {string} */ encoding) => new TextDecoder(encoding, { fatal: true }).decode(bytes);
  if (startsWith(bytes, 0xff, 0xfe, 0, 0) || startsWith(bytes, 0, 0, 0xfe, 0xff)) return fromUtf32(bytes);
  if (startsWith(bytes, 0xff, 0xfe)) return from("utf-16le");
  if (startsWith(bytes, 0xfe, 0xff)) return from("utf-16be");
  try {
    return from("utf-8");
  } catch (error) {
    // Windows-1252 leaves five bytes undefined, which a browser would let pass.
    const text = from("windows-1252");
    if (startsWith(bytes, 0xef, 0xbb, 0xbf) || /[\x80-\x9f]/.test(text)) throw error;
    return text;
  }
}

/** @param {Uint8Array} bytes @param {string} fileName @param {string} encoding */
function fromEncoding(bytes, fileName, encoding) {
  try {
    const text = new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes);
    if (!startsWith(bytes, 0xef, 0xbb, 0xbf) || text.startsWith("\ufeff")) return text;
  } catch (error) {
    if (error instanceof RangeError) {
      throw new Problem(
        `this system knows no encoding '${encoding}': give a name such as windows-1250, or save ${fileName} as UTF-8`,
      );
    }
  }
  throw new Problem(`${fileName} is not text in ${encoding}: name the encoding that it was saved in`);
}

/** @param {Uint8Array} bytes @param {string} fileName @param {string} encoding Empty unless the user names it. */
export function decodeText(bytes, fileName, encoding) {
  if (startsWith(bytes, 0x50, 0x4b, 3, 4) || startsWith(bytes, 0xd0, 0xcf, 0x11, 0xe0)) {
    throw new Problem(`${fileName} is a workbook or an archive, not text: save the sheet as "CSV UTF-8"`);
  }
  const named = encoding ? fromEncoding(bytes, fileName, encoding) : null;
  try {
    const text = named ?? convert(bytes);
    if (!text.includes("\0")) return text.replace(/\x1a$|\ufeff/g, "").replace(/\r\n?/g, "\n");
  } catch {
    // Refused below.
  }
  throw new Problem(`${fileName} is not text in a known encoding: save it as plain text or CSV, in UTF-8`);
}
