// The options that every job has, under a fold.

import { Problem } from "../../api/client.js";
import { parseDuration, parseInteger, parseSize } from "../../text/quantities.js";
import { h } from "../../ui/dom.js";
import { checkBox, Field, linesBox, textBox } from "../../ui/field.js";
import { select } from "../../ui/widgets.js";
import { fileNameField } from "./files.js";
import { absolutePath, SharedFiles } from "./shares.js";

const mostNameLetters = 48; // Four bytes each at most, and a name may have 200.

/**
 * A job's name where the user gives none.
 * @param {string} text
 */
export function shortName(text) {
  const letters = [...text.replace(/[\s\p{C}]+/gu, " ").trim()];
  return letters.length > mostNameLetters
    ? `${letters.slice(0, mostNameLetters).join("")}...`
    : letters.join("");
}

/**
 * @typedef {object} JobOption
 * @property {Field<any>} field Its member says where its value goes in the draft.
 * @property {(shared: SharedFiles) => unknown} value
 * @property {"command" | "app"} [only]
 */

/**
 * @param {string} member
 * @param {string} label
 * @param {string} example
 * @param {(text: string, shared: SharedFiles) => unknown} parse
 * @param {string} help
 * @returns {JobOption}
 */
function typed(member, label, example, parse, help) {
  const field = new Field(member, label, textBox(example), help);
  return { field, value: (shared) => field.read((text) => parse(text, shared)) };
}

/**
 * @param {string} member
 * @param {string} label
 * @param {string} example
 * @param {string} help
 * @returns {JobOption}
 */
function listed(member, label, example, help) {
  const field = new Field(member, label, linesBox(example), help);
  return { field, value: () => field.read(() => field.lines) };
}

/**
 * @param {string} member
 * @param {string} label
 * @param {string[]} choices
 * @param {string} unset
 * @returns {JobOption}
 */
function chosen(member, label, choices, unset = "Any") {
  const field = new Field(
    member,
    label,
    select(label, Object.fromEntries([["", unset], ...choices.map((choice) => [choice, choice])])),
  );
  return { field, value: () => field.text || undefined };
}

/**
 * @param {string} member
 * @param {string} label
 * @param {boolean} checked
 * @param {string} help
 * @returns {JobOption}
 */
function ticked(member, label, checked, help) {
  const field = new Field(member, label, Object.assign(checkBox(), { checked }), help);
  return { field, value: () => field.control.checked };
}

/** @param {string} text @param {SharedFiles} shared */
function outputFolder(text, shared) {
  const path = absolutePath(text);
  if (!shared.shareOf(path).writable)
    throw new Problem("its shared folder must be writable: put :rw after it");
  return path;
}

/** @param {string} text */
const parseJobs = (text) => text.match(/[^\s,;]+/g)?.map(parseInteger);

/** @param {string} line @returns {Share} */
const parseShare = (line) => ({
  path: absolutePath(line.replace(/:rw$/, "")),
  writable: line.endsWith(":rw"),
});

/**
 * @param {import("./files.js").FileSet} files
 * @param {Visit} visit
 * @param {JobOption[]} sharing
 * @returns {Record<string, JobOption[]>}
 */
function optionGroups(files, visit, sharing) {
  const software = fileNameField(
    "software",
    "Software archive",
    "a packed conda environment, or any tree with bin/; each worker unpacks it once",
    files,
  );
  return {
    "The job": [
      typed("name", "Name", "", String, "by default, what it runs"),
      typed(
        "priority",
        "Priority",
        "0",
        parseInteger,
        visit.isAdmin ? "higher goes first" : "higher goes first; only admins go above 0",
      ),
      typed("after", "After job", "", parseJobs, "begins once the jobs of these numbers are done"),
    ],
    "What one pack needs": [
      typed(
        "needs.cpus",
        "Cores",
        "",
        parseInteger,
        "by default one for a command, and what is free for an app",
      ),
      typed("needs.gpus", "GPUs", "0", parseInteger, ""),
      typed("needs.memory_bytes", "Memory", "", parseSize, "such as 512M or 4G"),
      chosen("needs.os", "System", ["linux", "windows", "any"], "As here for a command, any for an app"),
      { ...chosen("needs.backend", "Compute path", ["cuda", "opencl", "openmp", "serial"]), only: "app" },
      listed("needs.tags", "Tags of the worker", "", "one a line"),
      {
        ...ticked("needs.network", "Use the network", false, "only on workers whose owners allow it"),
        only: "command",
      },
    ],
    "Failures and slow packs": [
      typed("timeout", "Time limit", "", parseDuration, "for one pack, such as 90s or 1h30m"),
      typed("retries", "Retries", "2", parseInteger, "of a pack that fails"),
      typed(
        "max_failures",
        "Stop after failures",
        "",
        parseInteger,
        "0 for never; by default 20, if no pack has succeeded",
      ),
      typed(
        "replicas",
        "Replicas",
        "1",
        parseInteger,
        "run each pack on this many machines, and take the majority's result",
      ),
      ticked("duplicates", "Duplicate slow packs", true, "an idle worker may start a second copy"),
    ],
    "Your software, and long runs": [
      { field: software, value: (shared) => software.read((text) => shared.resolve(text)), only: "command" },
      {
        ...listed(
          "checkpoint",
          "Checkpoint files",
          "state.cpt",
          "one pattern a line; restored before a pack's next attempt",
        ),
        only: "command",
      },
      {
        ...typed(
          "checkpoint_interval",
          "Checkpoint interval",
          "15m",
          parseDuration,
          "how often they are saved to the master",
        ),
        only: "command",
      },
    ],
    "Data on a file server": [
      ...sharing,
      {
        ...typed(
          "output_folder",
          "Output folder",
          "",
          outputFolder,
          "in a writable shared folder; the results go straight there",
        ),
        only: "app",
      },
    ],
  };
}

/** @param {import("./files.js").FileSet} files @param {Visit} visit */
export function jobOptions(files, visit) {
  const folders = new Field(
    "needs.shares",
    "Shared folders",
    linesBox("/data/project"),
    "one a line, with :rw after it if writable; only workers that share them get the packs",
  );
  const paths = new Field(
    "shared_files",
    "Files there",
    linesBox("/data/project/scan.h5"),
    "one absolute path a line; they are read in place, and named by their path below the folder",
  );
  const groups = optionGroups(files, visit, [
    { field: folders, value: (shared) => (shared.shares.length > 0 ? shared.shares : undefined) },
    { field: paths, value: (shared) => paths.read(() => paths.lines.forEach((path) => shared.add(path))) },
  ]);
  const sections = Object.entries(groups).map(([title, options]) => ({
    options,
    element: h(
      "fieldset",
      {},
      h("legend", {}, title),
      h(
        "div",
        { class: "fields" },
        options.map(({ field }) => field.element),
      ),
    ),
  }));
  const summary = h(
    "summary",
    {},
    h("strong", {}, "Job options"),
    h("span", { class: "muted" }, " name, priority, resources, software, checkpoints, shared data"),
  );

  return {
    element: h(
      "details",
      { class: "card fold" },
      summary,
      sections.map(({ element }) => element),
    ),

    /**
     * Shows the options that apply to this app.
     * @param {App} app
     */
    suit(app) {
      const other = app.name === "command" ? "app" : "command";
      for (const { options, element } of sections) {
        for (const { field, only } of options) field.element.hidden = only === other;
        element.hidden = options.every(({ only }) => only === other);
      }
    },

    /** @param {Draft} draft */
    fill(draft) {
      const shared = new SharedFiles(draft, folders.read(() => folders.lines.map(parseShare)) ?? []);
      /** @type {Record<string, unknown>} */
      const needs = (draft.needs = {});
      for (const { field, value } of Object.values(groups).flat()) {
        const [outer, inner] = field.member.split(".");
        if (!field.element.hidden) (inner ? needs : draft)[inner ?? outer] = value(shared);
      }
      return shared;
    },
  };
}
