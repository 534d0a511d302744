// A table of the user's own cells, of which only so much is drawn as can be read.

import { count } from "../text/format.js";
import { h } from "./dom.js";
import { muted } from "./widgets.js";

const mostColumns = 60;
const mostLetters = 200;

/** @param {string} text */
const clipped = (text) => (text.length > mostLetters ? `${text.slice(0, mostLetters)}…` : text);

/** @param {Table} table @param {number} mostRows */
export function cellTable({ columns, rows }, mostRows) {
  /** @param {"th" | "td"} tag @param {string[]} cells */
  const line = (tag, cells) =>
    h(
      "tr",
      {},
      cells.slice(0, mostColumns).map((cell) => h(tag, { scope: tag === "th" && "col" }, clipped(cell))),
    );
  const body = rows.slice(0, mostRows).map((row) => line("td", row));
  const grid = h("table", { class: "cells" }, h("thead", {}, line("th", columns)), h("tbody", {}, body));
  return [
    h("div", { class: "scroller", tabindex: 0 }, grid),
    rows.length > mostRows && muted(`These are the first ${mostRows} rows.`),
    columns.length > mostColumns &&
      muted(`These are the first ${mostColumns} of ${count(columns.length)} columns.`),
  ];
}
