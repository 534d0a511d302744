// The form for a new job. It lives on while other screens are shown, and so does its upload. It also
// outlasts a submission, since the next job is mostly the last one with a change.

import { getAll, patiently } from "../../api/client.js";
import { size } from "../../text/format.js";
import { toast } from "../../ui/dialog.js";
import { h, patch } from "../../ui/dom.js";
import { clearComplaints, complain } from "../../ui/field.js";
import { button, card, failure, heading, meter, muted, notice, toolbar } from "../../ui/widgets.js";
import { appForm } from "./app_form.js";
import { commandForm } from "./command_form.js";
import { FileSet, filesField } from "./files.js";
import { jobOptions } from "./options.js";
import { ownFilesOf } from "./own_files.js";
import { sendJob } from "./send.js";

/**
 * @typedef {object} AppForm
 * @property {HTMLElement} element
 * @property {"command" | "app"} scope
 * @property {(draft: Draft, shared: import("./shares.js").SharedFiles) => Promise<void>} fill Adds its part.
 */

/**
 * @typedef {object} Rerun What makes the form one for running an earlier job again.
 * @property {Submission} old
 * @property {HTMLElement} heading
 * @property {Child} choice Of the packs to run.
 * @property {() => object} members Those of the draft that no other field gives.
 * @property {() => void} onSubmitted
 */

/** @type {HTMLElement | null} */
let openForm = null;

/** @param {App[]} apps @param {(app: App) => void} onChoice */
function appChooser(apps, onChoice) {
  const choices = apps.map((app, place) => {
    const radio = h("input", {
      type: "radio",
      name: "app",
      checked: place === 0,
      onchange: () => onChoice(app),
    });
    return h(
      "label",
      { class: "choice" },
      radio,
      h("span", {}, h("strong", {}, app.name), muted(app.summary)),
    );
  });
  return h("div", { class: "choices", role: "radiogroup", "aria-label": "App" }, choices);
}

/** @param {import("../../api/upload.js").Progress} progress @param {() => void} stop */
const uploadStatus = ({ done, total, setback }, stop) => [
  h(
    "div",
    { class: "progress large" },
    meter("Upload", total, { running: done }),
    muted(done < total ? `Uploading: ${size(done)} of ${size(total)}` : "Submitting…"),
  ),
  toolbar(button("Stop", stop)),
  setback && notice("warning", `Waiting, because ${setback}. What has been sent is kept.`),
];

/** @param {Event} event */
const warnOnLeaving = (event) => event.preventDefault();

/** @param {App[]} apps @param {JobOption[]} described @param {Rerun} [rerun] @returns {HTMLElement} */
export function makeForm(apps, described, rerun) {
  const old = rerun?.old;
  const files = new FileSet([...(old?.inputs ?? []), ...ownFilesOf(old).listed]);
  const forms = new Map(
    apps.map((app) => [app, app.name === "command" ? commandForm(described, old) : appForm(app, files, old)]),
  );
  const options = jobOptions(described, files, old);
  const slot = h("div");
  const status = h("div", { class: "live", role: "status" });
  let app = apps[0];
  const chosenForm = () => /** @type {AppForm} */ (forms.get(app));

  /** @param {App} choice */
  function choose(choice) {
    app = choice;
    slot.replaceChildren(chosenForm().element);
    options.suit(chosenForm().scope);
  }

  /** @param {AbortController} stop */
  async function send(stop) {
    /** @type {Draft} */
    const draft = { app: app.name, inputs: files.list(), ...rerun?.members() };
    const shared = options.fill(draft);
    await chosenForm().fill(draft, shared);
    const report = (/** @type {any} */ progress) =>
      stop.signal.aborted ||
      patch(
        status,
        uploadStatus(progress, () => stop.abort()),
      );
    const job = await sendJob(draft, stop.signal, report);
    rerun?.onSubmitted();
    if (form.isConnected) location.hash = `#/jobs/${job.id}`;
    else toast(`Job ${job.id} is submitted`);
  }

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    const stop = new AbortController();
    clearComplaints(form);
    fields.disabled = true;
    addEventListener("beforeunload", warnOnLeaving);
    const error = await send(stop).catch((error) => error);
    removeEventListener("beforeunload", warnOnLeaving);
    fields.disabled = false;
    if (stop.signal.aborted)
      patch(status, notice("info", "Stopped. Submitting again goes on from what has been sent."));
    else patch(status, error && !complain(form, error) && failure(error));
    if (error && !form.isConnected) toast(error);
    stop.abort();
  }

  function clear() {
    if (!fields.disabled) form.replaceWith((openForm = makeForm(apps, described)));
  }

  const fields = h(
    "fieldset",
    { class: "stack" },
    !rerun && card("What to run", appChooser(apps, choose)),
    card("Files", filesField(files)),
    slot,
    options.element,
    rerun?.choice,
    toolbar(h("button", { class: "primary large" }, "Submit the job")),
  );
  const form = h(
    "form",
    { class: "stack submit", novalidate: true, onsubmit },
    rerun?.heading ?? heading("Submit a job", button("Clear the form", clear, "quiet")),
    fields,
    status,
  );
  choose(app);
  return form;
}

/** @param {Visit} visit */
export default async function submitScreen(visit) {
  const all = (/** @type {string} */ path) => patiently(() => getAll(path, visit.signal));
  return (openForm ??= makeForm(await all("/apps"), await all("/job-options")));
}
