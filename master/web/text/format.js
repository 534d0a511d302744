// Numbers, sizes and times as people read them.

const wholeNumbers = new Intl.NumberFormat("en");
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {number} number */
export const count = (number) => wholeNumbers.format(number);

/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/**
 * A measured value.
 * @param {number} number
 */
export function figure(number) {
  if (Number.isInteger(number)) return count(number);
  return Math.abs(number) < 1e-3 ? number.toExponential(1) : String(Number(number.toPrecision(5)));
}

/** @param {number} bytes */
export function size(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  const amount = bytes / 1024 ** power;
  return `${amount.toFixed(power > 0 && amount < 100 ? 1 : 0)} ${units[power]}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  const whole = Math.round(seconds);
  const minutes = Math.floor(whole / 60);
  const hours = Math.floor(minutes / 60);
  if (seconds > 0 && seconds < 0.1) return `${Math.ceil(1000 * seconds)} ms`;
  if (seconds < 10) return `${Number(seconds.toFixed(1))} s`;
  if (whole < 60) return `${whole} s`;
  if (minutes < 60) return `${minutes} min ${whole % 60} s`;
  if (hours < 48) return `${hours} h ${minutes % 60} min`;
  return `${count(Math.floor(hours / 24))} days`;
}

/** @param {string} time ISO 8601 */
export const date = (time) => dates.format(new Date(time));

/** @param {number} ms Since 1970. */
export const clock = (ms, withSeconds = false) =>
  new Date(ms).toLocaleTimeString(undefined, {
    hourCycle: "h23",
    timeStyle: withSeconds ? "medium" : "short",
  });

/**
 * "max-shift" as "Max shift".
 * @param {string} name
 */
export const titled = (name) =>
  name
    .replace(/_(angstroms|degrees)$/, (_, unit) => ` in ${unit === "angstroms" ? "Å" : unit}`)
    .replace(/[-_]/g, " ")
    .replace(/^./, (first) => first.toUpperCase());

/**
 * The master's words with a capital and a full stop. A first word that could be somebody's name for something,
 * such as "scan.h5", is left as it is.
 * @param {string} text
 */
export const sentence = (text) =>
  text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()).replace(/[^.?…\s]$/, "$&.");

/**
 * What a terminal would leave of a program's output: no colour codes, and of a redrawn line its last state.
 * @param {string} text
 */
export const asPrinted = (text) =>
  text
    .replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "")
    .split("\n")
    .map((line) => line.split("\r").filter(Boolean).at(-1) ?? "")
    .join("\n");
