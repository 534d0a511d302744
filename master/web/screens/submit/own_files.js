// The files that only single packs get: by the patterns that the user gives, and as an earlier job had them.

import { Problem } from "../../api/client.js";
import { parseArray } from "../../text/quantities.js";
import { fillPlaceholders } from "../../text/words.js";

const mostOwnFiles = 1_000_000;
// A path that is absolute or leads upwards, on any system, up to its last part.
const outerFolders = /^(([a-z]:)?[/\\]|\.\.[/\\])(.*[/\\])?/i;

/** @typedef {{array?: string | null, table?: Table | null}} Packs */

/** @param {Packs} packs */
const indicesOf = ({ array, table }) => parseArray(array ?? `1-${table?.rows.length ?? 1}`);

/**
 * An earlier job's own files of its packs. Where one name stands for different files, as /a/scan and /b/scan both
 * arrive as "scan", it is ambiguous: such files cannot stand in the form's list.
 * @param {Submission} [old]
 */
export function ownFilesOf(old) {
  /** @type {Map<string, GridFile>} */
  const byName = new Map();
  const ambiguous = new Set();
  for (const file of Object.values(old?.pack_inputs ?? {}).flat()) {
    if (JSON.stringify(byName.get(file.name) ?? file) !== JSON.stringify(file)) ambiguous.add(file.name);
    byName.set(file.name, file);
  }
  const listed = [...byName.values()].filter(({ name }) => !ambiguous.has(name));
  return { listed, ambiguous, names: new Set(byName.keys()) };
}

/**
 * The inputs under each name of a file or a folder.
 * @param {Input[]} inputs
 */
function byEntry(inputs) {
  /** @type {Map<string, Input[]>} */
  const entries = new Map();
  for (const input of inputs) {
    for (let entry = input.name; entry; entry = entry.replace(/\/?[^/]*$/, "")) {
      if (!entries.get(entry)?.push(input)) entries.set(entry, [input]);
    }
  }
  return entries;
}

/**
 * Tells what a pack keeps of the earlier job's own files, or null if that job had no such pack.
 * @param {Draft & Packs} draft
 * @param {Submission} old
 * @param {Set<string>} ambiguous
 * @returns {(index: number) => Input[] | null}
 */
function keptFiles(draft, old, ambiguous) {
  const present = new Map(draft.inputs.map((input) => [input.name, input]));
  const clash = draft.inputs.find(({ name }) => ambiguous.has(name));
  if (clash)
    throw new Problem(`the packs have different files called ${clash.name}, so one cannot replace them`);
  const oldIndices = new Set(indicesOf(old));
  return (index) => {
    const rowOf = (/** @type {Packs} */ { table }) => JSON.stringify(table?.rows[index - 1]);
    if (!oldIndices.has(index) || rowOf(old) !== rowOf(draft)) return null;
    const files = old.pack_inputs[index] ?? [];
    return files.flatMap((file) => (ambiguous.has(file.name) ? file : (present.get(file.name) ?? [])));
  };
}

/**
 * Takes the packs' own files out of those that all packs get, and gives each to its pack. Returns the patterns
 * whose files arrive under another name.
 * @param {Draft & Packs} draft
 * @param {string[]} patterns
 * @param {Submission} [old]
 */
export function dealFiles(draft, patterns, old) {
  const { ambiguous, names } = ownFilesOf(old);
  const keepsAny = ambiguous.size > 0 || draft.inputs.some(({ name }) => names.has(name));
  if (patterns.length === 0 && !keepsAny) return [];
  const keptBy = old && keepsAny ? keptFiles(draft, old, ambiguous) : () => [];
  const entries = byEntry(draft.inputs);
  draft.pack_inputs = {};
  /** @type {Set<string>} */
  const renamed = new Set();
  let dealt = 0;
  for (const index of indicesOf(draft)) {
    const kept = keptBy(index);
    if (!kept && patterns.length === 0)
      throw new Problem(
        `pack ${index} is new or has another row, so give the pattern that names each pack's files`,
      );
    const named = patterns.flatMap((pattern) => {
      const path = fillPlaceholders(pattern, index, draft.table ?? undefined).replace(/^\.\/|\/$/g, "");
      const name = path.replace(outerFolders, "");
      if (name !== path) renamed.add(pattern);
      if (!entries.has(name))
        throw new Problem(`pack ${index} needs ${name}, which is not among the job's files`);
      return entries.get(name) ?? [];
    });
    draft.pack_inputs[index] = [...new Set([...named, ...(kept ?? [])])];
    if ((dealt += draft.pack_inputs[index].length) > mostOwnFiles)
      throw new Problem(`the packs have more than ${mostOwnFiles} files in all: split the job`);
  }
  const taken = new Set(Object.values(draft.pack_inputs).flat());
  draft.inputs = draft.inputs.filter((input) => !taken.has(input) && !names.has(input.name));
  return [...renamed];
}
