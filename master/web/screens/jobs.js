// The list of jobs.

import { get, getAll } from "../api/client.js";
import { date } from "../text/format.js";
import { h } from "../ui/dom.js";
import { livePages } from "../ui/live.js";
import { whenSettled } from "../ui/waiting.js";
import { badge, emptyState, heading, muted, searchBox, stack, stateFilter, table } from "../ui/widgets.js";
import { progress } from "./job/progress.js";
import { jobSelection } from "./job/selection.js";
import { steeringButtons } from "./job/steering.js";

const pageLength = 25;
const states = ["running", "waiting", "paused", "done", "failed", "cancelled"];
const filter = { search: "", state: "", user: "" }; // Outlasts a look at one job.

/** A search with * or ? is a pattern for the whole name, as with --name. */
function query() {
  const { search, ...others } = filter;
  return { ...others, [/[*?]/.test(search) ? "name" : "search"]: search };
}

export const newJobLink = () => h("a", { class: "button primary", href: "#/submit" }, "Submit a job");

/**
 * @param {Job[]} jobs
 * @param {Visit} visit
 * @param {{onSteered: () => void, tickBox: (job: Job) => Child}} [controls] Without them, it is only to look at.
 */
export function jobTable(jobs, visit, controls) {
  /** @param {Job} job */
  const title = (job) => [
    h("a", { class: "name", href: `#/jobs/${job.id}` }, job.name),
    muted(
      [`#${job.id}`, job.app, visit.isAdmin && job.owner, date(job.submitted_at)].filter(Boolean).join(" · "),
    ),
  ];
  return table(jobs, (job) => job.id, [
    controls ? { title: "Select", cell: controls.tickBox, look: "tick" } : false,
    { title: "Job", cell: title, look: "lead" },
    { title: "State", cell: (job) => badge(job.state) },
    { title: "Progress", cell: progress, look: "progress" },
    { title: "Priority", cell: (job) => job.priority, look: "number" },
    controls
      ? { title: "Actions", cell: (job) => steeringButtons(job, visit, controls.onSteered), look: "actions" }
      : false,
  ]);
}

/** @param {Visit} visit */
export default function jobsScreen(visit) {
  function applyFilter() {
    const words = search.value.trim().replace(/^#(?=\d+$)/, "");
    Object.assign(filter, { search: words, state: state.value, user: user.value.trim() });
    selection.clear();
    list.restart();
  }

  /** @param {Job[]} jobs @returns {Child} */
  function render(jobs) {
    if (jobs.length > 0)
      return jobTable(jobs, visit, { onSteered: list.refresh, tickBox: selection.tickBox });
    if (Object.values(filter).some(Boolean))
      return emptyState("No job matches", "Try other words, or any state.");
    return emptyState(
      "No jobs yet",
      h("a", { href: "#/submit" }, "Submit one"),
      " here, or with the traygrid command.",
    );
  }

  const search = searchBox("Name, app, owner or number", whenSettled(applyFilter));
  const state = stateFilter(states, applyFilter);
  const user = h("input", {
    type: "text",
    class: "narrow",
    "aria-label": "User",
    placeholder: "Any user",
    oninput: whenSettled(applyFilter),
  });
  [search.value, state.value, user.value] = [filter.search, filter.state, filter.user];
  const selection = jobSelection(
    () => getAll("/jobs", visit.signal, query()),
    () => list.refresh(),
  );
  const list = livePages(
    visit.signal,
    (after) => get("/jobs", { ...query(), after, limit: pageLength }, visit.signal),
    render,
  );
  const filters = h("div", { class: "filters" }, search, state, visit.isAdmin && user, selection.element);
  const content = h("div", { class: "card" }, filters, list.element);
  return stack(heading("Jobs", newJobLink()), content);
}
