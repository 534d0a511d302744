// Getting results: into the page, or onto the user's disk.

import { h } from "../ui/dom.js";
import { post, request } from "./client.js";

const blobLifeMs = 60_000;

/** @param {Part[] | undefined} parts */
export const sizeOf = (parts) => (parts ?? []).reduce((sum, part) => sum + part.size, 0);

/**
 * A file's name as the end of a path in the API.
 * @param {string} name
 */
export const pathOf = (name) => name.split("/").map(encodeURIComponent).join("/");

/** @param {string} path @param {AbortSignal} signal @param {Record<string, string>} [headers] */
export const getBytes = (path, signal, headers) =>
  request("GET", path, { signal, headers }, (response) => response.arrayBuffer());

/**
 * Hands a file to the browser's own downloader, which cannot send the page's key and gets a ticket instead.
 * The page does not learn how the download ends.
 * @param {string} path
 * @param {string} name
 */
export async function download(path, name) {
  const { url } = await post("/tickets", { path: `/api/v1${path}` });
  h("a", { href: url, download: name.split("/").at(-1) }).click();
}

/** @param {Blob} blob @param {string} name */
export function saveBlob(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), blobLifeMs);
}

/** Whether `chooseTarget` works in this browser. */
export const canSaveItself = () => "showSaveFilePicker" in window;

/**
 * Asks where to save. Null if the user declines.
 * @param {string} name
 * @returns {Promise<any>}
 */
export async function chooseTarget(name) {
  try {
    return await /** @type {any} */ (window).showSaveFilePicker({ suggestedName: name });
  } catch (error) {
    if (error instanceof DOMException && error.name === "AbortError") return null;
    throw error;
  }
}

/**
 * Returns only when the whole file is in `target`.
 * @param {string} path
 * @param {any} target From `chooseTarget`.
 * @param {AbortSignal} signal
 * @param {(bytes: number) => void} onProgress
 */
export function saveInto(path, target, signal, onProgress) {
  let bytes = 0;
  const meter = new TransformStream({
    transform(piece, onward) {
      onProgress((bytes += piece.length));
      onward.enqueue(piece);
    },
  });
  return request("GET", path, { signal }, async (response) => {
    const body = /** @type {ReadableStream} */ (response.body);
    await body.pipeThrough(meter).pipeTo(await target.createWritable());
  });
}
