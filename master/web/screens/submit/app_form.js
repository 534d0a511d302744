// The fields of an app, made from its description.

import { titled } from "../../text/format.js";
import { parseInteger, parseNumber } from "../../text/quantities.js";
import { joinWords, splitWords } from "../../text/words.js";
import { checkBox, clearComplaints, Field, fieldGrid, textBox } from "../../ui/field.js";
import { card, select, selfNamed } from "../../ui/widgets.js";
import { fileNameField, isWithin } from "./files.js";
import { shortName } from "./options.js";

/** @typedef {import("./files.js").FileSet} FileSet */

/** @param {AppOption} option @param {FileSet} files @returns {Field<any>} */
function fieldFor(option, files) {
  const { name, type, required, fallback, choices, placeholder, form } = option;
  const help = option.help.replace(/--([\w-]+)/g, (_, other) => titled(other));
  const [member, label] = [`params.${name}`, titled(name) + (required ? " (required)" : "")];
  if (type === "file" || type === "file-or-text") {
    const field = fileNameField(member, label, help, files, form === "list");
    if (type !== "file") field.control.placeholder = placeholder;
    return field;
  }
  if (type === "flag")
    return new Field(member, label, Object.assign(checkBox(), { checked: fallback === true }), help);
  if (type !== "choice") return new Field(member, label, textBox(String(fallback ?? placeholder)), help);
  const menu = select(label, selfNamed(fallback === null ? ["", ...choices] : choices));
  menu.value = String(fallback ?? "");
  return new Field(member, label, menu, help);
}

/** @param {AppOption} option @param {Field<any>} field @param {Value | undefined} value An earlier job's. */
function preset({ type, fallback }, field, value) {
  if (value === undefined || value === fallback) return;
  if (type === "flag") field.control.checked = value;
  else if (!Array.isArray(value)) field.preset(String(value), value);
  else field.preset(type === "words" ? joinWords(value) : value.join("\n"), value);
}

/**
 * @param {AppOption} option
 * @param {Field<any>} field
 * @param {Draft} draft
 * @param {import("./shares.js").SharedFiles} shared
 */
function valueOf({ type, fallback }, field, draft, shared) {
  if (type === "flag")
    return field.control.checked === (fallback === true) ? undefined : field.control.checked;
  return field.read((text) => {
    if (field.lines.length > 1) return field.lines.map((line) => shared.resolve(line));
    const namesFile = text.startsWith("/") || draft.inputs.some((input) => isWithin(input.name, text));
    if (type === "file" || (type === "file-or-text" && namesFile)) return shared.resolve(text);
    if (type === "number") return parseNumber(text);
    if (type === "integer") return parseInteger(text);
    return type === "words" ? splitWords(text) : text;
  });
}

/**
 * The input that an app is mostly about, if the files leave no doubt: a lone STAR or .cs file, or a lone entry.
 * @param {FileSet} files
 */
function likelyInput(files) {
  const stars = files.list().filter(({ name }) => /\.(star|cs)$/.test(name));
  const candidates = stars.length > 0 ? stars.map(({ name }) => name) : [...files.entries().keys()];
  return candidates.length === 1 ? candidates[0] : null;
}

/** @param {App} app @param {FileSet} files @param {Submission} [old] @returns {import("./submit.js").AppForm} */
export function appForm(app, files, old) {
  const fields = app.options.map((option) => ({ option, field: fieldFor(option, files) }));
  for (const { option, field } of fields) preset(option, field, old?.params[option.name]);
  const isRemoved = (/** @type {string} */ name) => files.keptNames.has(name) && !files.has(name);
  const main = fields.find(({ option }) => option.positional && option.type === "file")?.field;

  let guess = "";
  files.addEventListener("change", () => {
    if (!main || !(["", guess].includes(main.text) || isRemoved(main.text))) return;
    guess = likelyInput(files) ?? (files.has(guess) ? guess : "");
    main.control.value = guess;
    clearComplaints(main.element);
  });

  return {
    element: card(`Options of ${app.name}`, fieldGrid(fields.map(({ field }) => field))),
    scope: "app",
    async fill(draft, shared) {
      const params = fields.map(({ option, field }) => {
        const removed = option.type.startsWith("file") && field.lines.find(isRemoved);
        if (removed) throw field.problem(`you have removed ${removed} from the job's files: name another`);
        const value = valueOf(option, field, draft, shared);
        if (option.required && value === undefined) throw field.problem(`This is needed for ${app.name}`);
        return [option.name, value];
      });
      draft.params = Object.fromEntries(params);
      const subjects = (main?.lines ?? []).map((name) => name.replace(/.*\/(?=.)/, ""));
      draft.name ||= shortName(`${app.name} ${subjects.join(", ")}`);
      // With it, an app can follow the absolute paths inside its files.
      const isAllShared = shared.shares.length === 1 && draft.inputs.every((input) => "path" in input);
      if (isAllShared) draft.inputs_folder ||= shared.shares[0].path;
    },
  };
}
