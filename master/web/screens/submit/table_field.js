// Choosing a table of parameters, and seeing how it is read.

import { Problem } from "../../api/client.js";
import { parseTable, readTableBytes } from "../../table/table.js";
import { counted } from "../../text/format.js";
import { h, patch } from "../../ui/dom.js";
import { Field, textBox } from "../../ui/field.js";
import { messageOf, muted, select } from "../../ui/widgets.js";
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
  return [
    h(
      "div",
      { class: "scroller", tabindex: 0 },
      h("table", { class: "cells" }, h("thead", {}, head), h("tbody", {}, body)),
    ),
    muted(
      `${counted(rows.length, "row")}, so ${counted(rows.length, "pack")}${rows.length > previewRows ? `; these are the first ${previewRows}` : ""}.`,
    ),
  ];
}

/** @param {() => string[]} usedColumns The names in the job's braces. @param {() => void} onChoice */
export function tableField(usedColumns, onChoice) {
  /** @type {{name: string, bytes: Uint8Array} | null} */
  let source = null;
  /** @type {Table | null} */
  let table = null;
  let complaintText = "";
  /** @type {string | null} The used columns and the options that `table` was read with. */
  let readWith = null;
  const choices = { "": "Ask if there are any", convert: "Convert 0,5 to 0.5", keep: "Keep them as they are" };
  const decimalComma = new Field("decimal_comma", "Decimal commas", select("Decimal commas", choices, onChoice));
  const encoding = new Field("encoding", "Encoding", textBox("UTF-8"), "such as windows-1250 or shift_jis");

  /** @param {LocalFile[]} files */
  async function choose([{ name, file }]) {
    [source, table, readWith, complaintText] = [null, null, null, ""];
    try {
      source = { name, bytes: await readTableBytes(file) };
    } catch (error) {
      complaintText = messageOf(error);
    }
    fileName.textContent = name;
    onChoice();
  }

  /** Reads the table again if the command's names or the options have changed, and shows it. */
  function preview() {
    const used = usedColumns();
    const options = { encoding: encoding.text, decimalComma: decimalComma.text };
    if (source && readWith !== JSON.stringify([used, options])) {
      [table, readWith, complaintText] = [null, JSON.stringify([used, options]), ""];
      try {
        table = parseTable(source.bytes, source.name, used, options);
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
  const reading = h("div", { class: "fields" }, decimalComma.element, encoding.element);
  return {
    element: h("div", { class: "field", "data-member": "table" }, zone, complaint, reading, cells),
    preview,
    read,
  };
}
