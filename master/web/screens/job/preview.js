// A look into a file of results. Whatever the file holds, it reaches the screen only as text or as pixels.

import { patiently, Problem } from "../../api/client.js";
import { getBytes, pathOf, sizeOf } from "../../api/download.js";
import { asPrinted, count, size } from "../../text/format.js";
import { tableInCsv, tableInJson } from "../../text/tables.js";
import { cellTable } from "../../ui/cells.js";
import { openDialog } from "../../ui/dialog.js";
import { h, patch } from "../../ui/dom.js";
import { loading, messageOf, muted } from "../../ui/widgets.js";

const mostTextBytes = 128 << 10;
const mostPictureBytes = 16 << 20;
const mostPixels = 64e6;
const longestSide = 2000;
const mostRows = 100;
const pictureEndings = /\.(png|jpe?g|gif|webp|bmp|svg)$/i;
const binaryEndings =
  /\.(mrcs?|h5|hdf5?|nii|np[yz]|cs|tiff?|pdf|glb|zip|tar|t?gz|xz|zst|bz2|pkl|parquet|xlsx)$/i;

/** @param {GridFile} file */
export const canPreview = ({ name, path, parts }) => !path && sizeOf(parts) > 0 && !binaryEndings.test(name);

/**
 * An SVG runs no script as an image, and nobody can open a canvas as a document.
 * @param {string} name
 * @param {ArrayBuffer} bytes
 */
async function picture(name, bytes) {
  const image = new Image();
  image.src = URL.createObjectURL(
    new Blob([bytes], { type: /svg$/i.test(name) ? "image/svg+xml" : "image/png" }),
  );
  await new Promise((resolve) => (image.onload = image.onerror = resolve));
  URL.revokeObjectURL(image.src);
  const { naturalWidth: width, naturalHeight: height } = image;
  if (width * height === 0) throw new Problem("the browser cannot read this as a picture");
  if (width * height > mostPixels)
    throw new Problem(`with ${count(width)} × ${count(height)} pixels it is too large for a preview`);
  const scale = Math.min(longestSide / Math.max(width, height), 1);
  const sides = { width: Math.ceil(scale * width), height: Math.ceil(scale * height) };
  const canvas = h("canvas", { ...sides, role: "img", "aria-label": name });
  canvas.getContext("2d")?.drawImage(image, 0, 0, sides.width, sides.height);
  return canvas;
}

/** @param {ArrayBuffer} bytes They may end within a letter. */
function decoded(bytes) {
  const mark = new Uint8Array(bytes.slice(0, 2)).join();
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[mark] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes, { stream: true });
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

/** @param {string} name @param {string} text */
function tableIn(name, text) {
  if (/\.[ct]sv$/i.test(name)) return tableInCsv(text);
  if (/\.(jsonl|ndjson)$/i.test(name)) return tableInJson(text.split("\n").filter((line) => line.trim()));
  return /\.json$/i.test(name) ? tableInJson([text]) : null;
}

/** @param {string} name @param {ArrayBuffer} bytes @param {number} wholeSize */
function textOrTable(name, bytes, wholeSize) {
  const text = decoded(bytes);
  if (text.includes("\0")) throw new Problem("this is neither text nor a picture, so it has no preview");
  const isCut = bytes.byteLength < wholeSize;
  const table = tableIn(name, isCut ? text.slice(0, text.lastIndexOf("\n") + 1) : text);
  const plain = h("pre", { class: "stream", tabindex: 0 }, asPrinted(text));
  return [
    table
      ? [cellTable(table, mostRows), h("details", {}, h("summary", { class: "small" }, "As text"), plain)]
      : plain,
    isCut && muted(`Only the first ${size(bytes.byteLength)} of ${size(wholeSize)} are read.`),
  ];
}

/** @param {GridFile} file @param {string} route @param {AbortSignal} signal */
async function contentOf({ name, parts }, route, signal) {
  const [wholeSize, isPicture] = [sizeOf(parts), pictureEndings.test(name)];
  if (isPicture && wholeSize > mostPictureBytes)
    throw new Problem(`a picture of more than ${size(mostPictureBytes)} has no preview: download it`);
  const range = isPicture ? undefined : { Range: `bytes=0-${Math.min(wholeSize, mostTextBytes) - 1}` };
  const bytes = await patiently(() => getBytes(`${route}/${pathOf(name)}`, signal, range));
  return isPicture ? picture(name, bytes) : textOrTable(name, bytes, wholeSize);
}

/** @param {GridFile} file @param {string} route Where the API has it. @param {AbortSignal} signal */
export function preview(file, route, signal) {
  const element = h(
    "div",
    { class: "file-preview", role: "group", "aria-label": `Preview of ${file.name}` },
    loading(),
  );
  contentOf(file, route, signal).then(
    (content) => patch(element, content),
    (error) => patch(element, muted(messageOf(error))),
  );
  return element;
}

/** @param {GridFile} file @param {string} route */
export function openPreview(file, route) {
  const stop = new AbortController();
  openDialog(file.name, preview(file, route, stop.signal)).closed.then(() => stop.abort());
}
