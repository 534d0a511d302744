// What a job has made so far: pictures, curves and files.

import { getAll } from "../../api/client.js";
import { download, getBytes, pathOf, sizeOf } from "../../api/download.js";
import { count, size } from "../../text/format.js";
import { attemptButton } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { live } from "../../ui/live.js";
import { button, card, muted, table } from "../../ui/widgets.js";
import { archiveButtons } from "./archive.js";
import { classesCard, classesOf } from "./classes.js";
import { fscChart, historyCharts } from "./curves.js";
import { canPreview, openPreview } from "./preview.js";
import { isFunction } from "./progress.js";

const mostFilesListed = 200;
const mostPreviews = 12;
const mostShownBytes = 32 << 20;

/** @param {GridFile[]} all @param {string} route Where the API has them. */
export function fileTable(all, route) {
  /** @param {GridFile} file */
  const saving = ({ name, path }) =>
    !path && attemptButton("Download", () => download(`${route}/${pathOf(name)}`, name));
  /** @param {GridFile} file */
  const actions = (file) => [
    canPreview(file) && button("Preview", () => openPreview(file, route)),
    saving(file),
  ];
  const files = all.filter((file) => !file.name.endsWith("/"));
  const list = table(files.slice(0, mostFilesListed), (file) => file.name, [
    {
      title: "File",
      cell: ({ name, path }) => [name, path && muted(`Written to ${path}`)],
      look: "lead filling",
    },
    { title: "Size", cell: (file) => size(sizeOf(file.parts)), look: "number" },
    { title: "Actions", cell: actions, look: "actions slim" },
  ]);
  return [
    list,
    files.length > mostFilesListed &&
      muted(`The archive has these and ${count(files.length - mostFilesListed)} more.`),
  ];
}

/**
 * Those in folders, such as each iteration's, stand under a fold.
 * @param {GridFile[]} files
 * @param {string} route
 */
function outputList(files, route) {
  const [top, nested] = [false, true].map((isNested) =>
    files.filter((file) => file.name.includes("/") === isNested),
  );
  if (top.length === 0 || nested.length === 0) return fileTable(files, route);
  return [
    fileTable(top, route),
    h("details", {}, h("summary", {}, `${count(nested.length)} more in folders`), fileTable(nested, route)),
  ];
}

/** Fetches the outputs that the page draws, each once for as long as it stays the same. */
export class ShownFiles {
  /** @type {Map<string, {version: string, bytes: ArrayBuffer, url?: string}>} */
  known = new Map();

  /** @param {import("./job.js").JobView} view */
  constructor(view) {
    this.view = view;
    view.signal.addEventListener("abort", () =>
      this.known.forEach(({ url }) => URL.revokeObjectURL(url ?? "")),
    );
  }

  /** @param {GridFile} file */
  async load({ name, parts }) {
    const [old, version] = [this.known.get(name), JSON.stringify(parts)];
    if (old?.version === version) return old;
    const fresh = {
      version,
      bytes: await getBytes(`${this.view.path}/outputs/${pathOf(name)}`, this.view.signal),
      url: "",
    };
    URL.revokeObjectURL(old?.url ?? "");
    this.known.set(name, fresh);
    return fresh;
  }

  /**
   * Whatever the bytes are, under this type they can only be a picture.
   * @param {GridFile} file
   */
  async picture(file) {
    const entry = await this.load(file);
    entry.url ||= URL.createObjectURL(new Blob([entry.bytes], { type: "image/png" }));
    return { name: file.name, url: entry.url };
  }

  /** @param {GridFile} file */
  async text(file) {
    return new TextDecoder().decode((await this.load(file)).bytes);
  }
}

/**
 * Those of the last sorting, if the job has one.
 * @param {GridFile[]} files
 * @param {ShownFiles} shown
 */
async function loadClasses(files, shown) {
  const named = (/** @type {string} */ name) => files.find((file) => file.name === name);
  const folder = ["", "class3d/"].find(
    (each) => named(`${each}classes.csv`) && named(`${each}classified.star`),
  );
  if (folder === undefined) return null;
  const listed = classesOf(await shown.text(/** @type {GridFile} */ (named(`${folder}classes.csv`))));
  const classes = listed.map(async (each) => {
    const picture = named(`${folder}classes/${String(each.number).padStart(3, "0")}.png`);
    return { ...each, url: picture ? (await shown.picture(picture)).url : "" };
  });
  return { folder, classes: await Promise.all(classes) };
}

/** @param {{name: string, url: string}} picture */
function previewCard({ name, url }) {
  const title = name.includes("/") ? `Preview of ${name.slice(0, name.lastIndexOf("/"))}` : "Preview";
  return card(title, h("img", { class: "preview", src: url, alt: title }));
}

/** @param {import("./job.js").JobView} view */
export function resultsPart(view) {
  const { path, signal } = view;
  const isCommand = !view.job.has_outputs;
  const shown = new ShownFiles(view);
  /** @type {Set<number>} */
  const clickedClasses = new Set();

  async function load() {
    /** @type {[GridFile[], Step[]]} */
    const [files, steps] = isCommand
      ? [[], []]
      : await Promise.all([getAll(`${path}/outputs`, signal), getAll(`${path}/history`, signal)]);
    const readable = files.filter((file) => !file.path && sizeOf(file.parts) <= mostShownBytes);
    const previews = readable.filter((file) => /(^|\/)preview\.png$/.test(file.name)).slice(0, mostPreviews);
    const fsc = readable.find((file) => file.name === "fsc.csv");
    return {
      files,
      steps,
      pictures: await Promise.all(previews.map((file) => shown.picture(file))),
      fsc: fsc && (await shown.text(fsc)),
      sorted: await loadClasses(readable, shown),
    };
  }

  /** @param {Awaited<ReturnType<typeof load>>} results */
  function render({ files, steps, pictures, fsc, sorted }) {
    const { job } = view;
    if (isFunction(job)) return null;
    if (isCommand ? job.packs.done + job.packs.failed === 0 : files.length === 0 && steps.length < 2)
      return null;
    const panels = [...pictures.map(previewCard), fsc && fscChart(fsc), ...historyCharts(steps)].filter(
      Boolean,
    );
    const layout =
      "The archive has a folder for each pack, with its stdout, stderr and collected files, and packs.csv. Choose a pack below for its files alone.";
    const body = isCommand ? h("p", { class: "muted" }, layout) : outputList(files, `${path}/outputs`);
    return [
      sorted && classesCard(view, sorted.folder, sorted.classes, clickedClasses),
      panels.length > 0 && h("div", { class: "pair" }, panels),
      (isCommand || files.length > 0) && card("Results", body, archiveButtons(job)),
    ];
  }

  return live(signal, load, render, { everyMs: isCommand ? 500 : 3000, stamp: view.stamp, first: null });
}
