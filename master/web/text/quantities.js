// Numbers, sizes, times and arrays as the command line takes them. Each throws a Problem that shows a good
// example.

import { Problem } from "../api/client.js";

const amount = String.raw`(\d+\.?\d*|\.\d+)`;

/** @param {string} text */
export function parseNumber(text) {
  if (/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) && Number.isFinite(Number(text)))
    return Number(text);
  throw new Problem(`'${text}' is not a number: write it like 12 or 0.5, with a decimal point`);
}

/** @param {string} text */
export function parseInteger(text) {
  if (/^[-+]?\d+$/.test(text) && Number.isSafeInteger(Number(text))) return Number(text);
  throw new Problem(`'${text}' is not a whole number`);
}

/**
 * In bytes.
 * @param {string} text
 */
export function parseSize(text) {
  const match = text.toLowerCase().match(`^${amount} *([kmgt]?)(i?b)?$`);
  const bytes = match && Math.floor(Number(match[1]) * 1024 ** ["", "k", "m", "g", "t"].indexOf(match[2]));
  if (bytes === null || !Number.isSafeInteger(bytes))
    throw new Problem(`'${text}' is not a size: write it like 512M or 4G`);
  return bytes;
}

/**
 * In seconds.
 * @param {string} text
 */
export function parseDuration(text) {
  /** @type {Record<string, number>} */
  const units = { ms: 1e-3, sec: 1, min: 60, s: 1, m: 60, h: 3600, d: 86400 };
  const term = new RegExp(`${amount} *(${Object.keys(units).join("|")}) *`, "gy");
  const lower = text.toLowerCase();
  if (lower.match(`^${amount}$`)) return Number(text);
  if (/^\d+:\d+:\d+$/.test(text)) return text.split(":").reduce((sum, part) => 60 * sum + Number(part), 0);
  if (lower.replace(term, "") !== "")
    throw new Problem(`'${text}' is not a time: write it like 30s, 10m, 1h30m or 1:30:00`);
  return [...lower.matchAll(term)].reduce((sum, [, number, unit]) => sum + Number(number) * units[unit], 0);
}

/**
 * What `parseSize` reads as exactly so many bytes.
 * @param {number} bytes
 */
export function spellSize(bytes) {
  const power = [4, 3, 2, 1].find((each) => bytes % 1024 ** each === 0) ?? 0;
  return `${bytes / 1024 ** power}${["", "K", "M", "G", "T"][power]}`;
}

/**
 * What `parseDuration` reads as exactly so many seconds.
 * @param {number} seconds
 */
export function spellDuration(seconds) {
  if (seconds % 3600 === 0) return `${seconds / 3600}h`;
  return seconds % 60 === 0 ? `${seconds / 60}m` : `${seconds}s`;
}

/**
 * The indices of an array such as "1,5,10-90:10".
 * @param {string} text
 */
export function* parseArray(text) {
  for (const range of text.split(",")) {
    const [, first, last, step = "1"] = range.trim().match(/^(\d+)(?:-(\d+)(?::0*([1-9]\d*))?)?$/) ?? [];
    if (!first)
      throw new Problem(`'${text}' is not an array: write it like 1-100, 0-90:10 or 1,5,10-20`, "array");
    for (let index = Number(first); index <= Number(last ?? first); index += Number(step)) yield index;
  }
}
