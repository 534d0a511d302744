// The classes that a job has sorted its particles into. The user clicks those to keep, which makes a job of `select`.

import { counted } from "../../text/format.js";
import { attempt } from "../../ui/dialog.js";
import { h, patch } from "../../ui/dom.js";
import { button, card } from "../../ui/widgets.js";
import { sendJob } from "../submit/send.js";

/** @typedef {{number: number, particles: number, isJunk: boolean}} ParticleClass */

/**
 * Those that have particles.
 * @param {string} csv With the columns class, particles, score and looks_like_junk.
 * @returns {ParticleClass[]}
 */
export const classesOf = (csv) =>
  csv
    .split("\n")
    .map((line) => line.split(","))
    .map(([number, particles, , junk]) => ({ number: +number, particles: +particles, isJunk: junk === "yes" }))
    .filter(({ particles }) => particles > 0);

/**
 * @param {import("./job.js").JobView} view
 * @param {string} folder Of the job's outputs that has the classes. It is empty, or ends in a slash.
 * @param {(ParticleClass & {url: string})[]} classes
 * @param {Set<number>} flipped The classes that the user has clicked. It outlasts the card.
 */
export function classesCard(view, folder, classes, flipped) {
  const isKept = (/** @type {ParticleClass} */ each) => each.isJunk === flipped.has(each.number);

  async function select() {
    const keep = classes.filter(isKept).map(({ number }) => number);
    const params = { particles: `job:${view.job.id}/${folder}classified.star`, keep: keep.join(",") };
    const draft = { app: "select", name: `select from job ${view.job.id}`, inputs: [], params };
    location.hash = `#/jobs/${(await sendJob(draft, view.signal, () => {})).id}`;
  }

  /** @param {(typeof classes)[number]} each */
  function tile(each) {
    /** @param {Event} event */
    function onclick(event) {
      if (!flipped.delete(each.number)) flipped.add(each.number);
      const shown = /** @type {Element} */ (event.currentTarget).closest("section");
      if (shown) patch(shown, [...classesCard(view, folder, classes, flipped).childNodes]);
    }
    return h(
      "button",
      { type: "button", "aria-pressed": String(isKept(each)), "aria-label": `Class ${each.number}`, onclick },
      h("img", { src: each.url, alt: "" }),
      `${each.number}: ${counted(each.particles, "image")}`,
    );
  }

  const kept = classes.filter(isKept).reduce((sum, { particles }) => sum + particles, 0);
  return card(
    "Classes",
    [
      h("p", { class: "muted" }, "Click a class to keep or drop it. Those that look like junk start out dropped."),
      h("div", { class: "classes" }, classes.map(tile)),
    ],
    button(`Select ${counted(kept, "particle")}`, kept > 0 && (() => attempt(select)), "primary"),
  );
}
