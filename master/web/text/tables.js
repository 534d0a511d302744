// Tables in the text of a file, for a preview, and as CSV for a download.

const separators = ["\t", ";", ",", "|"];
const linesCompared = 20;
const mostCells = 1_000_000;

/** @param {string} text @param {string} separator */
function splitCells(text, separator) {
  const cell = new RegExp(`(?: *"((?:[^"]|"")*)" *|([^${separator}\r\n]*))([${separator}]|\r\n?|\n|$)`, "gy");
  /** @type {string[][]} */
  const rows = [[]];
  for (const [, inQuotes, plain, end] of text.matchAll(cell)) {
    rows[rows.length - 1].push(inQuotes?.replaceAll('""', '"') ?? plain);
    if (end === "") break;
    if (end !== separator) rows.push([]);
  }
  return rows.filter((row) => row.some((each) => each.trim() !== ""));
}

/**
 * How many of the first rows share their width, of two cells or more.
 * @param {string[][]} rows
 */
function evenness(rows) {
  const widths = rows.slice(0, linesCompared).map((row) => row.length);
  return Math.max(0, ...widths.map((width) => (width > 1 ? widths.filter((w) => w === width).length : 0)));
}

/**
 * The separator is the one that gives the most even rows. Lines above the header, such as a title, are left out.
 * @param {string} text
 * @returns {Table | null}
 */
export function tableInCsv(text) {
  const [rows] = separators.map((each) => splitCells(text, each)).sort((a, b) => evenness(b) - evenness(a));
  const isWide = rows.slice(0, linesCompared).map((row) => row.slice(1).some(Boolean));
  const isMostlyNarrow = 2 * isWide.filter(Boolean).length <= isWide.length;
  const [columns, ...body] = rows.slice(isMostlyNarrow ? 0 : isWide.indexOf(true));
  return columns ? { columns, rows: body } : null;
}

/** @param {unknown} value @returns {value is object} */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/**
 * The members of inner objects get names such as "fit.slope".
 * @param {object} object
 * @returns {[string, string][]}
 */
const namedCells = (object, prefix = "") =>
  Object.entries(object).flatMap(([name, value]) => {
    if (isObject(value)) return namedCells(value, `${prefix}${name}.`);
    return [[prefix + name, Array.isArray(value) ? JSON.stringify(value) : String(value ?? "")]];
  });

/**
 * Null unless each document is an object or a list of objects, whose numbers a browser can hold exactly.
 * @param {string[]} documents
 * @returns {Table | null}
 */
export function tableInJson(documents) {
  if (documents.some((text) => /[:,[]\s*-?\d{16}/.test(text))) return null;
  try {
    const objects = documents.flatMap((text) => JSON.parse(text));
    if (objects.length === 0 || !objects.every(isObject)) return null;
    const rows = objects.map((object) => namedCells(object));
    if (rows.length === 1) return { columns: ["Name", "Value"], rows: rows[0] };
    const columns = [...new Set(rows.flat().map(([name]) => name))];
    if (columns.length * rows.length > mostCells) return null;
    const cellsOf = (/** @type {Map<string, string>} */ row) => columns.map((name) => row.get(name) ?? "");
    return { columns, rows: rows.map((row) => cellsOf(new Map(row))) };
  } catch {
    return null;
  }
}

/**
 * As in packs.csv, an apostrophe tells a spreadsheet that a text is no formula.
 * @param {string} text
 */
function csvCell(text) {
  const isFormula = /^[=@\t\r]/.test(text) || (/^[+-]/.test(text) && !/^.([eE]\+|[\w.,=-])*$/.test(text));
  const inert = isFormula ? `'${text}` : text;
  return /[,;"\r\n\t]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** @param {string[]} cells */
export const csvLine = (cells) => `${cells.map(csvCell).join(",")}\n`;
