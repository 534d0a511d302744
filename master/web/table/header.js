// Finds a table's delimiter and its header line, by the rules of common/base/table_header.cpp.

import { Problem } from "../api/client.js";
import { lowerCase } from "../text/words.js";
import { anySpaces, excerpt, isNumber, noDelimiter, readLines, trim } from "./records.js";

const sampleLines = 200;
const usualDelimiters = [",", ";", "\t", "|"];

/** @typedef {import("./records.js").Line} Line */

/**
 * @typedef {object} Reading The first lines, as one delimiter splits them.
 * @property {string} delimiter
 * @property {Line[]} lines
 * @property {number} named The first line with the most of the used columns,
 * @property {number} names and how many it has.
 * @property {number} regular The most lines that have the same number of cells, above one.
 */

/** @param {Line} line */
const hasNumber = (line) => line.cells.some(isNumber);
/** @param {Line} line */
const filledCells = (line) => line.cells.filter(Boolean).length;
/**
 * The delimiter that a first line such as "sep=;" declares.
 * @param {string} text
 */
const declaredDelimiter = (text) => text.match(/^"?sep=([^])/i)?.[1];
/** @param {Reading} a @param {Reading} b */
const byMerit = (a, b) => b.names - a.names || b.regular - a.regular;

/**
 * NumPy and gnuplot write the header as a comment. A lone "#" heads a column of row numbers.
 * @param {Line} line
 * @param {string} delimiter
 */
function namesIn({ cells, hashed }, delimiter) {
  if (!hashed) return cells;
  if (cells[0] !== "#") return [trim(cells[0].slice(1)), ...cells.slice(1)];
  return delimiter === anySpaces ? cells.slice(1) : cells;
}

/**
 * A comment, or a title of one cell, may have the name of a column below it.
 * @param {Line} line
 * @param {Line} below
 */
const isTitle = (line, below) => line.hashed || (filledCells(line) === 1 && filledCells(below) > 1);

/** @param {string} delimiter @param {string} text @param {string[]} usedColumns */
function readWith(delimiter, text, usedColumns) {
  /** @type {Reading} */
  const reading = { delimiter, lines: [], named: 0, names: 0, regular: 0 };
  const { lines } = reading;
  const source = readLines(text, delimiter);
  if (declaredDelimiter(text)) source.next();
  const linesByWidth = new Map();
  for (const line of source) {
    const cells = namesIn(line, delimiter).map(lowerCase);
    const names = usedColumns.filter((name) => cells.includes(lowerCase(name))).length;
    // A line with numbers below one as wide is data, even if a value equals a name.
    const isData =
      hasNumber(line) && lines.some((above) => filledCells(above) >= filledCells(line) && !above.hashed);
    const replacesTitle =
      names === reading.names && !line.hashed && names > 0 && isTitle(lines[reading.named], line);
    if (!isData && (names > reading.names || replacesTitle))
      Object.assign(reading, { names, named: lines.length });
    if (cells.length > 1 && !line.hashed && !line.badQuotes) {
      linesByWidth.set(cells.length, (linesByWidth.get(cells.length) ?? 0) + 1);
      reading.regular = Math.max(reading.regular, linesByWidth.get(cells.length));
    }
    if (lines.push(line) === sampleLines) break;
  }
  return reading;
}

/** @param {string} text @param {string} fileName @param {string[]} usedColumns */
function bestReading(text, fileName, usedColumns) {
  const declared = declaredDelimiter(text);
  if (declared) {
    if (declared < "\x80" && declared !== "#") return readWith(declared, text, usedColumns);
    throw new Problem(
      `${fileName} line 1: sep= must be ASCII, and not #: save the table with commas or tabs`,
    );
  }
  const [best, second] = usualDelimiters
    .map((delimiter) => readWith(delimiter, text, usedColumns))
    .sort(byMerit);
  // Spaces separate cells only where the command's placeholders say so, and nothing else does.
  const bySpaces = readWith(anySpaces, text, usedColumns);
  if (bySpaces.names > 0 && best.names === 0 && best.regular === 0) return bySpaces;
  if (best.names === 0 && best.regular > 1 && byMerit(best, second) === 0) {
    const [one, other] = [best, second].map(({ delimiter }) => `'${delimiter.replace("\t", "\\t")}'`);
    throw new Problem(
      `${fileName} line ${best.lines[0].number}: either ${one} or ${other} could separate the cells of ` +
        `'${excerpt(best.lines[0].text)}': add a first line such as sep=;`,
    );
  }
  return best;
}

/** @param {string} fileName @param {Line} upper @param {Line} lower */
const unclearHeader = (fileName, upper, lower) =>
  new Problem(
    `${fileName}: the header could be line ${upper.number} ('${excerpt(upper.text)}') or line ${lower.number} ` +
      `('${excerpt(lower.text)}'): use a column in the command, as in {name}, or delete what is above the header`,
  );

/**
 * Whether a column holds numbers in all of `rows`, but text in `line`.
 * @param {Line} line
 * @param {Line[]} rows
 */
function namesNumbers(line, rows) {
  if (rows.length === 0 || hasNumber(line)) return false;
  return line.cells.some(
    (name, column) => name && rows.every((row) => row.hashed || isNumber(row.cells[column] ?? "")),
  );
}

/**
 * With no names to go by, the header is the first line that is neither a comment nor a title.
 * @param {Line[]} lines
 * @param {string} fileName
 */
function headerByShape(lines, fileName) {
  const first = lines.findIndex((line) => !line.hashed);
  if (first < 0) return 0;
  if (lines[first].cells.filter(Boolean).every(isNumber)) {
    if (first > 0) return first - 1;
    throw new Problem(
      `${fileName} line ${lines[0].number}: '${excerpt(lines[0].text)}' holds values, not the names of columns: ` +
        "add a header line above it",
    );
  }
  const wide = lines.findIndex((line) => !line.hashed && filledCells(line) > 1);
  const header = wide < 0 || hasNumber(lines[wide]) ? first : wide;
  const below = lines.slice(header + 1);
  if (below.length > 0 && !below[0].hashed && namesNumbers(below[0], below.slice(1))) {
    throw unclearHeader(fileName, lines[header], below[0]);
  }
  if (header === first) return header;
  const isSetApart = lines[first].cells.length > 1 || lines[header - 1].number + 1 < lines[header].number;
  if (!isSetApart && !below.some(hasNumber)) throw unclearHeader(fileName, lines[first], lines[header]);
  return header;
}

/** @param {string} text @param {string} fileName @param {string[]} usedColumns */
export function findHeader(text, fileName, usedColumns) {
  const { delimiter, lines, names, named } = bestReading(text, fileName, usedColumns);
  if (lines.length === 0)
    throw new Problem(`${fileName} is empty: a table needs a header line and a row for each pack`);
  const line = lines[names > 0 ? named : headerByShape(lines, fileName)];
  const cells = namesIn(line, delimiter);
  return { header: { ...line, cells }, delimiter: cells.length > 1 ? delimiter : noDelimiter };
}
