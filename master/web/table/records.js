// Splits CSV and its relatives into cells, as common/base/records.cpp does.

export const noDelimiter = "\n"; // The whole line is one cell.
export const anySpaces = " "; // A run of spaces is one delimiter.
const mostCells = 20_000; // Past this, the rest of a line is one cell.

/**
 * @typedef {object} Line One line, or several where a quoted cell holds line ends.
 * @property {number} number Where it starts, from 1.
 * @property {string} text As written.
 * @property {string[]} cells Without their quotes, and without spaces outside quotes.
 * @property {boolean} badQuotes A quote opens a cell, but none closes it.
 * @property {boolean} hashed It starts with "#".
 */

/**
 * Without spaces and tabs at its ends.
 * @param {string} text
 */
export function trim(text) {
  let [start, end] = [0, text.length];
  while (start < end && " \t".includes(text[start])) start++;
  while (start < end && " \t".includes(text[end - 1])) end--;
  return text.slice(start, end);
}

/**
 * The start of `text`, for a message.
 * @param {string} text
 */
export function excerpt(text) {
  const start = text.slice(0, 60).split("\n")[0];
  return start === text ? text : `${start}...`;
}

/**
 * Whether a cell is a number, with a decimal point or comma.
 * @param {string} cell
 */
export const isNumber = (cell) =>
  /^[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?$/i.test(cell) && Number.isFinite(Number(cell.replace(",", ".")));

/**
 * The lines that have anything in a cell.
 * @param {string} text
 * @param {string} delimiter
 * @returns {Generator<Line>}
 */
export function* readLines(text, delimiter) {
  let at = 0;

  /** @param {number} place */
  function afterPadding(place) {
    while (text[place] === " " || (text[place] === "\t" && delimiter !== "\t")) place++;
    return place;
  }

  /** @param {number} place */
  const endsCell = (place, by = delimiter) =>
    place >= text.length || text[place] === by || text[place] === "\n";

  /** Reads nothing unless the closing quote ends the cell. */
  function quotedCell() {
    let close = text.indexOf('"', at + 1);
    while (close >= 0 && text[close + 1] === '"') close = text.indexOf('"', close + 2);
    const end = delimiter === anySpaces ? close + 1 : afterPadding(close + 1);
    if (close < 0 || !endsCell(end)) return null;
    const cell = text.slice(at + 1, close).replaceAll('""', '"');
    at = end;
    return cell;
  }

  /** @param {string} until */
  function plainCell(until) {
    const start = at;
    while (!endsCell(at, until)) at++;
    return trim(text.slice(start, at));
  }

  for (let number = 1; at < text.length; at++) {
    const start = (at = afterPadding(at));
    const cells = [];
    let badQuotes = false;
    for (; ; at = afterPadding(at + 1)) {
      const quoted = text[at] === '"' ? quotedCell() : undefined;
      badQuotes ||= quoted === null;
      cells.push(quoted ?? plainCell(cells.length < mostCells ? delimiter : noDelimiter));
      if (endsCell(at, noDelimiter)) break;
    }
    const written = text.slice(start, at);
    if (cells.some(Boolean))
      yield { number, text: written, cells, badQuotes, hashed: written.startsWith("#") };
    number += written.split("\n").length;
  }
}
