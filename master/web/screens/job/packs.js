// The list of a job's packs.

import { get } from "../../api/client.js";
import { duration, size } from "../../text/format.js";
import { parseInteger } from "../../text/quantities.js";
import { attempt } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { livePages } from "../../ui/live.js";
import { badge, button, card, emptyState, muted, stateFilter, table } from "../../ui/widgets.js";

const pageLength = 20;
const mostColumns = 4;
const states = ["running", "waiting", "done", "failed", "cancelled"];

/** @param {import("./job.js").JobView} view @param {(index: number, round?: number) => void} showPack */
export function packsPart(view, showPack) {
  const isCommand = !view.job.has_outputs;
  const columns = view.job.columns.slice(0, mostColumns);

  /** @param {Pack[]} packs */
  function render(packs) {
    if (packs.length === 0)
      return emptyState(state.value ? `No pack is ${state.value}` : "The job has no packs");
    return table(packs, (pack) => `${pack.round} ${pack.index}`, [
      {
        title: "Pack",
        cell: ({ index, round }) => button(`Pack ${index}`, () => showPack(index, round), "link name"),
        look: "lead slim",
      },
      !isCommand && { title: "Round", cell: (pack) => pack.round, look: "number" },
      ...columns.map((title, place) => ({ title, cell: (/** @type {Pack} */ pack) => pack.values?.[place] })),
      { title: "State", cell: (pack) => [badge(pack.state), pack.error && muted(pack.error)] },
      {
        title: "Worker",
        cell: (pack) => [pack.worker, pack.backend && h("span", { class: "muted" }, ` · ${pack.backend}`)],
      },
      { title: "Attempts", cell: (pack) => pack.attempts || null, look: "number" },
      { title: "Time", cell: (pack) => pack.runtime !== null && duration(pack.runtime), look: "number" },
      packs.some((pack) => pack.cpu_time !== null) && {
        title: "Processor time",
        cell: (pack) => pack.cpu_time !== null && duration(pack.cpu_time),
        look: "number",
      },
      packs.some((pack) => pack.peak_memory_bytes !== null) && {
        title: "Peak memory",
        cell: (pack) => pack.peak_memory_bytes !== null && size(pack.peak_memory_bytes),
        look: "number",
      },
    ]);
  }

  /** @param {string | null} after @returns {Promise<Page<Pack>>} */
  async function loadPage(after) {
    if (/** @type {Counts} */ (view.job.packs)[state.value] === 0) return { items: [], next: null };
    return get(
      `${view.path}/packs`,
      { state: state.value, after, limit: pageLength, details: columns.length > 0 },
      view.signal,
    );
  }

  /** @param {Event} event */
  function jump(event) {
    event.preventDefault();
    attempt(async () => showPack(parseInteger(index.value.trim())));
  }

  const state = stateFilter(states, () => list.restart());
  const index = h("input", {
    type: "text",
    inputmode: "numeric",
    size: 10,
    required: true,
    placeholder: "Go to pack",
    "aria-label": "Go to pack",
  });
  const list = livePages(view.signal, loadPage, render, { everyMs: 3000, stamp: view.stamp });
  return {
    element: card("Packs", list.element, isCommand && h("form", { onsubmit: jump }, index), state),
    refresh: list.refresh,
  };
}
