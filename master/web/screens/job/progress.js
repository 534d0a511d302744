// How far a job is.

import { count, counted, duration } from "../../text/format.js";
import { meter, muted } from "../../ui/widgets.js";

/** @param {Job} job */
export const hasEnded = (job) => ["done", "failed", "cancelled"].includes(job.state);

/**
 * Its packs are calls of Python functions, whose results only the program that made them can read.
 * @param {Job} job
 */
export const isFunction = (job) => job.app === "python_function";

/** @param {Job} job */
function inWords({ packs, figures, time_left }) {
  const { iteration, iterations } = figures;
  const phrases = [
    packs.total > 0 ? `${count(packs.done)} of ${counted(packs.total, "pack")}` : "No packs",
    packs.failed > 0 && `${count(packs.failed)} failed`,
    iteration !== undefined && `iteration ${iteration}${iterations ? ` of ${iterations}` : ""}`,
    time_left && `${duration(Math.ceil(time_left))} left${iteration === undefined ? "" : " in this round"}`,
  ];
  return phrases.filter(Boolean).join(" · ");
}

/** @param {Job} job */
export function progress(job) {
  const { step, steps } = job.figures;
  if (job.children.length > 0 && steps) {
    const done = job.state === "done" ? steps : step - 1;
    const shares = { done, failed: Number(job.state === "failed"), running: Number(job.state === "running") };
    return [meter("Steps done", steps, shares), muted(`Step ${step} of ${steps}`)];
  }
  const { total, done, failed, running } = job.packs;
  return [meter("Packs done", total, { done, failed, running }), muted(inWords(job))];
}
