// Pausing, resuming, reprioritising, cancelling, retrying and deleting a job.

import { call, post } from "../../api/client.js";
import { parseInteger } from "../../text/quantities.js";
import { attemptButton, confirm, openDialog, toast } from "../../ui/dialog.js";
import { Field, textBox } from "../../ui/field.js";
import { button } from "../../ui/widgets.js";
import { hasEnded } from "./progress.js";

/** @param {Job} job @param {Visit} visit @param {() => void} onSteered */
function askPriority(job, visit, onSteered) {
  const limit = visit.isAdmin ? "" : ". Only admins go above 0";
  const priority = new Field(
    "priority",
    "Priority",
    textBox(),
    `higher goes first, and takes slots from jobs below it${limit}`,
  );
  priority.control.value = String(job.priority);
  const action = async () =>
    post(`/jobs/${job.id}/priority`, { priority: parseInteger(priority.text) }).then(onSteered);
  openDialog(`The priority of job ${job.id}`, priority.element, { label: "Set the priority", action });
  priority.control.select();
}

/** @param {Job} job @param {Visit} visit @param {() => void} onSteered */
export function steeringButtons(job, visit, onSteered) {
  /** @param {string} verb */
  const steer = (verb) => post(`/jobs/${job.id}/${verb}`).then(onSteered);
  /** @param {string} label */
  const direct = (label) => attemptButton(label, () => steer(label.toLowerCase()));
  const consequence = "It stops for good, and cannot be retried. Its finished packs can still be downloaded.";
  if (hasEnded(job)) return job.state === "failed" && direct("Retry");
  return [
    direct(job.state === "paused" ? "Resume" : "Pause"),
    button("Priority", () => askPriority(job, visit, onSteered)),
    button("Cancel", () =>
      confirm(`Cancel job ${job.id}?`, consequence, "Cancel the job", () => steer("cancel")),
    ),
    job.packs.failed > 0 && direct("Retry"),
  ];
}

/**
 * Leaves the job's screen.
 * @param {Job} job
 */
export async function deleteJob({ id }) {
  await call("DELETE", `/jobs/${id}`);
  if (location.hash === `#/jobs/${id}`) location.replace("#/jobs");
  toast(`Job ${id} is deleted`);
}

/** @param {Job} job */
export function deleteButton(job) {
  const withIt = job.children.length > 0 ? "its steps and " : "";
  const consequence = `The job is removed from the master with ${withIt}all its results. This cannot be undone.`;
  return button("Delete", () =>
    confirm(`Delete job ${job.id}?`, consequence, "Delete the job", () => deleteJob(job)),
  );
}
