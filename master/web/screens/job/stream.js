// The stream of files that a job belongs to, if `traygrid watch` has made it: the steps that each file goes
// through, and how far each has come.

import { get } from "../../api/client.js";
import { h } from "../../ui/dom.js";
import { flowChart, layersOf } from "../../ui/flow_chart.js";
import { livePages } from "../../ui/live.js";
import { badge, card, emptyState, muted, stateFilter, table } from "../../ui/widgets.js";
import { statesByUrgency, tally } from "./graph.js";

const filesOnPage = 10;

/** @typedef {{job: number, name: string, version: number, step: number, state: JobState}} WatchedJob */
/** @typedef {{step: number, app: string, follows: number[], jobs: Counts}} Step */
/** @typedef {Page<WatchedJob> & {folder: string, name: string, step: number, steps: Step[]}} Watch */

/** @param {Step} step */
const titleOf = ({ step, app }) => (app === "command" ? `Step ${step}` : `Step ${step}: ${app}`);

/** @param {Watch} watch */
function stepChart({ steps, step: own }) {
  const lines = steps.flatMap(({ step, follows }) => follows.map((from) => ({ from, to: step })));
  const layers = layersOf(
    steps.map(({ step }) => step),
    lines,
  );
  const boxes = [...new Set(layers.values())]
    .sort((a, b) => a - b)
    .map((layer) =>
      steps
        .filter(({ step }) => layers.get(step) === layer)
        .map((each) => ({
          key: each.step,
          content: [h("strong", { class: "clipped" }, titleOf(each)), tally(each.jobs)],
          look: each.step === own ? "many own" : "many",
        })),
    );
  return flowChart(boxes, lines);
}

/** @param {WatchedJob[]} jobs @param {Step[]} steps */
function fileTable(jobs, steps) {
  /** @type {Map<string, WatchedJob[]>} */
  const files = new Map();
  for (const job of jobs) {
    const key = `${job.version} ${job.name}`;
    files.set(key, [...(files.get(key) ?? []), job]);
  }
  /** @param {Step} step @returns {import("../../ui/widgets.js").Column<WatchedJob[]>} */
  const column = (step) => ({
    title: titleOf(step),
    cell: (chain) =>
      chain
        .filter((each) => each.step === step.step)
        .map(({ job, state }) => [h("a", { href: `#/jobs/${job}` }, `#${job}`), " ", badge(state)]),
  });
  return table([...files.values()], ([first]) => first.job, [
    {
      title: "File",
      cell: ([{ name, version }]) => [name, version > 1 && muted(`version ${version}`)],
      look: "lead",
    },
    ...steps.map(column),
  ]);
}

/** @param {import("./job.js").JobView} view */
export function streamPart(view) {
  let isWatched = true;
  const state = stateFilter(statesByUrgency, () => list.restart());

  /** @param {string | null} after @returns {Promise<Watch>} */
  async function loadPage(after) {
    const query = { state: state.value, after, limit: filesOnPage };
    const watch = await get(`${view.path}/watch`, query, view.signal);
    isWatched = watch.folder !== "";
    element.hidden = !isWatched;
    return watch;
  }

  /** @param {WatchedJob[]} jobs @param {Watch} watch */
  const render = (jobs, watch) =>
    isWatched && [
      muted(`This job is for ${watch.name}, which has arrived in ${watch.folder}.`),
      stepChart(watch),
      jobs.length > 0 ? fileTable(jobs, watch.steps) : emptyState(`No job is ${state.value}`),
    ];

  const stamp = () => isWatched && Date.now();
  const list = livePages(view.signal, loadPage, render, { everyMs: 3000, stamp, first: null });
  const element = card("Watched folder", list.element, state);
  element.hidden = true;
  addEventListener("resize", list.refresh, { signal: view.signal });
  return element;
}
