// Reads a table of parameters as docs/tables.md describes. It must give what common/base/table.cpp gives, and
// tests/e2e/test_page_tables.py holds the two together.

import { Problem } from "../api/client.js";
import { settleDecimalCommas } from "./decimal_commas.js";
import { decodeText } from "./decode.js";
import { findHeader } from "./header.js";
import { excerpt, readLines } from "./records.js";

const mostMegabytes = 256;
const mostRows = 10_000_000;
const mostCells = 50_000_000;
const mostColumns = 1000;

/** @typedef {import("./records.js").Line} Line */

/** @param {string} fileName @param {number} limit @param {string} unit */
const pastLimit = (fileName, limit, unit) =>
  new Problem(`${fileName} is past a table's limit of ${limit} ${unit}: split it into several jobs`);

/** Collects the lines below the header. */
class TableBuilder {
  /** @type {string[][]} */ rows = [];
  /** @type {number[]} */ rowLines = [];
  /** @type {Line[]} */ hashedRows = [];

  /** @param {Line} header @param {string} fileName */
  constructor(header, fileName) {
    this.header = header;
    this.fileName = fileName;
    this.checkQuotes(header);
    this.columns = header.cells.filter(Boolean);
    const twice = this.columns.find((name, place, names) => names.indexOf(name) < place);
    if (twice) throw this.problem(header, `two columns are named '${excerpt(twice)}': rename one`);
    if (this.columns.length > mostColumns) throw pastLimit(fileName, mostColumns, "columns");
    /** Up to the last column that has a name. */
    this.neededCells = header.cells.map(Boolean).lastIndexOf(true) + 1;
  }

  /** @param {Line} line */
  add(line) {
    if (this.isComment(line) || this.repeatsHeader(line)) return;
    this.checkQuotes(line);
    this.checkCells(line);
    if (this.rows.length === mostRows) throw pastLimit(this.fileName, mostRows, "rows");
    if (this.rows.length * this.columns.length >= mostCells)
      throw pastLimit(this.fileName, mostCells, "cells");
    if (line.hashed) this.hashedRows.push(line);
    const row = line.cells.filter((_, place) => this.header.cells[place]);
    if (!row.some(Boolean)) return;
    this.rows.push(row);
    this.rowLines.push(line.number);
  }

  /** @param {string} decimalComma */
  finish(decimalComma) {
    const { fileName, header, columns, rows, hashedRows } = this;
    if (rows.length === 0) {
      throw new Problem(
        `${fileName} has no rows below its header on line ${header.number}: add one for each pack`,
      );
    }
    // Where every row starts with "#", as colours do, none can be meant as a comment.
    if (hashedRows.length > 0 && hashedRows.length < rows.length) {
      const advice = "put its first cell in quotes, or a space after the #";
      throw this.problem(
        hashedRows[0],
        `'${excerpt(hashedRows[0].text)}' could be a row or a comment: ${advice}`,
      );
    }
    settleDecimalCommas({ columns, rows }, this.rowLines, decimalComma, fileName);
    return { columns, rows };
  }

  /** @param {Line} line @param {string} detail */
  problem(line, detail) {
    return new Problem(`${this.fileName} line ${line.number}: ${detail}`);
  }

  /** @param {Line} line */
  isComment({ hashed, text, cells }) {
    return hashed && (/^#($|[ #])/.test(text) || cells.length < this.neededCells);
  }

  /**
   * As happens when files are joined end to end.
   * @param {Line} line
   */
  repeatsHeader({ cells }) {
    const names = this.header.cells;
    return (
      this.neededCells > 1 &&
      cells.length === names.length &&
      cells.every((cell, place) => cell === names[place])
    );
  }

  /** @param {Line} line */
  checkQuotes(line) {
    if (!line.badQuotes) return;
    const advice = "put the whole cell in quotes, and double those inside it";
    throw this.problem(
      line,
      `a quote opens a cell in '${excerpt(line.text)}', but none closes it: ${advice}`,
    );
  }

  /** @param {Line} line */
  checkCells(line) {
    const { header, neededCells } = this;
    if (line.cells.length < neededCells) {
      throw this.problem(
        line,
        `'${excerpt(line.text)}' has ${line.cells.length} of the ${neededCells} cells that the header on line ` +
          `${header.number} has: add the others, even if empty, or start the line with '# ' to skip it`,
      );
    }
    // Not the first: pandas and R put row numbers in a first column that has no name.
    const stray = line.cells.findIndex((cell, place) => place > 0 && cell && !header.cells[place]);
    if (stray < 0) return;
    throw this.problem(
      line,
      `'${excerpt(line.cells[stray])}' stands in column ${stray + 1}, which the header on line ${header.number} ` +
        "does not name: name that column, or put quotes around cells that hold the delimiter",
    );
  }
}

/** @param {File} file */
export async function readTableBytes(file) {
  if (file.size > mostMegabytes << 20) throw pastLimit(file.name, mostMegabytes, "MiB");
  return new Uint8Array(await file.arrayBuffer());
}

/**
 * @param {Uint8Array} bytes
 * @param {string} fileName For messages.
 * @param {string[]} usedColumns The names in the job's braces. They settle which line is the header.
 * @param {{encoding?: string, decimalComma?: string}} options As --encoding and --decimal-comma.
 * @returns {Table}
 */
export function parseTable(bytes, fileName, usedColumns, { encoding = "", decimalComma = "" } = {}) {
  const text = decodeText(bytes, fileName, encoding);
  const { header, delimiter } = findHeader(text, fileName, usedColumns);
  const builder = new TableBuilder(header, fileName);
  for (const line of readLines(text, delimiter)) {
    if (line.number > header.number) builder.add(line);
  }
  return builder.finish(decimalComma);
}
