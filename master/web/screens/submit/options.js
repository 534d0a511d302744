// The options that jobs have, made from the master's table of them.

import { Problem } from "../../api/client.js";
import { parseDuration, parseInteger, parseSize } from "../../text/quantities.js";
import { memberOf, typedOption } from "../../text/typed.js";
import { h } from "../../ui/dom.js";
import { checkBox, Field, fieldGrid, linesBox, textBox } from "../../ui/field.js";
import { select, selfNamed } from "../../ui/widgets.js";
import { fileNameField } from "./files.js";
import { absolutePath, SharedFiles } from "./shares.js";

const mostNameLetters = 48; // Four bytes each at most, and a name may have 200.
const systemHelp =
  "run only on this system; by default a command runs on the grid's, or on yours if the grid has both";

/** The options of this group stand beside the command, and the others under a fold. */
export const commandGroup = "The command";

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
 * @typedef {object} Entry
 * @property {Field<any>} field Its member says where its value goes in the draft.
 * @property {(shared: SharedFiles) => unknown} value
 * @property {string} group
 * @property {JobOption["scope"]} scope
 */

/** @param {string} line */
function parseVariable(line) {
  const equals = line.indexOf("=");
  if (equals < 1) throw new Problem(`'${line}' sets no variable: write it as NAME=VALUE`);
  return [line.slice(0, equals), line.slice(equals + 1)];
}

/** @param {string} line @returns {Share} */
const parseShare = (line) => ({
  path: absolutePath(line.replace(/:rw$/, "")),
  writable: line.endsWith(":rw"),
});

/** @type {Record<string, (text: string) => unknown>} */
const textReaders = {
  text: String,
  integer: parseInteger,
  size: parseSize,
  duration: parseDuration,
  jobs: (text) => text.match(/[^\s,;]+/g)?.map(parseInteger),
};

/** @type {Record<string, (lines: string[]) => unknown>} */
const lineReaders = {
  texts: (lines) => lines,
  variables: (lines) => Object.fromEntries(lines.map(parseVariable)),
  shares: (lines) => lines.map(parseShare),
};

/** @param {JobOption} option @returns {Entry & {value: () => any}} */
function emptyEntry({ member, label, type, help, fallback, choices, group, scope }) {
  if (type === "flag") {
    const field = new Field(member, label, Object.assign(checkBox(), { checked: fallback !== "" }), help);
    return { field, group, scope, value: () => field.control.checked };
  }
  if (type in lineReaders) {
    const field = new Field(member, label, linesBox(), `${help}. Write one on each line`);
    return { field, group, scope, value: () => field.read(() => lineReaders[type](field.lines)) };
  }
  const menu = { "": "The default", ...selfNamed(choices) };
  const field = new Field(member, label, choices.length > 0 ? select(label, menu) : textBox(fallback), help);
  return { field, group, scope, value: () => field.read(textReaders[type]) };
}

/** @param {JobOption} option @param {Submission} [old] The job to take its value from. */
export function optionEntry(option, old) {
  const entry = emptyEntry(option.member === "needs.os" ? { ...option, help: systemHelp } : option);
  const text = old && typedOption(old, option);
  if (text && option.type === "flag") entry.field.control.checked = text === "yes";
  else if (text) entry.field.preset(text, memberOf(old, option.member));
  return entry;
}

/** @param {string} text @param {SharedFiles} shared */
function outputFolder(text, shared) {
  const path = absolutePath(text);
  if (!shared.shareOf(path).writable)
    throw new Problem("its shared folder must be writable: put :rw after it");
  return path;
}

/**
 * These name files, which each client does in its own way.
 * @param {import("./files.js").FileSet} files
 * @param {Submission} [old]
 * @returns {Entry[]}
 */
function fileEntries(files, old) {
  const software = fileNameField(
    "software",
    "Software archive",
    "a packed conda environment, or any tree with bin/; each worker unpacks it once",
    files,
  );
  const paths = new Field(
    "shared_files",
    "Files there",
    linesBox("/data/project/scan.h5"),
    "one absolute path a line; they are read in place, and named by their path below the folder",
  );
  const output = new Field(
    "output_folder",
    "Output folder",
    textBox(),
    "in a writable shared folder; the results go straight there",
  );
  [software.control.value, output.control.value] = [old?.software ?? "", old?.output_folder ?? ""];
  return [
    {
      field: paths,
      group: "Data on a file server",
      scope: "any",
      value: (shared) => paths.read(() => paths.lines.forEach((path) => shared.add(path))),
    },
    {
      field: output,
      group: "Data on a file server",
      scope: "app",
      value: (shared) => output.read((text) => outputFolder(text, shared)),
    },
    {
      field: software,
      group: "Your software, and long runs",
      scope: "command",
      value: (shared) => software.read((text) => shared.resolve(text)),
    },
  ];
}

/** @param {JobOption[]} options @param {import("./files.js").FileSet} files @param {Submission} [old] */
export function jobOptions(options, files, old) {
  const described = options
    .filter(({ group }) => group !== commandGroup)
    .map((each) => optionEntry(each, old));
  const entries = [...described, ...fileEntries(files, old)];
  const sections = [...new Set(entries.map(({ group }) => group))].map((title) => {
    const own = entries.filter(({ group }) => group === title);
    const fields = fieldGrid(own.map(({ field }) => field));
    return { own, element: h("fieldset", {}, h("legend", {}, title), fields) };
  });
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
     * Shows the options that apply to such a job.
     * @param {"command" | "app"} wanted
     */
    suit(wanted) {
      for (const { field, scope } of entries) field.element.hidden = scope !== "any" && scope !== wanted;
      for (const { own, element } of sections)
        element.hidden = own.every(({ field }) => field.element.hidden);
    },

    /** @param {Draft} draft */
    fill(draft) {
      const shares = described.find(({ field }) => field.member === "needs.shares")?.value();
      const shared = new SharedFiles(draft, shares ?? []);
      /** @type {Record<string, unknown>} */
      const needs = (draft.needs = {});
      for (const { field, value } of entries) {
        const [outer, inner] = field.member.split(".");
        if (!field.element.hidden) (inner ? needs : draft)[inner ?? outer] = value(shared);
      }
      return shared;
    },
  };
}
