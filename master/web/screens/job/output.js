// What one pack prints, as it runs, and the files that it brings back.

import { get, patiently } from "../../api/client.js";
import { download, getBytes, sizeOf } from "../../api/download.js";
import { asPrinted, duration, size } from "../../text/format.js";
import { attemptButton } from "../../ui/dialog.js";
import { h, patch } from "../../ui/dom.js";
import { sleep, whenVisible } from "../../ui/waiting.js";
import { badge, card, failure, muted, notice, toolbar } from "../../ui/widgets.js";
import { canPreview, preview } from "./preview.js";
import { isFunction } from "./progress.js";
import { fileTable } from "./results.js";

const streamNames = /** @type {const} */ (["stdout", "stderr"]);
const shownBytes = 100_000;
const longPollMs = 10_000;
const liveGapMs = 300;
const waitingGapMs = 2000;
const mostPreviews = 4;
const cutMark = "[…]\n";

/** The end of a stream. It follows new text unless the reader has scrolled up. */
class StreamView {
  element = h("pre", { class: "stream", tabindex: 0 });
  decoder = new TextDecoder();
  text = "";
  offset = 0;

  clear() {
    Object.assign(this, { decoder: new TextDecoder(), text: "", offset: 0 });
    this.element.replaceChildren();
  }

  /** @param {number} offset Of `bytes` in the stream. @param {Uint8Array} bytes */
  add(offset, bytes) {
    if (bytes.length === 0) return;
    const { element } = this;
    const isAtEnd = element.scrollHeight - element.scrollTop - element.clientHeight < 8;
    this.text += (offset > this.offset ? cutMark : "") + this.decoder.decode(bytes, { stream: true });
    if (this.text.length > 2 * shownBytes) this.text = cutMark + this.text.slice(-shownBytes);
    this.offset = offset + bytes.length;
    this.print(asPrinted(this.text));
    if (isAtEnd) element.scrollTop = element.scrollHeight;
  }

  /**
   * Appends where it can, which keeps a selection.
   * @param {string} text
   */
  print(text) {
    const shown = this.element.firstChild;
    if (shown instanceof Text && text.startsWith(shown.data)) shown.appendData(text.slice(shown.length));
    else this.element.replaceChildren(text);
  }
}

/** @typedef {Record<typeof streamNames[number], StreamView>} Streams */

/**
 * Returns when the pack no longer runs.
 * @param {string} path
 * @param {Streams} streams
 * @param {AbortSignal} signal
 */
async function followRun(path, streams, signal) {
  for (let attempt = null; ; await sleep(liveGapMs, signal)) {
    await whenVisible();
    const query = {
      attempt,
      stdout: streams.stdout.offset,
      stderr: streams.stderr.offset,
      wait_ms: longPollMs,
    };
    /** @type {any} */
    const news = await patiently(() => get(`${path}/live`, query, signal));
    if (news.state !== "running") return;
    for (const name of streamNames) {
      if (news.attempt !== attempt) streams[name].clear();
      streams[name].add(
        news[name].offset,
        Uint8Array.from(atob(news[name].data), (byte) => byte.charCodeAt(0)),
      );
    }
    attempt = news.attempt;
  }
}

/** @param {string} path @param {Pack} pack @param {Streams} streams @param {AbortSignal} signal */
async function showStored(path, pack, streams, signal) {
  for (const name of streamNames) {
    const length = sizeOf(pack.products?.[`${name}_parts`]);
    const from = Math.max(length - shownBytes, 0);
    const read = () => getBytes(`${path}/${name}?round=${pack.round}`, signal, { Range: `bytes=${from}-` });
    const bytes = new Uint8Array(length > 0 ? await patiently(read) : []);
    streams[name].clear();
    streams[name].add(from, bytes);
  }
}

/**
 * The attempts that failed before the one that is shown, each with its streams to download.
 * @param {string} path @param {Pack} pack @param {AbortSignal} signal
 */
async function earlierAttempts(path, pack, signal) {
  if (pack.attempts < 2 && pack.state !== "waiting") return null;
  /** @type {{items: FailedAttempt[]}} */
  const { items } = await patiently(() => get(`${path}/failed-attempts`, { round: pack.round }, signal));
  const earlier = items.filter(({ number }) => number < pack.attempts || !pack.error);
  return earlier.map(({ number, worker, error, products }) => {
    const stored = streamNames.filter((name) => sizeOf(products?.[`${name}_parts`]) > 0);
    const saving = stored.map((name) => {
      const address = `${path}/${name}?round=${pack.round}&attempt=${number}`;
      const save = () => download(address, `${pack.index}.attempt-${number}.${name}.txt`);
      return attemptButton(`${name} of attempt ${number}`, save, "link small");
    });
    return toolbar(muted(`Attempt ${number} failed on ${worker}: ${error}`), saving);
  });
}

/** @param {import("./job.js").JobView} view */
export function outputPart(view) {
  const streams = { stdout: new StreamView(), stderr: new StreamView() };
  const [head, foot] = [h("div", { class: "live" }), h("div", { class: "live" })];
  const history = h("div", { class: "live" });
  // A function's stdout is its interpreter's report. All that the calls print is in stderr.
  const shownStreams = streamNames.filter((name) => name === "stderr" || !isFunction(view.job));
  const panes = shownStreams.map((name) =>
    h(
      "div",
      { "aria-label": name, role: "group" },
      muted(isFunction(view.job) ? "What the calls printed" : name),
      streams[name].element,
    ),
  );
  const body = h("div", { class: "pair" }, panes);
  const previews = h("div", { class: "pair" });
  const element = h(
    "div",
    { hidden: true, tabindex: -1 },
    card("Output", [head, body, history, foot, previews]),
  );
  const isCommand = !view.job.has_outputs;
  let watching = new AbortController();
  view.signal.addEventListener("abort", () => watching.abort());
  /** @type {{index: number, isChosen: boolean, isRunning: boolean} | null} */
  let shown = null;

  /** @param {Pack} pack */
  const filesOf = (pack) => (isCommand && !isFunction(view.job) ? (pack.products?.files ?? []) : []);

  /** @param {string} path @param {Pack} pack @param {AbortSignal} signal */
  function showPreviews(path, pack, signal) {
    const files = filesOf(pack).filter(canPreview).slice(0, mostPreviews);
    previews.replaceChildren(
      ...files.map((file) => h("div", {}, muted(file.name), preview(file, `${path}/files`, signal))),
    );
  }

  /** @param {string} path @param {Pack} pack */
  function describe(path, pack) {
    const notes = [
      pack.worker && `on ${pack.worker}`,
      pack.runtime !== null && duration(pack.runtime),
      pack.cpu_time !== null && `${duration(pack.cpu_time)} of processor time`,
      pack.peak_memory_bytes !== null && `${size(pack.peak_memory_bytes)} of memory at its peak`,
    ];
    const values = view.job.columns.map((name, place) => `${name} = ${pack.values?.[place]}`);
    const stored = shownStreams.filter((name) => sizeOf(pack.products?.[`${name}_parts`]) > 0);
    const saving = stored.map((name) =>
      attemptButton(
        `Download ${name}`,
        () => download(`${path}/${name}?round=${pack.round}`, `${pack.index}.${name}.txt`),
        "link small",
      ),
    );
    const title = [
      h("strong", {}, `Pack ${pack.index}`),
      badge(pack.state),
      muted([...notes, ...values].filter(Boolean).join(" · ")),
    ];
    patch(head, [toolbar(title, saving), pack.error && notice("error", pack.error)]);
    const files = filesOf(pack);
    patch(foot, files.length > 0 && fileTable(files, `${path}/files`));
  }

  /** @param {number} index @param {number | undefined} round @param {boolean} isChosen */
  async function watch(index, round, isChosen) {
    watching.abort();
    const { signal } = (watching = new AbortController());
    const mine = { index, isChosen, isRunning: true };
    shown = mine;
    const path = `${view.path}/packs/${index}`;
    element.hidden = false;
    for (const name of streamNames) streams[name].clear();
    previews.replaceChildren();
    try {
      // A retry makes an ended pack run again, so each change of the job gets another look.
      for (
        let seen = "", stamp = "";
        !signal.aborted;
        await sleep(mine.isRunning ? liveGapMs : waitingGapMs, signal)
      ) {
        if (!mine.isRunning && stamp === view.stamp()) continue;
        await whenVisible();
        stamp = view.stamp();
        /** @type {Pack} */
        const pack = await patiently(() => get(path, { round }, signal));
        mine.isRunning = pack.state === "running";
        describe(path, pack);
        if (seen !== JSON.stringify(pack)) showPreviews(path, pack, signal);
        patch(history, await earlierAttempts(path, pack, signal));
        if (mine.isRunning) await followRun(path, streams, signal);
        else if (seen !== JSON.stringify(pack)) await showStored(path, pack, streams, signal);
        seen = JSON.stringify(pack);
      }
    } catch (error) {
      mine.isRunning = false;
      if (signal.aborted) return;
      patch(head, failure(error));
      patch(history, null);
      patch(foot, null);
    }
  }

  return {
    element,
    /**
     * The user's own choice, which stays.
     * @param {number} index
     * @param {number} [round]
     */
    show(index, round) {
      watch(index, round, true);
      element.focus({ preventScroll: true });
      element.scrollIntoView({ block: "start" });
    },
    /**
     * What to show of a command until the user chooses.
     * @param {PackId} pack
     */
    suggest({ index, round }) {
      const isFree =
        !shown ||
        (!shown.isChosen && !shown.isRunning && shown.index !== index && !element.matches(":focus-within"));
      if (isCommand && isFree && !view.signal.aborted) watch(index, round, false);
    },
  };
}
