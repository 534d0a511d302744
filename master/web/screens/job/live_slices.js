// The slices of a scan that is still being fed to its job.

import { get, getAll } from "../../api/client.js";
import { getBytes } from "../../api/download.js";
import { count } from "../../text/format.js";
import { h } from "../../ui/dom.js";
import { live } from "../../ui/live.js";
import { card, muted } from "../../ui/widgets.js";
import { hasEnded } from "./progress.js";

/** @param {import("./job.js").JobView} view */
export function liveSlicesPart(view) {
  const { path, signal } = view;
  let [version, url] = ["", ""];
  signal.addEventListener("abort", () => URL.revokeObjectURL(url));
  const isFed = () => view.job.app === "fbp" && Boolean(view.job.feed) && !hasEnded(view.job);

  /** Gives how many views the picture shows, or null if there is none to show. */
  async function load() {
    if (!isFed()) return null;
    /** @type {[Job, GridFile[]]} */
    const [job, files] = await Promise.all([get(path, {}, signal), getAll(`${path}/outputs`, signal)]);
    const picture = files.find((file) => file.name === "live.png" && !file.path);
    if (!picture) return null;
    if (JSON.stringify(picture.parts) !== version) {
      const bytes = await getBytes(`${path}/outputs/live.png`, signal);
      URL.revokeObjectURL(url);
      url = URL.createObjectURL(new Blob([bytes], { type: "image/png" }));
      version = JSON.stringify(picture.parts);
    }
    return job.figures.views;
  }

  /** @param {number | null} views */
  const render = (views) =>
    views !== null &&
    card("Live slices", [
      h("img", { class: "live-slices", src: url, alt: "Three slices of the scan so far" }),
      muted(`From ${count(views)} views so far. Each slice is labelled with its row of the detector.`),
    ]);

  return live(signal, load, render, { everyMs: 200, stamp: () => isFed() && Date.now(), first: null });
}
