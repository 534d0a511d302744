// All of a job's results as one file.

import { get, Problem, request } from "../../api/client.js";
import { canSaveItself, chooseTarget, download, saveInto } from "../../api/download.js";
import { size } from "../../text/format.js";
import { attemptButton, openDialog, openProgress } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { muted, paragraph } from "../../ui/widgets.js";
import { hasEnded } from "./progress.js";
import { deleteJob } from "./steering.js";

const mostArchivedPacks = 250_000; // The master refuses more.

/** @param {Job} job */
const archiveOf = ({ id }) => ({ path: `/jobs/${id}/archive`, name: `job-${id}.zip` });

/**
 * The browser's downloader would not show why the master refuses an archive, so the page asks first.
 * @param {Job} job
 */
async function downloadArchive(job) {
  const { path, name } = archiveOf(job);
  await request("GET", path, {}, async (response) => response.body?.cancel());
  await download(path, name);
}

/**
 * A retry may have made results that the archive lacks.
 * @param {Job} job
 */
async function deleteIfUnchanged(job) {
  /** @type {Job} */
  const now = await get(`/jobs/${job.id}`);
  if (now.ended_at !== job.ended_at || now.packs.done !== job.packs.done) {
    throw new Problem(`job ${job.id} has changed since the download began, so it is kept`);
  }
  await deleteJob(job);
}

/**
 * The page writes the file, and so knows when it is whole.
 * @param {Job} job
 */
async function saveThenDelete(job) {
  const { path, name } = archiveOf(job);
  const target = await chooseTarget(name);
  if (!target) return;
  const note = paragraph("The job is deleted once the whole file is saved.");
  const { signal, status, close } = openProgress(`Saving ${name}`, note);
  try {
    await saveInto(path, target, signal, (bytes) => (status.textContent = `${size(bytes)} so far`));
  } catch (error) {
    if (signal.aborted) return;
    throw new Problem(`the download broke off, so the job is kept: ${/** @type {Error} */ (error).message}`);
  } finally {
    close();
  }
  await deleteIfUnchanged(job);
}

/**
 * The browser writes the file, and only the user can tell when it is whole.
 * @param {Job} job
 */
async function downloadThenAsk(job) {
  const { name } = archiveOf(job);
  await downloadArchive(job);
  const advice = paragraph(
    `Wait until your browser shows ${name} as complete. Deleting the job sooner breaks the download off, and cannot be undone.`,
  );
  const choice = {
    label: "It is complete: delete the job",
    look: "danger",
    action: () => deleteIfUnchanged(job),
  };
  openDialog(`Downloading ${name}`, advice, choice, "Keep the job");
}

/** @param {Job} job */
export function archiveButtons(job) {
  if (!job.has_outputs && job.packs.total > mostArchivedPacks) {
    return muted("Too many packs for one archive: use ", h("code", {}, `traygrid fetch ${job.id} --out DIR`));
  }
  const move = canSaveItself() ? saveThenDelete : downloadThenAsk;
  const label = hasEnded(job) ? "Download all" : "Download all so far";
  return [
    attemptButton(label, () => downloadArchive(job), "primary"),
    hasEnded(job) && attemptButton("Download, then delete", () => move(job)),
  ];
}
