// Choosing a table of parameters, and seeing how it is read.

import { Problem } from "../../api/client.js";
import { decimalCommaWarning, parseTable, readTableText } from "../../table/table.js";
import { counted } from "../../text/format.js";
import { h, patch } from "../../ui/dom.js";
import { messageOf, muted, notice } from "../../ui/widgets.js";
import { acceptDrops, chooser } from "./files.js";

const previewRows = 5;

/** @param {Table} table */
function tablePreview(table) {
  const { columns, rows } = table;
  const head = h(
    "tr",
    {},
    h("td"),
    columns.map((name) => h("th", { scope: "col" }, name)),
  );
  const body = rows.slice(0, previewRows).map((row, place) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, place + 1),
      row.map((cell) => h("td", {}, cell)),
    ),
  );
  const warning = decimalCommaWarning(table);
  return [
    h(
      "div",
      { class: "scroller", tabindex: 0 },
      h("table", { class: "cells" }, h("thead", {}, head), h("tbody", {}, body)),
    ),
    muted(
      `${counted(rows.length, "row")}, so ${counted(rows.length, "pack")}${rows.length > previewRows ? `; these are the first ${previewRows}` : ""}.`,
    ),
    warning && notice("warning", warning),
  ];
}

/** @param {() => string[]} usedColumns The names in the job's braces. @param {() => void} onChoice */
export function tableField(usedColumns, onChoice) {
  /** @type {{name: string, text: string} | null} */
  let source = null;
  /** @type {Table | null} */
  let table = null;
  let complaintText = "";
  /** @type {string | null} The used columns that `table` was read with. */
  let readWith = null;

  /** @param {LocalFile[]} files */
  async function choose([{ name, file }]) {
    [source, table, readWith, complaintText] = [null, null, null, ""];
    try {
      source = { name, text: await readTableText(file) };
    } catch (error) {
      complaintText = messageOf(error);
    }
    fileName.textContent = name;
    onChoice();
  }

  /** Reads the table again if the command's names have changed, and shows it. */
  function preview() {
    const used = usedColumns();
    if (source && readWith !== JSON.stringify(used)) {
      [table, readWith, complaintText] = [null, JSON.stringify(used), ""];
      try {
        table = parseTable(source.text, source.name, used);
      } catch (error) {
        complaintText = messageOf(error);
      }
    }
    complaint.textContent = complaintText;
    patch(cells, table && tablePreview(table));
    return table;
  }

  function read() {
    const found = preview();
    if (!found) throw new Problem(complaintText || "choose a CSV or TSV file", "table");
    return found;
  }

  const fileName = h(
    "span",
    { class: "muted" },
    "or drop a CSV or TSV file here; its header names the columns",
  );
  const zone = h(
    "div",
    { class: "drop-zone" },
    h("div", { class: "tools" }, chooser("Choose a table", "file", choose), fileName),
  );
  const complaint = h("p", { class: "complaint", role: "alert" });
  const cells = h("div", { class: "live" });
  acceptDrops(zone, choose);
  return {
    element: h("div", { class: "field", "data-member": "table" }, zone, complaint, cells),
    preview,
    read,
  };
}
