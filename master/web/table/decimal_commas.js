// Finds the columns of a table whose numbers have decimal commas, as common/base/decimal_commas.cpp does.

import { Problem } from "../api/client.js";
import { excerpt, isNumber, trim } from "./records.js";

const withComma = /^([-+]?)(\d*|[1-9]\d{0,2}([. '\u00a0\u202f])\d{3}(?:\3\d{3})*),(\d+(?:e[-+]?\d+)?)$/i;
const thousands = /^[-+]?[1-9]\d{0,2}(\.\d{3})+$/;
const list = /^[^ ,]*(,[^ ,]*,|[a-z],)[^ ]*$/i;

/**
 * Null unless the cell is a number with a decimal comma.
 * @param {string} cell
 */
function withPoint(cell) {
  const found = cell.includes(",") && withComma.exec(trim(cell));
  const number = found && `${found[1]}${found[2].replace(/\D/g, "")}.${found[4]}`;
  return number && isNumber(number) ? number : null;
}

/**
 * Converts the cells if that is the choice, and throws unless the choice settles how each is to be read.
 * @param {Table} table
 * @param {number[]} lines The one that each row starts on.
 * @param {string} choice "convert", "keep" or empty.
 * @param {string} fileName
 */
export function settleDecimalCommas({ columns, rows }, lines, choice, fileName) {
  if (choice === "keep") return;
  for (const [place, name] of columns.entries()) {
    const first = rows.findIndex((row) => withPoint(row[place]));
    if (first < 0 || rows.some((row) => list.test(row[place]))) continue;
    if (choice !== "convert") {
      const cell = rows[first][place];
      throw new Problem(
        `${fileName} line ${lines[first]}: '${excerpt(cell)}' in column '${excerpt(name)}' may have a decimal comma, ` +
          `which most programs misread: say under "Decimal commas" whether to pass it as ${excerpt(withPoint(cell) ?? "")}, or as it is`,
      );
    }
    const unclear = rows.findIndex((row) => thousands.test(row[place]));
    if (unclear >= 0) {
      throw new Problem(
        `${fileName} line ${lines[unclear]}: among the decimal commas of column '${excerpt(name)}', the point in ` +
          `'${excerpt(rows[unclear][place])}' could mark thousands or decimals: write it with a comma, or without the point`,
      );
    }
    for (const row of rows) row[place] = withPoint(row[place]) ?? row[place];
  }
}
