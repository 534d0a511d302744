// The slices of a scan that is still being fed to its job.

import { get, getAll } from "../../api/client.js";
import { count } from "../../text/format.js";
import { h } from "../../ui/dom.js";
import { live } from "../../ui/live.js";
import { card, muted } from "../../ui/widgets.js";
import { hasEnded } from "./progress.js";
import { ShownFiles } from "./results.js";

/** @param {import("./job.js").JobView} view */
export function liveSlicesPart(view) {
  const { path, signal } = view;
  const shown = new ShownFiles(view);
  const isFed = () => view.job.app === "fbp" && Boolean(view.job.feed) && !hasEnded(view.job);

  /** Gives the picture and how many views it shows, or null if there is none to show. */
  async function load() {
    if (!isFed()) return null;
    /** @type {[Job, GridFile[]]} */
    const [job, files] = await Promise.all([get(path, {}, signal), getAll(`${path}/outputs`, signal)]);
    const picture = files.find((file) => file.name === "live.png" && !file.path);
    return picture ? { ...(await shown.picture(picture)), views: job.figures.views } : null;
  }

  /** @param {{url: string, views: number} | null} slices */
  const render = (slices) =>
    slices &&
    card("Live slices", [
      h("img", { class: "live-slices", src: slices.url, alt: "Three slices of the scan so far" }),
      muted(`From ${count(slices.views)} views so far. Each slice is labelled with its row of the detector.`),
    ]);

  return live(signal, load, render, { everyMs: 200, stamp: () => isFed() && Date.now(), first: null });
}
