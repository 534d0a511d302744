// Parts of a screen that keep themselves up to date, for as long as somebody can see them.

import { willPass } from "../api/client.js";
import { h, patch } from "./dom.js";
import { sleep, whenVisible } from "./waiting.js";
import { button, failure, loading } from "./widgets.js";

const stampCheckMs = 250;
// The pause after a request is at least this many times what it took, so a master under load is asked less
// often.
const restPerWork = 10;
const longestRestMs = 20_000;

/** @typedef {{element: HTMLElement, refresh: () => void}} Live */

/**
 * @template T
 * @param {AbortSignal} signal Ends it.
 * @param {() => Promise<T>} load
 * @param {(data: T) => Child} render
 * @param {{everyMs?: number, stamp?: () => unknown, first?: Child}} options
 *   While `stamp` gives the same value, there is nothing new to load. `first` is shown until there is data.
 * @returns {Live}
 */
export function live(signal, load, render, { everyMs = 2000, stamp = Date.now, first = loading() } = {}) {
  const element = h("div", { class: "live" }, first);
  let outdated = new AbortController();
  const refresh = () => outdated.abort();
  signal.addEventListener("abort", refresh);

  /** Whether the data came. */
  async function show() {
    try {
      const data = await load();
      if (!outdated.signal.aborted) patch(element, render(data));
      return true;
    } catch (error) {
      if (!signal.aborted && !willPass(error)) patch(element, failure(error));
      return false;
    }
  }

  (async () => {
    for (await whenVisible(); !signal.aborted; await whenVisible()) {
      const { signal: wake } = (outdated = new AbortController());
      const [start, loadedAt] = [performance.now(), stamp()];
      const came = await show();
      const restMs = came ? Math.min(restPerWork * (performance.now() - start), longestRestMs) : 0;
      await sleep(Math.max(everyMs, restMs), wake);
      while (came && !wake.aborted && stamp() === loadedAt) await sleep(stampCheckMs, wake);
    }
  })();
  return { element, refresh };
}

/**
 * A live list, a page at a time. `restart` goes back to the first page, as after a change of filter.
 * @template Item
 * @template {Page<Item>} P
 * @param {AbortSignal} signal
 * @param {(after: string | null) => Promise<P & Page<Item>>} loadPage
 * @param {(items: Item[], page: P) => Child} render
 * @param {Parameters<typeof live>[3]} [options]
 */
export function livePages(signal, loadPage, render, options) {
  /** @type {string[]} */
  let trail = [];

  // The master bounds the work for a page, so an empty one need not be the last.
  async function load() {
    let page = await loadPage(trail.at(-1) ?? null);
    while (page.items.length === 0 && page.next) page = await loadPage(page.next);
    return page;
  }

  /** @param {string[]} cursors */
  function turnTo(cursors) {
    trail = cursors;
    list.refresh();
  }

  /** @param {string | null} next */
  function pager(next) {
    const here = trail;
    return h(
      "nav",
      { class: "pager", "aria-label": "Pages" },
      button("Previous", here.length > 0 && (() => turnTo(here.slice(0, -1)))),
      h("span", { class: "muted" }, `Page ${here.length + 1}`),
      button("Next", next !== null && (() => turnTo([...here, next]))),
    );
  }

  /** @param {P} page */
  const renderPage = (page) => [
    render(page.items, page),
    (page.next !== null || trail.length > 0) && pager(page.next),
  ];
  const list = live(signal, load, renderPage, options);
  return { ...list, restart: () => turnTo([]) };
}
