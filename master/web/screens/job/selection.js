// Jobs that the user has ticked in the list, to cancel or to delete them together.

import { call, Problem } from "../../api/client.js";
import { count, counted } from "../../text/format.js";
import { attemptButton, openDialog, toast } from "../../ui/dialog.js";
import { h, patch } from "../../ui/dom.js";
import { button, messageOf, muted, paragraph } from "../../ui/widgets.js";
import { hasEnded } from "./progress.js";

const mostNamed = 10;

/**
 * @typedef {object} Deed
 * @property {string} verb
 * @property {string} participle
 * @property {string} consequence
 * @property {(job: Job) => boolean} suits
 * @property {(job: Job) => Promise<unknown>} action
 */

/** @type {Deed[]} */
const deeds = [
  {
    verb: "Cancel",
    participle: "cancelled",
    consequence: "They stop for good. Their finished packs can still be downloaded.",
    suits: (job) => !hasEnded(job),
    action: ({ id }) => call("POST", `/jobs/${id}/cancel`),
  },
  {
    verb: "Delete",
    participle: "deleted",
    consequence: "They are removed from the master with all their results. This cannot be undone.",
    suits: hasEnded,
    action: ({ id }) => call("DELETE", `/jobs/${id}`),
  },
];

/** @param {Job[]} jobs */
function names(jobs) {
  const items = jobs
    .slice(0, mostNamed)
    .map(({ id, name, owner }) => h("li", { class: "clipped" }, `#${id} ${name} (${owner})`));
  return h(
    "ul",
    { class: "plain small" },
    items,
    jobs.length > mostNamed && h("li", {}, `and ${count(jobs.length - mostNamed)} more`),
  );
}

/** @param {() => Promise<Job[]>} loadAll Those that match the filter, on all pages. @param {() => void} onSteered */
export function jobSelection(loadAll, onSteered) {
  /** @type {Map<number, Job>} */
  const ticked = new Map();
  const element = h("div", { class: "tools", role: "group", "aria-label": "Selection" });

  /** @param {Job[]} jobs */
  function tickOnly(jobs) {
    ticked.clear();
    for (const job of jobs) ticked.set(job.id, job);
    for (const box of document.querySelectorAll("input[data-job]"))
      Object.assign(box, { checked: ticked.has(Number(box.getAttribute("data-job"))) });
    update();
  }

  /**
   * One job that is refused does not hold up the others, and stays ticked.
   * @param {Deed} deed
   * @param {Job[]} jobs
   */
  async function carryOut({ action, participle }, jobs) {
    const refusals = [];
    for (const job of jobs) {
      try {
        await action(job);
        for (const id of [job.id, ...job.children]) ticked.delete(id);
      } catch (error) {
        refusals.push(`job ${job.id}: ${messageOf(error)}`);
      }
    }
    tickOnly([...ticked.values()]);
    onSteered();
    toast(`${counted(jobs.length - refusals.length, "job")} ${participle}`);
    if (refusals.length > 0)
      toast(new Problem(`${count(refusals.length)} could not be, such as ${refusals[0]}`));
  }

  /** @param {Deed} deed */
  function deedButton(deed) {
    const suitable = [...ticked.values()].filter(deed.suits);
    // What is done to a job covers its steps.
    const steps = new Set(suitable.flatMap((job) => job.children));
    const jobs = suitable.filter(({ id }) => !steps.has(id));
    const label = `${deed.verb} ${counted(jobs.length, "job")}`;
    const choice = { label: `${deed.verb} them`, look: "danger", action: () => carryOut(deed, jobs) };
    const ask = () => openDialog(`${label}?`, [names(jobs), paragraph(deed.consequence)], choice);
    return jobs.length > 0 && button(label, ask);
  }

  function update() {
    const all = attemptButton("Select all", async () => tickOnly(await loadAll()), "quiet");
    const none = button("Select none", () => tickOnly([]), "quiet");
    patch(element, [
      all,
      ticked.size > 0 && [none, muted(`${count(ticked.size)} selected`), deeds.map(deedButton)],
    ]);
  }

  update();
  return {
    element,
    clear: () => tickOnly([]),

    /** @param {Job} job As last heard of. */
    tickBox(job) {
      const onclick = () => {
        if (!ticked.delete(job.id)) ticked.set(job.id, job);
        update();
      };
      const checked = ticked.has(job.id);
      if (checked) {
        ticked.set(job.id, job);
        update();
      }
      return h("input", {
        type: "checkbox",
        "aria-label": `Select job ${job.id}`,
        "data-job": job.id,
        checked,
        onclick,
      });
    },
  };
}
