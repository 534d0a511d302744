// Who is told of a job's end, and whether that has worked.

import { getAll } from "../../api/client.js";
import { h } from "../../ui/dom.js";
import { live } from "../../ui/live.js";
import { card, muted } from "../../ui/widgets.js";

const progressWords = {
  waiting: "will be told when the job ends",
  pending: "not delivered yet",
  delivered: "delivered",
  failed: "could not be delivered",
};

/** @typedef {{target: string, state: keyof progressWords, problem: string | null}} Notice */

/** @param {Notice[]} notices */
function render(notices) {
  const lines = notices.map(({ target, state, problem }) =>
    h("li", {}, h("span", {}, target, muted(progressWords[state], problem && `: ${problem}`))),
  );
  return lines.length > 0 && card("Notices", h("ul", { class: "files plain" }, lines));
}

/** @param {import("./job.js").JobView} view */
export function noticesPart(view) {
  /** @type {Notice[]} */
  let notices = [];
  const load = async () => (notices = await getAll(`${view.path}/notices`, view.signal));
  const isPending = () => notices.some(({ state }) => state === "pending");
  const stamp = () => notices.length > 0 && (isPending() ? Date.now() : view.job.ended_at);
  return live(view.signal, load, render, { stamp, first: null }).element;
}
