// Sends files as blobs. Only those that the master lacks travel, so an upload that broke off goes on where it
// was.

import { call, checkAnswer, keyHeader, patiently, Problem, savedKey, unreachable } from "./client.js";

const blobBytes = 16 << 20; // As the command line cuts, so that neither sends what the other has.
const leastBlobBytes = 256 << 10;
const batchBytes = 64 << 20;
const batchBlobs = 500;
const parallelRequests = 4; // Of the six connections that a browser allows.

/** @typedef {{name: string, bytes: Blob, part: Part}} Piece */
/** @typedef {{done: number, total: number, setback: string}} Progress In bytes. */

/** @param {BufferSource} bytes */
export async function sha256(bytes) {
  if (!isSecureContext)
    throw new Problem("the browser allows this only over https, or on the master's own machine");
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @param {string} name */
const unreadable = (name) =>
  new Problem(`${name} has changed or gone since it was chosen: add it again when it is complete`, "inputs");

/** @param {string} name @param {Blob} bytes */
const read = (name, bytes) => bytes.arrayBuffer().catch(() => Promise.reject(unreadable(name)));

/**
 * A browser does not tell a file's run bit, so scripts and programs get one.
 * @param {LocalFile} local
 */
async function isProgram({ name, file }) {
  const start = new TextDecoder().decode(await read(name, file.slice(0, 4)));
  return start.startsWith("#!") || start === "\x7fELF";
}

/** @template T @param {T[]} items @param {(item: T) => Promise<unknown>} work */
async function inParallel(items, work) {
  const queue = items.values();
  const lane = async () => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: parallelRequests }, lane));
}

/** @param {Piece[]} pieces */
function* inBatches(pieces) {
  for (let first = 0, end = 0; first < pieces.length; first = end) {
    for (let bytes = 0; end < pieces.length && bytes < batchBytes && end - first < batchBlobs; end++) {
      bytes += pieces[end].part.size;
    }
    yield pieces.slice(first, end);
  }
}

/**
 * Unlike fetch, XMLHttpRequest tells how far an upload is.
 * @param {Piece} piece
 * @param {AbortSignal} signal
 * @param {(bytes: number) => void} onProgress
 */
async function putBlob({ name, bytes, part }, signal, onProgress) {
  const body = await read(name, bytes);
  signal.throwIfAborted();
  const put = new XMLHttpRequest();
  const abort = () => put.abort();
  signal.addEventListener("abort", abort);
  put.open("PUT", `/api/v1/blobs/${part.sha256}`);
  put.setRequestHeader(keyHeader, savedKey() ?? "");
  put.upload.onprogress = (event) => onProgress(event.loaded);
  await new Promise((resolve) => {
    put.onloadend = resolve;
    put.send(new Blob([body]));
  });
  signal.removeEventListener("abort", abort);
  signal.throwIfAborted();
  if (put.status === 0) throw unreachable();
  checkAnswer(put.status, put.responseText);
}

/** @param {Piece[]} pieces @param {AbortSignal} signal @param {(progress: Progress) => void} report */
async function sendPieces(pieces, signal, report) {
  const total = pieces.reduce((sum, piece) => sum + piece.part.size, 0);
  let done = 0;
  /** @param {number} bytes */
  const advance = (bytes) => report({ done: (done += bytes), total, setback: "" });
  /** @param {Problem} problem */
  const wait = (problem) => report({ done, total, setback: problem.message });

  for (const batch of inBatches(pieces)) {
    await inParallel(
      batch,
      async ({ name, bytes, part }) => (part.sha256 = await sha256(await read(name, bytes))),
    );
    const body = { blobs: batch.map((piece) => piece.part.sha256) };
    const missing = new Set(
      (await patiently(() => call("POST", "/missing-blobs", { body, signal }), wait)).blobs,
    );
    await inParallel(batch, async (piece) => {
      let counted = 0;
      /** @param {number} sent */
      const count = (sent) => {
        advance(sent - counted);
        counted = sent;
      };
      if (missing.delete(piece.part.sha256)) await patiently(() => putBlob(piece, signal, count), wait);
      count(piece.part.size);
    });
  }
}

/**
 * A browser notices a change only by the file's time, which a program that has mapped it leaves as it is. So
 * a file of several blobs is read once more, lest they be of different versions.
 * @param {Piece[]} pieces
 * @param {AbortSignal} signal
 */
function requireUnchanged(pieces, signal) {
  /** @param {Piece} piece @param {number} place */
  const hasNeighbour = ({ name }, place) => [pieces[place - 1]?.name, pieces[place + 1]?.name].includes(name);
  return inParallel(pieces.filter(hasNeighbour), async ({ name, bytes, part }) => {
    signal.throwIfAborted();
    if ((await sha256(await read(name, bytes))) !== part.sha256) throw unreadable(name);
  });
}

/**
 * @param {LocalFile[]} files
 * @param {AbortSignal} signal
 * @param {(progress: Progress) => void} report
 * @returns {Promise<Map<LocalFile, GridFile>>}
 */
export async function upload(files, signal, report, cutAt = blobBytes) {
  const uploaded = new Map();
  /** @type {Piece[]} */
  const pieces = [];
  await inParallel(files, async (local) => {
    const { name, file } = local;
    const parts = [];
    for (let offset = 0; offset < file.size; offset += cutAt) {
      const bytes = file.slice(offset, offset + cutAt);
      const part = { size: bytes.size };
      parts.push(part);
      pieces.push({ name, bytes, part });
    }
    const modified_us = 1000 * file.lastModified || 1; // 0 would stand for an unknown time.
    uploaded.set(local, { name, parts, executable: await isProgram(local), modified_us });
  });
  try {
    await sendPieces(pieces, signal, report);
    await requireUnchanged(pieces, signal);
    return uploaded;
  } catch (error) {
    const isLimitedByProxy = error instanceof Problem && error.status === 413 && cutAt > leastBlobBytes;
    if (!isLimitedByProxy) throw error;
    return upload(files, signal, report, cutAt / 4);
  }
}
