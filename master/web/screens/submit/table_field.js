// Choosing a table of parameters, and seeing how the master reads it.

import { call, Problem } from "../../api/client.js";
import { counted } from "../../text/format.js";
import { cellTable } from "../../ui/cells.js";
import { h, patch } from "../../ui/dom.js";
import { Field, fieldGrid, textBox } from "../../ui/field.js";
import { complaintLine, messageOf, muted, select, toolbar } from "../../ui/widgets.js";
import { chooser, dropZone } from "./files.js";

const previewRows = 5;

/** @param {Table} table */
const tablePreview = (table) => [
  muted(`${counted(table.rows.length, "row")}, so ${counted(table.rows.length, "pack")}:`),
  cellTable(table, previewRows),
];

/**
 * @param {() => string[]} usedColumns The names in the job's braces.
 * @param {() => void} onChoice
 * @param {Table | null} kept An earlier job's, which stands until the user chooses another.
 */
export function tableField(usedColumns, onChoice, kept) {
  /** @type {LocalFile | null} */
  let source = null;
  /** @type {Table | null} */
  let table = null;
  /** @type {{query: string, answer: Promise<Table>} | null} It stands for as long as the file and the query do. */
  let reading = null;
  const choices = {
    "": "Ask if there are any",
    convert: "Convert 0,5 to 0.5",
    keep: "Keep them as they are",
  };
  const decimalComma = new Field(
    "decimal_comma",
    "Decimal commas",
    select("Decimal commas", choices, onChoice),
  );
  const encoding = new Field("encoding", "Encoding", textBox("UTF-8"), "such as windows-1250 or shift_jis");

  /** @param {LocalFile[]} files */
  function choose([chosen]) {
    [source, table, reading] = [chosen, null, null];
    fileName.textContent = chosen.name;
    onChoice();
  }

  /** @param {Table | null} found @param {string} problem */
  function show(found, problem) {
    table = found;
    complaint.textContent = problem;
    patch(cells, table && tablePreview(table));
    onChoice();
  }

  /** Has the table read again if the command's names or the options have changed. Gives what is known so far. */
  function preview() {
    if (!source) return kept;
    const how = { encoding: encoding.text, decimal_comma: decimalComma.text || "refuse" };
    const query = String(
      new URLSearchParams({ name: source.name, columns: usedColumns().join("\n"), ...how }),
    );
    if (reading?.query !== query) {
      const asked = (reading = { query, answer: call("POST", `/tables?${query}`, { body: source.file }) });
      asked.answer.then(
        (found) => reading === asked && show(found, ""),
        (error) => reading === asked && show(null, messageOf(error)),
      );
    }
    return table;
  }

  // What has failed is asked again, since the master may have been away.
  async function read() {
    if (!source && kept) return kept;
    if (!table) reading = null;
    preview();
    if (!reading) throw new Problem("choose a CSV or TSV file", "table");
    return reading.answer.catch((error) => Promise.reject(new Problem(messageOf(error), "table")));
  }

  const fileName = h(
    "span",
    { class: "muted" },
    kept ? "to replace the rows below" : "or drop a CSV or TSV file here; its header names the columns",
  );
  const zone = dropZone(choose, toolbar(chooser("Choose a table", "file", choose), fileName));
  const complaint = complaintLine();
  const cells = h("div", { class: "live" }, kept && tablePreview(kept));
  const settings = fieldGrid([decimalComma, encoding]);
  return {
    element: h("div", { class: "field", "data-member": "table" }, zone, complaint, settings, cells),
    preview,
    read,
  };
}
