// What a job was asked to do: its command or its app's options, its files, and its other options.

import { get, getAll, patiently } from "../../api/client.js";
import { sizeOf } from "../../api/download.js";
import { count, counted, size, titled } from "../../text/format.js";
import { typedOption } from "../../text/typed.js";
import { joinWords } from "../../text/words.js";
import { copyable } from "../../ui/dialog.js";
import { h, patch } from "../../ui/dom.js";
import { card, facts, failure, muted, paragraph } from "../../ui/widgets.js";
import { isFunction } from "./progress.js";

const mostListed = 200;
const mostUnfolded = 8;
const mostPacksLoaded = 2000; // Their own files come only with all rows of the table.

/** @param {string} title @param {number} total @param {Child[][]} lines The first of them. */
function fold(title, total, lines) {
  const items = lines.map(([name, note]) => h("li", {}, h("span", {}, name), muted(note)));
  const rest = total > lines.length && h("li", { class: "muted" }, `and ${count(total - lines.length)} more`);
  const list = h("ul", { class: "files plain" }, items, rest);
  return total > 0 && h("details", { open: total <= mostUnfolded }, h("summary", {}, title), list);
}

/** @param {Submission} asked */
function inputLists({ inputs, pack_inputs, job_inputs, software }) {
  /** @param {GridFile} file */
  const about = ({ name, path, parts }) =>
    path ? `read in place from ${path}` : `${name === software ? "software, " : ""}${size(sizeOf(parts))}`;
  const common = [
    ...job_inputs.map((name) => [name, "from another job"]),
    ...inputs.slice(0, mostListed).map((file) => [file.name, about(file)]),
  ];
  const own = Object.entries(pack_inputs).flatMap(([index, files]) => files.map((file) => ({ index, file })));
  const total = inputs.length + job_inputs.length;
  return [
    fold(counted(total, "input"), total, common.slice(0, mostListed)),
    fold(
      `${counted(own.length, "file")} for single packs`,
      own.length,
      own.slice(0, mostListed).map(({ index, file }) => [file.name, `pack ${index}, ${about(file)}`]),
    ),
  ];
}

/** @param {Value} value */
function inWords(value) {
  if (typeof value === "boolean") return value && "yes";
  return Array.isArray(value) ? joinWords(value) : String(value);
}

/** @param {Job} job @param {Submission} asked @param {JobOption[]} described */
function whatRuns(job, asked, described) {
  const options = described
    .filter(({ member }) => !["name", "priority"].includes(member))
    .map((option) => [option.label, typedOption(asked, option)]);
  if (isFunction(job)) {
    const explanation =
      "Calls of Python functions, a batch in each pack. Their results and exceptions go to the program " +
      "that made the calls, so a pack is done even if one of its calls raised an exception.";
    return [paragraph(explanation), facts(Object.fromEntries(options))];
  }
  const params = Object.entries(asked.params).map(([name, value]) => [titled(name), inWords(value)]);
  return [
    job.has_outputs
      ? facts(Object.fromEntries(params))
      : copyable("The command", joinWords(/** @type {string[]} */ (asked.params.argv))),
    facts({
      Numbers: asked.array,
      "Columns of the table": asked.table?.columns.join(", "),
      ...Object.fromEntries(options),
      "Output folder": asked.output_folder,
      "Given as":
        !job.has_outputs && asked.origin.map(({ option, path }) => `--${option} ${path}`).join("\n"),
      "Submitted in": asked.origin[0]?.folder ?? asked.working_folder,
    }),
    inputLists(asked),
  ];
}

/** @param {import("./job.js").JobView} view */
export function submissionPart({ job, path, signal }) {
  const element = h("div", { class: "live" });
  const query = { packs: job.packs.total <= mostPacksLoaded && !isFunction(job) };
  patiently(() => Promise.all([get(`${path}/submission`, query, signal), getAll("/job-options", signal)]))
    .then(([asked, described]) => whatRuns(job, asked, described))
    .catch(failure)
    .then((content) => patch(element, card("What it runs", content)));
  return element;
}
