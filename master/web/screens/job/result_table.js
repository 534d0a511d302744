// A command's results as one table: what each pack has written, beside its parameters.

import { get, patiently, Problem } from "../../api/client.js";
import { saveBlob } from "../../api/download.js";
import { count, counted, sentence } from "../../text/format.js";
import { csvLine } from "../../text/tables.js";
import { cellTable } from "../../ui/cells.js";
import { attemptButton, openProgress, toast } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { textBox } from "../../ui/field.js";
import { livePages } from "../../ui/live.js";
import { whenSettled } from "../../ui/waiting.js";
import { card, muted, notice } from "../../ui/widgets.js";

const pageLength = 20;
const mostRows = 200;
const mostSavedCells = 10_000_000;

/** @param {Record<string, string>} row @param {string[]} columns */
const cellsOf = (row, columns) => columns.map((name) => (Object.hasOwn(row, name) ? row[name] : ""));

/** @param {string[]} problems */
const lacking = (problems) =>
  `the table lacks the results of ${counted(problems.length, "pack")}, such as ${problems[0]}`;

/**
 * Saves what `traygrid fetch --merge` would write. A later pack may bring new columns, so all is read first.
 * @param {import("./job.js").JobView} view
 * @param {string} file
 */
async function saveTable({ job, path }, file) {
  const { signal, status, close } = openProgress("Making the table");
  /** @type {ResultTable[]} */
  const pages = [];
  const results = new Set();
  try {
    for (let rows = 0; pages.at(-1)?.next !== null; ) {
      /** @type {ResultTable} */
      const page = await patiently(() => get(`${path}/table`, { file, after: pages.at(-1)?.next }, signal));
      pages.push(page);
      page.results.forEach((name) => results.add(name));
      status.textContent = `${count((rows += page.items.length))} rows so far`;
      if (rows * (page.parameters.length + results.size + page.status.length) > mostSavedCells)
        throw new Problem(`the table is too large for a browser: use traygrid fetch ${job.id} --merge FILE`);
    }
  } catch (error) {
    if (signal.aborted) return;
    throw error;
  } finally {
    close();
  }
  const columns = [...pages[0].parameters, ...results, ...pages[0].status];
  const pieces = pages.map(({ items }) => items.map((row) => csvLine(cellsOf(row, columns))).join(""));
  saveBlob(new Blob([csvLine(columns), ...pieces], { type: "text/csv" }), `job-${job.id}.csv`);
  const problems = pages.flatMap((page) => page.problems);
  if (problems.length > 0) toast(new Problem(lacking(problems)));
}

/** @param {import("./job.js").JobView} view */
export function resultTablePart(view) {
  const wanted = () => file.value.trim();

  /** @param {string | null} after @returns {Promise<ResultTable>} */
  async function loadPage(after) {
    element.hidden = view.job.app !== "command" || view.job.packs.done === 0;
    if (element.hidden)
      return { items: [], next: null, parameters: [], results: [], status: [], problems: [] };
    return get(`${view.path}/table`, { file: wanted(), after, limit: pageLength }, view.signal);
  }

  /** @param {ResultTable["items"]} items @param {ResultTable} page */
  function render(items, { parameters, results, status: [state], problems }) {
    const columns = [...parameters, ...results, state];
    const advice =
      "These packs have no results for a table. Have each print or bring back a small JSON or CSV, or name the file to read.";
    return [
      problems.length > 0 && notice("warning", sentence(lacking(problems))),
      results.length > 0
        ? cellTable({ columns, rows: items.map((row) => cellsOf(row, columns)) }, mostRows)
        : muted(advice),
    ];
  }

  const file = Object.assign(textBox("Any small JSON or CSV"), {
    oninput: whenSettled(() => list.restart()),
  });
  file.setAttribute("aria-label", "File to read");
  const element = h("div", { hidden: true });
  const list = livePages(view.signal, loadPage, render, { everyMs: 3000, stamp: view.stamp });
  const saving = attemptButton("Download as CSV", () => saveTable(view, wanted()));
  element.append(card("Table of results", list.element, file, saving));
  return { element, refresh: list.refresh };
}
