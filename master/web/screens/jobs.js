// The list of jobs.

import { get } from "../api/client.js";
import { date } from "../text/format.js";
import { h } from "../ui/dom.js";
import { livePages } from "../ui/live.js";
import { whenSettled } from "../ui/waiting.js";
import { badge, emptyState, heading, muted, stateFilter, table } from "../ui/widgets.js";
import { progress } from "./job/progress.js";
import { steeringButtons } from "./job/steering.js";

const pageLength = 25;
const states = ["running", "waiting", "paused", "done", "failed", "cancelled"];
const filter = { search: "", state: "" }; // Outlasts a look at one job.

export const newJobLink = () => h("a", { class: "button primary", href: "#/submit" }, "Submit a job");

/**
 * @param {Job[]} jobs
 * @param {Visit} visit
 * @param {() => void} [onSteered] Without it, there are no buttons.
 */
export function jobTable(jobs, visit, onSteered) {
  /** @param {Job} job */
  const title = (job) => [
    h("a", { class: "name", href: `#/jobs/${job.id}` }, job.name),
    muted(
      [`#${job.id}`, job.app, visit.isAdmin && job.owner, date(job.submitted_at)].filter(Boolean).join(" · "),
    ),
  ];
  return table(jobs, (job) => job.id, [
    { title: "Job", cell: title, look: "lead" },
    { title: "State", cell: (job) => badge(job.state) },
    { title: "Progress", cell: progress, look: "progress" },
    { title: "Priority", cell: (job) => job.priority, look: "number" },
    onSteered
      ? { title: "Actions", cell: (job) => steeringButtons(job, visit, onSteered), look: "actions" }
      : false,
  ]);
}

/** @param {Visit} visit */
export default function jobsScreen(visit) {
  function applyFilter() {
    Object.assign(filter, { search: search.value.trim().replace(/^#(?=\d+$)/, ""), state: state.value });
    list.restart();
  }

  /** @param {Job[]} jobs @returns {Child} */
  function render(jobs) {
    if (jobs.length > 0) return jobTable(jobs, visit, list.refresh);
    if (filter.search || filter.state) return emptyState("No job matches", "Try other words, or any state.");
    return emptyState(
      "No jobs yet",
      h("a", { href: "#/submit" }, "Submit one"),
      " here, or with the traygrid command.",
    );
  }

  const hint = "Name, app, owner or number";
  const search = h("input", {
    type: "search",
    "aria-label": "Search",
    placeholder: hint,
    oninput: whenSettled(applyFilter),
  });
  const state = stateFilter(states, applyFilter);
  [search.value, state.value] = [filter.search, filter.state];
  const list = livePages(
    visit.signal,
    (after) => get("/jobs", { ...filter, after, limit: pageLength }, visit.signal),
    render,
  );
  const content = h("div", { class: "card" }, h("div", { class: "filters" }, search, state), list.element);
  return h("div", { class: "stack" }, heading("Jobs", newJobLink()), content);
}
