// The form for a new job, filled from an earlier one.

import { get, getAll, patiently, Problem } from "../../api/client.js";
import { counted } from "../../text/format.js";
import { h } from "../../ui/dom.js";
import { checkBox, Field } from "../../ui/field.js";
import { card, muted } from "../../ui/widgets.js";
import { hasEnded, isFunction } from "../job/progress.js";
import { makeForm } from "./submit.js";

/** @type {{stamp: string, form: HTMLElement} | null} It outlasts a look at the old job's failures. */
let unsent = null;

/**
 * A name that was made of the command, or of an app's input, is made anew, since those may change.
 * @param {Submission} old
 */
function chosenName({ app, name, inputs, params: { argv } }) {
  if (inputs.some((input) => name === `${app} ${input.name.split("/").at(-1)}`)) return "";
  const letters = (/** @type {string} */ text) => text.replace(/[\s'"\\]/g, "");
  const command = Array.isArray(argv) ? letters(argv.join("")) : "";
  const isMade = name.endsWith("...")
    ? command.startsWith(letters(name.slice(0, -3)))
    : command === letters(name);
  return isMade ? "" : name;
}

/**
 * Null unless the job has both packs to inherit and packs to run.
 * @param {Job} job
 */
function failedOnlyField(job) {
  const { done, failed, total } = job.packs;
  if (job.has_outputs || !hasEnded(job) || done === 0 || done === total) return null;
  const label = `Run only the ${counted(total - done, "pack")} that ${done + failed === total ? "failed" : "did not finish"}`;
  const help = `the new job inherits the results of ${counted(done, "finished pack")}, so that it is whole. New or changed rows run too`;
  return new Field("inherits", label, checkBox(), help);
}

/** @param {Visit} visit @param {string} id */
export default async function againScreen({ signal }, id) {
  /** @type {Job} */
  const job = await patiently(() => get(`/jobs/${id}`, {}, signal));
  if (isFunction(job))
    throw new Problem(`job ${id} made calls of Python functions: make them again from Python`);
  if (job.feed) throw new Problem(`job ${id} was fed its input, and cannot be rerun: feed a new job`);
  const stamp = JSON.stringify([job.id, job.ended_at]);
  if (unsent?.stamp === stamp) return unsent.form;

  /** @type {[Submission, App[], JobOption[]]} */
  const [old, apps, described] = await patiently(() =>
    Promise.all([
      get(`/jobs/${id}/submission`, {}, signal),
      getAll("/apps", signal),
      getAll("/job-options", signal),
    ]),
  );
  const app = apps.find(({ name }) => name === old.app);
  if (!app) throw new Problem(`job ${id} is one of ${old.app}, which this grid no longer has`);
  const failedOnly = failedOnlyField(job);
  const { inputs_folder, working_folder } = old;
  const link = h("a", { href: `#/jobs/${id}` }, `job ${id}`);
  const advice = muted(
    "This makes a new job from ",
    link,
    ". Its files are kept, unless you replace or remove them.",
  );
  const form = makeForm([app], described, {
    old: { ...old, name: chosenName(old) },
    heading: h("div", {}, h("h1", {}, "Edit and run again"), advice),
    choice: failedOnly && card("Which packs", failedOnly.element),
    members: () => ({
      inputs_folder,
      working_folder,
      inherits: failedOnly?.control.checked ? job.id : undefined,
    }),
    onSubmitted: () => (unsent = null),
  });
  unsent = { stamp, form };
  return form;
}
