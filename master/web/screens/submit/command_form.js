// The fields for the user's own program.

import { bracedNames, joinWords, lowerCase, splitWords } from "../../text/words.js";
import { h, patch } from "../../ui/dom.js";
import { Field, fieldGrid, linesBox, textBox } from "../../ui/field.js";
import { whenSettled } from "../../ui/waiting.js";
import { card, messageOf, muted, notice, select } from "../../ui/widgets.js";
import { commandGroup, optionEntry, shortName } from "./options.js";
import { dealFiles } from "./own_files.js";
import { tableField } from "./table_field.js";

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

/** @param {JobOption[]} options @param {Submission} [old] @returns {import("./submit.js").AppForm} */
export function commandForm(options, old) {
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
  const described = options
    .filter(({ group }) => group === commandGroup)
    .map((each) => optionEntry(each, old));
  const own = new Field(
    "pack_inputs",
    "Files for single packs",
    linesBox("data/{index}.dat"),
    Object.keys(old?.pack_inputs ?? {}).length > 0
      ? "each pack keeps the files that it had to itself; new packs need a pattern for theirs"
      : "one pattern a line; each pack gets only its own of these",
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
    old?.table ?? null,
  );
  const words = h("div", { class: "live" });
  line.control.classList.add("code");
  const { argv: oldWords = [], input_paths: oldPaths = [] } = /** @type {Record<string, string[]>} */ (
    old?.params ?? {}
  );
  if (old) {
    line.preset(joinWords(oldWords), oldWords);
    kind.control.value = old.table ? "table" : old.array ? "array" : "once";
    [array.control.value, results.control.value] = [old.array ?? "", old.job_inputs.join("\n")];
  }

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

  const packs = [fieldGrid([kind, array]), table.element];
  const element = card("The command", [line.element, words, packs, fieldGrid(others)]);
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
      Object.assign(draft, { array: numbers, table: rows, job_inputs: results.lines });
      for (const { field, value } of described) draft[field.member] = value();
      const paths = [...new Set([...oldPaths, ...own.blame(() => dealFiles(draft, own.lines, old))])];
      draft.params = { argv, input_paths: paths.length > 0 ? paths : undefined };
    },
  };
}
