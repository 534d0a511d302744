// The fields for the user's own program.

import { Problem } from "../../api/client.js";
import { parseArray } from "../../text/quantities.js";
import { bracedNames, fillPlaceholders, lowerCase, splitWords } from "../../text/words.js";
import { h, patch } from "../../ui/dom.js";
import { Field, linesBox, textBox } from "../../ui/field.js";
import { whenSettled } from "../../ui/waiting.js";
import { card, messageOf, muted, notice, select } from "../../ui/widgets.js";
import { commandGroup, optionEntry, shortName } from "./options.js";
import { tableField } from "./table_field.js";

const mostOwnFiles = 1_000_000;
// A path that is absolute or leads upwards, on any system, up to its last part.
const outerFolders = /^(([a-z]:)?[/\\]|\.\.[/\\])(.*[/\\])?/i;

/**
 * Takes the files that the patterns name out of those that all packs get, and gives each to its own pack.
 * @param {Draft} draft
 * @param {string[]} patterns
 * @param {Iterable<number>} indices
 * @param {Table} [table]
 */
function dealFiles(draft, patterns, indices, table) {
  /** @type {Map<string, Draft["inputs"]>} */
  const byEntry = new Map();
  for (const input of draft.inputs) {
    for (let entry = input.name; entry; entry = entry.replace(/\/?[^/]*$/, "")) {
      if (!byEntry.get(entry)?.push(input)) byEntry.set(entry, [input]);
    }
  }
  draft.pack_inputs = {};
  const renamed = new Set();
  let dealt = 0;
  for (const index of indices) {
    const own = patterns.flatMap((pattern) => {
      const path = fillPlaceholders(pattern, index, table).replace(/^\.\/|\/$/g, "");
      const name = path.replace(outerFolders, "");
      if (name !== path) renamed.add(pattern);
      if (!byEntry.has(name))
        throw new Problem(`pack ${index} needs ${name}, which is not among the job's files`);
      return byEntry.get(name) ?? [];
    });
    draft.pack_inputs[index] = [...new Set(own)];
    if ((dealt += own.length) > mostOwnFiles)
      throw new Problem(`the packs have more than ${mostOwnFiles} files in all: split the job`);
  }
  const taken = new Set(Object.values(draft.pack_inputs).flat());
  draft.inputs = draft.inputs.filter((input) => !taken.has(input));
  if (renamed.size > 0) Object.assign(/** @type {object} */ (draft.params), { input_paths: [...renamed] });
}

/** @param {string[]} words @param {string[]} known The names that braces may hold. */
function wordsPreview(words, known) {
  const unknown = [...new Set(words.flatMap(bracedNames))].filter(
    (name) => /^[\w.-]+$/.test(name) && !known.map(lowerCase).includes(lowerCase(name)),
  );
  return [
    words.length > 0 &&
      h(
        "ol",
        { class: "words plain", "aria-label": "Words" },
        words.map((word) => h("li", {}, word)),
      ),
    unknown.map((name) =>
      notice(
        "warning",
        `{${name}} names no column, so it stays as it is. These are known: ${known.join(", ")}.`,
      ),
    ),
  ];
}

/** @param {JobOption[]} options @returns {import("./submit.js").AppForm} */
export function commandForm(options) {
  const line = new Field(
    "params",
    "Command (required)",
    linesBox("./sim.sh --seed {index}"),
    "Quotes work as in a shell, but nothing is expanded. {index} and {column} are filled in for each pack",
  );
  const kinds = { once: "One pack", array: "One for each number", table: "One for each row of a table" };
  const kind = new Field(
    "kind",
    "Packs",
    select("Packs", kinds, () => update()),
  );
  const array = new Field("array", "Numbers", textBox("1-100"), "also 0-90:10 or 1,5,10-20");
  const described = options.filter(({ group }) => group === commandGroup).map(optionEntry);
  const own = new Field(
    "pack_inputs",
    "Files for single packs",
    linesBox("data/{index}.dat"),
    "one pattern a line; each pack gets only its own of these",
  );
  const results = new Field(
    "job_inputs",
    "Results of other jobs",
    linesBox("job:12/{index}/part.txt"),
    "one a line; job:12 is all of that job's, in the folder job-12",
  );
  const others = [...described.map(({ field }) => field), own, results];
  const table = tableField(
    () => [line, ...others].flatMap((field) => bracedNames(field.text)),
    () => update(),
  );
  const words = h("div", { class: "live" });
  line.control.classList.add("code");

  function update() {
    array.element.hidden = kind.text !== "array";
    table.element.hidden = kind.text !== "table";
    const columns = kind.text === "table" ? (table.preview()?.columns ?? []) : [];
    try {
      patch(words, wordsPreview(splitWords(line.text), [...new Set(["index", ...columns])]));
    } catch (error) {
      patch(words, muted(messageOf(error)));
    }
  }

  const more = h(
    "div",
    { class: "fields" },
    others.map((field) => field.element),
  );
  const element = card("The command", [
    line.element,
    words,
    h("div", { class: "fields" }, kind.element, array.element),
    table.element,
    more,
  ]);
  element.oninput = whenSettled(update);
  update();

  return {
    element,
    scope: "command",
    async fill(draft) {
      const argv = line.read(splitWords);
      if (!argv?.length) throw line.problem("type the program and its arguments");
      if (kind.text === "array" && !array.text) throw array.problem("say which numbers, such as 1-100");
      const rows = kind.text === "table" ? await table.read() : undefined;
      const numbers = kind.text === "array" ? array.text : undefined;
      draft.name ||= shortName(line.text);
      Object.assign(draft, { params: { argv }, array: numbers, table: rows, job_inputs: results.lines });
      for (const { field, value } of described) draft[field.member] = value();
      own.read(() => dealFiles(draft, own.lines, parseArray(numbers ?? `1-${rows?.rows.length ?? 1}`), rows));
    },
  };
}
