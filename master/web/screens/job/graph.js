// What feeds a job, and what it feeds. Jobs that are too many to stand side by side share a box.

import { get } from "../../api/client.js";
import { count, counted } from "../../text/format.js";
import { h } from "../../ui/dom.js";
import { boxesThatFit, flowChart, layersOf } from "../../ui/flow_chart.js";
import { live } from "../../ui/live.js";
import { badge, button, card, meter, muted } from "../../ui/widgets.js";

const farthestLayer = 10;
const mostListed = 200;
const settledCheckMs = 30_000;
export const statesByUrgency = ["failed", "running", "paused", "waiting", "cancelled", "done"];
const legends = { input: "takes its results", after: "waits for it", parent: "was started by it" };

/** @typedef {{id: number, name: string, state: JobState}} GraphedJob */
/** @typedef {{source: number, job: number, kind: keyof legends}} Link */
/** @typedef {{jobs: GraphedJob[], links: Link[], truncated: boolean}} Graph */

/**
 * The lower part of a box that stands for many jobs.
 * @param {Counts} jobs By state.
 */
export function tally(jobs) {
  const { done = 0, failed = 0, running = 0 } = jobs;
  const total = statesByUrgency.reduce((sum, state) => sum + (jobs[state] ?? 0), 0);
  const words = statesByUrgency.flatMap((state) => (jobs[state] ? `${count(jobs[state] ?? 0)} ${state}` : []));
  return [
    meter("Jobs done", total, { done, failed, running }),
    h("span", { class: "muted small clipped", title: words.join(" · ") }, words.join(" · ")),
  ];
}

/**
 * A parent is joined only to those of its jobs that follow no other of them.
 * @param {Link[]} links
 */
function withoutImplied(links) {
  const starts = links.filter((link) => link.kind === "parent");
  const parents = new Map(starts.map((link) => [link.job, link.source]));
  const later = new Set(
    links.filter(({ source, job }) => parents.get(source) === parents.get(job)).map((link) => link.job),
  );
  return links.filter((link) => link.kind !== "parent" || !later.has(link.job));
}

/** @param {GraphedJob} job @param {number} ownId */
function jobBox({ id, name, state }, ownId) {
  const title = { class: "clipped", title: name };
  const content = [
    id === ownId ? h("strong", title, name) : h("a", { ...title, href: `#/jobs/${id}` }, name),
    h("span", { class: "clipped" }, badge(state), h("span", { class: "muted small" }, ` #${id}`)),
  ];
  return { key: id, content, look: id === ownId ? "own" : "" };
}

/** @param {GraphedJob[]} jobs */
function jobList(jobs) {
  const urgency = (/** @type {GraphedJob} */ job) => statesByUrgency.indexOf(job.state);
  const items = [...jobs]
    .sort((a, b) => urgency(a) - urgency(b) || b.id - a.id)
    .slice(0, mostListed)
    .map(({ id, name, state }) => {
      const link = h("a", { href: `#/jobs/${id}`, class: "clipped" }, `#${id} ${name}`);
      return h("li", { "data-key": id }, link, badge(state));
    });
  const rest = jobs.length > mostListed && muted(`and ${count(jobs.length - mostListed)} more`);
  return [h("ul", { class: "plain graphed", tabindex: 0 }, items), rest];
}

/** @param {import("./job.js").JobView} view */
export function graphPart(view) {
  const ownId = view.job.id;
  /** @type {string | null} */
  let unfolded = null;
  let hasUnfinished = false;

  /** @param {string} key @param {GraphedJob[]} jobs */
  function groupBox(key, jobs) {
    /** @type {Counts} */
    const byState = {};
    for (const { state } of jobs) byState[state] = (byState[state] ?? 0) + 1;
    function toggle() {
      unfolded = unfolded === key ? null : key;
      part.refresh();
    }
    const opener = button(counted(jobs.length, "job"), toggle, "link");
    opener.setAttribute("aria-expanded", String(unfolded === key));
    return { key, content: [opener, tally(byState)], look: "many" };
  }

  /** @param {Graph} graph */
  function render({ jobs, links, truncated }) {
    if (links.length === 0) return null;
    const lines = withoutImplied(links).map(({ source, job, kind }) => ({ from: source, to: job, look: kind }));
    const layers = layersOf(
      jobs.map((job) => job.id),
      lines,
    );
    const distanceOf = (/** @type {GraphedJob} */ job) => (layers.get(job.id) ?? 0) - (layers.get(ownId) ?? 0);
    const near = jobs.filter((job) => Math.abs(distanceOf(job)) <= farthestLayer);
    const distances = [...new Set(near.map(distanceOf))].sort((a, b) => a - b);

    /** @type {Map<number, string | number>} */
    const boxOf = new Map(near.map((job) => [job.id, job.id]));
    const boxes = distances.map((distance) => {
      const layer = near.filter((job) => distanceOf(job) === distance);
      if (layer.length <= boxesThatFit(distances.length)) return layer.map((job) => jobBox(job, ownId));
      const others = layer.filter((job) => job.id !== ownId);
      for (const job of others) boxOf.set(job.id, `layer ${distance}`);
      const own = layer.filter((job) => job.id === ownId).map((job) => jobBox(job, ownId));
      return [...own, groupBox(`layer ${distance}`, others)];
    });
    const drawn = lines.flatMap(({ from, to, look }) => {
      const [source, follower] = [boxOf.get(from), boxOf.get(to)];
      return source && follower ? { from: source, to: follower, look } : [];
    });
    const listed = near.filter((job) => boxOf.get(job.id) === unfolded);
    const legend = Object.entries(legends)
      .filter(([kind]) => drawn.some((line) => line.look === kind))
      .map(([kind, words]) => h("span", { class: `stroke ${kind} muted small` }, words));
    const content = [
      flowChart(boxes, drawn),
      listed.length > 0 && jobList(listed),
      (truncated || near.length < jobs.length) && muted("Only the nearest and newest jobs are drawn."),
    ];
    return card("Graph of jobs", content, legend);
  }

  async function load() {
    /** @type {Graph} */
    const graph = await get(`${view.path}/graph`, {}, view.signal);
    hasUnfinished = graph.jobs.some(({ state }) => ["waiting", "running", "paused"].includes(state));
    return graph;
  }

  const stamp = () => (hasUnfinished ? Date.now() : Math.floor(Date.now() / settledCheckMs));
  const part = live(view.signal, load, render, { everyMs: 3000, stamp, first: null });
  addEventListener("resize", part.refresh, { signal: view.signal });
  return part;
}
