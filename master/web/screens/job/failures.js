// A job's failed packs, grouped by how they ended and by what they printed last.

import { get } from "../../api/client.js";
import { asPrinted, counted } from "../../text/format.js";
import { h } from "../../ui/dom.js";
import { live } from "../../ui/live.js";
import { button, card, muted } from "../../ui/widgets.js";

/** @param {import("./job.js").JobView} view @param {(index: number, round: number) => void} showPack */
export function failuresPart(view, showPack) {
  /** @param {Cause} cause @param {number} place */
  function renderCause({ error, last_line, count, round, indices, workers, stderr }, place) {
    const links = indices.map((index, i) => [
      i > 0 && ", ",
      button(String(index), () => showPack(index, round), "link"),
    ]);
    const words = last_line && [": ", h("code", {}, asPrinted(last_line))];
    return h(
      "details",
      { class: "cause", open: place === 0, "data-key": `${error} ${indices[0]}` },
      h("summary", {}, h("strong", {}, counted(count, "pack")), `: ${error}`, words),
      muted(
        count > 1 ? "Packs " : "Pack ",
        links,
        count > indices.length && " and more",
        workers.length > 0 && `, on ${workers.join(", ")}`,
      ),
      stderr
        ? h("pre", { class: "stream", tabindex: 0 }, asPrinted(stderr))
        : muted("Nothing was printed to stderr."),
    );
  }

  /** @param {{items: Cause[], truncated: boolean} | null} causes */
  function render(causes) {
    if (!causes?.items.length) return null;
    return card(
      "Failures",
      causes.items.map(renderCause),
      causes.truncated && muted("There are rarer causes too"),
    );
  }

  const load = async () => (view.job.packs.failed > 0 ? get(`${view.path}/failures`, {}, view.signal) : null);
  return live(view.signal, load, render, { everyMs: 3000, stamp: () => view.job.packs.failed, first: null });
}
