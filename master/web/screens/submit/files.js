// The files that the user has chosen or dropped for a job, and those that it keeps from an earlier one.

import { sizeOf } from "../../api/download.js";
import { counted, size } from "../../text/format.js";
import { attempt, openDialog } from "../../ui/dialog.js";
import { h, patch } from "../../ui/dom.js";
import { clearComplaints, Field, linesBox, textBox } from "../../ui/field.js";
import { button, complaintLine, muted, paragraph, select, selfNamed, toolbar } from "../../ui/widgets.js";

const mostListed = 50;
const mostSuggested = 300;
let listCount = 0;

/**
 * Whether `name` is `entry`, or lies in that folder.
 * @param {string} name
 * @param {string} entry
 */
export const isWithin = (name, entry) => name === entry || name.startsWith(`${entry}/`);

/** @param {Input} input @returns {input is LocalFile} */
export const isLocal = (input) => "file" in input;

/** @param {Input} input */
const topOf = ({ name }) => name.split("/")[0];

/** Files by their names in the job. Fires "change". */
export class FileSet extends EventTarget {
  /** @type {Map<string, Input>} */
  #files;

  /** @param {GridFile[]} kept Those of an earlier job. */
  constructor(kept) {
    super();
    this.#files = new Map(kept.map((file) => [file.name, file]));
    this.keptNames = new Set(this.names());
  }

  /** @param {string} entry A file or a folder. */
  has = (entry) => this.list().some(({ name }) => isWithin(name, entry));

  list = () => [...this.#files.values()];

  /**
   * A file takes the place of an earlier one of its name.
   * @param {LocalFile[]} files
   */
  add(files) {
    for (const local of files) this.#files.set(local.name, local);
    this.dispatchEvent(new Event("change"));
  }

  /** @param {string} entry A file or a folder. */
  remove(entry) {
    for (const name of this.#files.keys()) if (isWithin(name, entry)) this.#files.delete(name);
    this.dispatchEvent(new Event("change"));
  }

  /** The files and folders at the top, each with all that is in it. */
  entries() {
    /** @type {Map<string, Input[]>} */
    const entries = new Map();
    for (const input of this.#files.values()) {
      if (!entries.get(topOf(input))?.push(input)) entries.set(topOf(input), [input]);
    }
    return entries;
  }

  /** The names of files and folders, those nearest the top first. */
  names() {
    const paths = [...this.#files.keys()].map((name) => name.split("/"));
    const names = new Set(
      paths.flatMap((parts) => parts.map((_, depth) => parts.slice(0, depth + 1).join("/"))),
    );
    return [...names].sort((a, b) => a.split("/").length - b.split("/").length);
  }
}

/**
 * A button that opens the browser's chooser.
 * @param {string} label
 * @param {"file" | "files" | "folder"} kind
 * @param {(files: LocalFile[]) => void} onChoice
 */
export function chooser(label, kind, onChoice) {
  function onchange() {
    const files = [...(input.files ?? [])].map((file) => ({
      name: file.webkitRelativePath || file.name,
      file,
    }));
    input.value = "";
    if (files.length > 0) onChoice(files);
  }
  const input = h("input", {
    type: "file",
    hidden: true,
    multiple: kind === "files",
    webkitdirectory: kind === "folder",
    onchange,
  });
  return [button(label, () => input.click()), input];
}

/** @param {any} entry A FileSystemEntry. @returns {Promise<LocalFile[]>} */
async function filesUnder(entry) {
  if (entry.isFile)
    return [{ name: entry.fullPath.slice(1), file: await new Promise(entry.file.bind(entry)) }];
  const reader = entry.createReader();
  const found = [];
  // A folder is listed a hundred entries at a time.
  for (let some; (some = await new Promise(reader.readEntries.bind(reader))).length > 0; ) {
    found.push(...(await Promise.all(some.map(filesUnder))));
  }
  return found.flat();
}

/** @param {DataTransferItem} item */
async function droppedFiles(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  if (entry?.isDirectory) return filesUnder(entry);
  return file ? [{ name: file.name, file }] : [];
}

/**
 * Lets `element` take files that are dropped on it.
 * @param {HTMLElement} element
 * @param {(files: LocalFile[]) => void} onDrop
 */
function acceptDrops(element, onDrop) {
  element.ondragover = () => element.classList.add("dragged-over");
  element.ondragleave = () => element.classList.remove("dragged-over");
  element.ondrop = (event) => {
    element.classList.remove("dragged-over");
    const found = Promise.all([...(event.dataTransfer?.items ?? [])].map(droppedFiles));
    attempt(async () => {
      const files = (await found).flat();
      if (files.length > 0) onDrop(files);
    });
  };
  return element;
}

/** @param {(files: LocalFile[]) => void} onDrop @param {Child[]} content */
export const dropZone = (onDrop, ...content) => acceptDrops(h("div", { class: "drop-zone" }, content), onDrop);

/**
 * A browser does not tell that a chosen sim.py is from the folder src. If it were just added, the job would go on
 * running its old src/sim.py, so the user is asked.
 * @param {FileSet} files
 * @param {LocalFile[]} chosen
 */
async function addOrReplace(files, chosen) {
  const present = files.entries();
  const strays = new Set(chosen.map(topOf).filter((top) => !present.has(top)));
  const namesakes = [...files.keptNames]
    .filter((name) => name.includes("/") && strays.has(name.replace(/.*\//s, "")))
    .slice(0, mostSuggested)
    .filter(files.has);
  if (namesakes.length === 0) return files.add(chosen);
  const old = new Field("replaced", "The one to replace", select("The one to replace", selfNamed(namesakes)));
  const question = paragraph("The job has one of this name in a folder. Shall yours take its place?");
  if (
    !(await openDialog("Replace a file?", [question, old.element], { label: "Replace it" }, "Keep both")
      .closed)
  )
    return files.add(chosen);
  const folder = old.control.value.replace(/[^/]*$/, "");
  const fits = (/** @type {LocalFile} */ local) =>
    strays.has(topOf(local)) && files.keptNames.has(folder + topOf(local));
  files.add(chosen.filter(fits).map(({ name, file }) => ({ name: folder + name, file })));
  await addOrReplace(
    files,
    chosen.filter((local) => !fits(local)),
  );
}

/**
 * Whether an entry is as the earlier job had it.
 * @param {Input[]} contents
 * @param {Set<string>} keptNames
 */
function novelty(contents, keptNames) {
  const fresh = contents.filter(isLocal);
  const replaced = fresh.filter(({ name }) => keptNames.has(name)).length;
  const counts = { kept: contents.length - fresh.length, replaced, new: fresh.length - replaced };
  const given = Object.entries(counts).filter(([, number]) => number > 0);
  return given.map(([word, number]) => (given.length > 1 ? `${number} ${word}` : word));
}

/** @param {FileSet} files */
export function filesField(files) {
  /** @param {[string, Input[]]} entry */
  function line([name, contents]) {
    const bytes = contents.reduce(
      (sum, input) => sum + (isLocal(input) ? input.file.size : sizeOf(input.parts)),
      0,
    );
    const isFolder = contents[0].name !== name;
    const notes = [
      isFolder && counted(contents.length, "file"),
      contents.every((input) => "path" in input) ? "read in place" : size(bytes),
      ...(files.keptNames.size > 0 ? novelty(contents, files.keptNames) : []),
    ];
    const amount = muted(notes.filter(Boolean).join(", "));
    return h(
      "li",
      { "data-key": name },
      h("span", {}, name, isFolder && "/"),
      amount,
      button("Remove", () => files.remove(name), "quiet"),
    );
  }

  function update() {
    const entries = [...files.entries()];
    const rest = entries.slice(mostListed).map(([name]) => name);
    const removeRest = button("Remove", () => rest.forEach((name) => files.remove(name)), "quiet");
    patch(list, [
      entries.slice(0, mostListed).map(line),
      rest.length > 0 && h("li", {}, h("span", {}, `and ${rest.length} more`), removeRest),
    ]);
    clearComplaints(element);
  }

  const add = (/** @type {LocalFile[]} */ chosen) => addOrReplace(files, chosen);
  const buttons = toolbar(chooser("Choose files", "files", add), chooser("Choose a folder", "folder", add));
  const advice = muted(
    "Add all that the job reads: a STAR file needs its stacks. What the master has already is not sent again.",
  );
  const zone = dropZone(add, h("strong", {}, "Drop files and folders here"), buttons, advice);
  const list = h("ul", { class: "files plain" });
  const element = h("div", { class: "field", "data-member": "inputs" }, zone, complaintLine(), list);
  files.addEventListener("change", update);
  update();
  return element;
}

/**
 * A field that names one of the job's files, or one on each line, and can add them.
 * @param {string} member
 * @param {string} label
 * @param {string} help
 * @param {FileSet} files
 */
export function fileNameField(member, label, help, files, takesSeveral = false) {
  /** @param {LocalFile[]} chosen */
  function take(chosen) {
    const names = chosen.map(topOf);
    field.control.value = takesSeveral ? [...new Set([...field.lines, ...names])].join("\n") : names[0];
    clearComplaints(field.element);
    files.add(chosen);
  }
  const suggestions = h("datalist", { id: `names-${++listCount}` });
  const beside = [chooser("Choose", takesSeveral ? "files" : "file", take), suggestions];
  const field = new Field(member, label, takesSeveral ? linesBox("One a line") : textBox(), help, beside);
  field.control.setAttribute("list", suggestions.id);
  field.control.onfocus = () =>
    patch(
      suggestions,
      files
        .names()
        .slice(0, mostSuggested)
        .map((value) => h("option", { value })),
    );
  acceptDrops(field.element, take);
  return field;
}
