// One job. Its summary is asked for often, and each other part only when the summary has changed.

import { get, patiently } from "../../api/client.js";
import { count, counted, date, duration, figure, sentence, size, titled } from "../../text/format.js";
import { h } from "../../ui/dom.js";
import { live } from "../../ui/live.js";
import { badge, facts, notice, stack, toolbar } from "../../ui/widgets.js";
import { failuresPart } from "./failures.js";
import { graphPart } from "./graph.js";
import { liveSlicesPart } from "./live_slices.js";
import { noticesPart } from "./notices.js";
import { outputPart } from "./output.js";
import { packsPart } from "./packs.js";
import { hasEnded, isFunction, progress } from "./progress.js";
import { resultTablePart } from "./result_table.js";
import { resultsPart } from "./results.js";
import { deleteButton, steeringButtons } from "./steering.js";
import { streamPart } from "./stream.js";
import { submissionPart } from "./submission.js";
import { timelinePart } from "./timeline.js";

/**
 * @typedef {object} JobView What the parts of the screen share.
 * @property {Job} job As last heard of.
 * @property {string} path Of the job in the API.
 * @property {AbortSignal} signal
 * @property {() => string} stamp Changes whenever the job does.
 */

/** @typedef {{job: Job, why: {can_run: boolean, reason: string} | null}} Summary */

/** @param {number} id */
const linkToJob = (id) => h("a", { href: `#/jobs/${id}` }, `job ${id}`);

/** @param {Job} job */
function feedOf({ feed }) {
  if (!feed) return null;
  const state = feed.failure ? "cut short" : feed.closed ? "closed" : "open";
  return `${counted(feed.pieces, "piece")}, ${size(feed.bytes)}, ${state}`;
}

/** @param {Job} job */
function details(job) {
  const { packs, submitted_at, ended_at } = job;
  const figures = Object.entries(job.figures).filter(([name]) => !/^iterations?$/.test(name));
  return facts({
    App: job.app,
    "Step of": job.parent && linkToJob(job.parent),
    "Present step": job.awaited_child && linkToJob(job.awaited_child),
    Owner: job.owner,
    Priority: job.priority,
    Feed: feedOf(job),
    Submitted: date(submitted_at),
    Took: ended_at && duration((Date.parse(ended_at) - Date.parse(submitted_at)) / 1000),
    Running: !hasEnded(job) && count(packs.running),
    Waiting: !hasEnded(job) && count(packs.waiting),
    Cancelled: packs.cancelled > 0 && count(packs.cancelled),
    ...Object.fromEntries(figures.map(([name, value]) => [titled(name), figure(value)])),
  });
}

/** @param {Summary} summary @param {Visit} visit @param {() => void} onSteered */
function renderSummary({ job, why }, visit, onSteered) {
  const trail = h("p", { class: "muted small" }, h("a", { href: "#/jobs" }, "Jobs"), ` / #${job.id}`);
  const title = h("div", { class: "title" }, trail, h("h1", {}, job.name, " ", badge(job.state)));
  const tools = toolbar(
    steeringButtons(job, visit, onSteered),
    !isFunction(job) &&
      !job.feed &&
      h("a", { class: "button", href: `#/jobs/${job.id}/again` }, "Edit and run again"),
    hasEnded(job) && deleteButton(job),
  );
  const notices = [
    why && notice(why.can_run ? "info" : "warning", h("strong", {}, "Why it waits. "), sentence(why.reason)),
    job.error && notice("error", sentence(job.error)),
    job.warnings.map((warning) => notice("warning", sentence(warning))),
  ];
  const bar = h("div", { class: "progress large" }, progress(job));
  return [
    h("div", { class: "heading" }, title, tools),
    h("section", { class: "card", "aria-label": "Summary" }, bar, details(job), notices),
  ];
}

/** @param {Visit} visit @param {string} id */
export default async function jobScreen(visit, id) {
  const { signal } = visit;
  const path = `/jobs/${id}`;
  /** @type {JobView} */
  const view = {
    job: await patiently(() => get(path, {}, signal)),
    path,
    signal,
    stamp: () => JSON.stringify([view.job.state, view.job.packs, view.job.figures]),
  };
  const output = outputPart(view);
  const parts = [
    failuresPart(view, output.show),
    liveSlicesPart(view),
    graphPart(view),
    resultTablePart(view),
    resultsPart(view),
    timelinePart(view, output.show, output.suggest),
    packsPart(view, output.show),
  ];

  /** @returns {Promise<Summary>} */
  async function load() {
    const before = view.job;
    const job = (view.job = await get(path, {}, signal));
    if (job.state !== before.state) parts.forEach((part) => part.refresh());
    const waits = !hasEnded(job) && (job.packs.waiting > 0 || job.packs.running === 0);
    return { job, why: waits ? await get(`${path}/why`, {}, signal) : null };
  }

  /** @param {Summary} data @returns {Child} */
  const render = (data) => renderSummary(data, visit, () => summary.refresh());
  const summary = live(signal, load, render, { everyMs: 1500, first: render({ job: view.job, why: null }) });
  if (!signal.aborted) document.title = `${view.job.name} · Traygrid`;
  const [failures, slices, graph, table, results, timeline, packs] = parts.map((part) => part.element);
  const asked = submissionPart(view);
  const middle = view.job.has_outputs
    ? [output.element, results, asked]
    : [asked, output.element, table, results];
  const rest = [streamPart(view), noticesPart(view), timeline, packs];
  return stack(summary.element, failures, slices, graph, middle, rest);
}
