// The pieces that screens are made of.

import { sentence } from "../text/format.js";
import { h } from "./dom.js";

export const brand = () =>
  h("span", { class: "brand" }, h("img", { src: "/page/icon.svg", alt: "" }), "Traygrid");

export const loading = () => h("p", { class: "loading muted", "data-key": "loading" }, "Loading…");

/** @param {Child[]} parts They stand one below the other. */
export const stack = (...parts) => h("div", { class: "stack" }, parts);

/** @param {Child[]} controls They stand side by side. */
export const toolbar = (...controls) => h("div", { class: "tools" }, controls);

/** @param {Child[]} text */
export const paragraph = (...text) => h("p", {}, text);

/** It takes no room while it is empty. */
export const complaintLine = () => h("p", { class: "complaint", role: "alert" });

/** @param {string} state */
export const badge = (state) => h("span", { class: `badge ${state}` }, state.replace("-", " "));

/** @param {Child[]} text */
export const muted = (...text) => h("div", { class: "muted small" }, text);

/** @param {"info" | "warning" | "error"} kind @param {Child[]} text */
export const notice = (kind, ...text) => h("div", { class: `notice ${kind}`, "data-key": kind }, text);

/** @param {unknown} error */
export const messageOf = (error) => sentence(error instanceof Error ? error.message : String(error));

/** @param {unknown} error */
export const failure = (error) => notice("error", messageOf(error));

/** @param {string} title @param {Child[]} advice */
export const emptyState = (title, ...advice) =>
  h(
    "div",
    { class: "empty", "data-key": "empty" },
    h("strong", {}, title),
    h("p", { class: "muted" }, advice),
  );

/** @param {string} title @param {Child[]} tools */
export const heading = (title, ...tools) =>
  h("div", { class: "heading" }, h("h1", {}, title), toolbar(tools));

/** @param {string} title @param {Child} content @param {Child[]} tools */
export function card(title, content, ...tools) {
  const head = h("div", { class: "heading" }, h("h2", {}, title), toolbar(tools));
  return h("section", { class: "card", "aria-label": title, "data-key": title }, head, content);
}

/**
 * Without an action it is dimmed, but keeps the focus.
 * @param {string} label
 * @param {(() => unknown) | false} action
 * @param {string} [look] "primary", "danger", "quiet" or "link"
 */
export const button = (label, action, look) =>
  h(
    "button",
    { type: "button", class: look, "aria-disabled": !action && "true", onclick: action && (() => action()) },
    label,
  );

/** @param {string} label @param {Record<string, string>} addresses By name. @param {string} [current] */
export function tabs(label, addresses, current) {
  const links = Object.entries(addresses).map(([name, href]) =>
    h("a", { href, "aria-current": name === current && "page" }, name),
  );
  return h("nav", { class: "tabs", "aria-label": label }, links);
}

/**
 * @param {string} label
 * @param {Record<string, string>} options Their names, by value.
 * @param {() => void} [onchange]
 */
export function select(label, options, onchange) {
  const items = Object.entries(options).map(([value, name]) => h("option", { value }, name));
  return h("select", { "aria-label": label, onchange }, items);
}

/** @param {string[]} values Options of a `select` that go by their values. */
export const selfNamed = (values) => Object.fromEntries(values.map((value) => [value, value]));

/** @param {string[]} states @param {() => void} onchange */
export const stateFilter = (states, onchange) =>
  select("State", { "": "Any state", ...selfNamed(states) }, onchange);

/** @param {string} placeholder @param {() => void} oninput */
export const searchBox = (placeholder, oninput) =>
  h("input", { type: "search", "aria-label": "Search", placeholder, oninput });

/**
 * Names with their values, less those that have none.
 * @param {Record<string, Child>} values
 */
export function facts(values) {
  const given = Object.entries(values).filter(([, value]) => value || value === 0);
  const pairs = given.map(([name, value]) =>
    h("div", { "data-key": name }, h("dt", {}, name), h("dd", {}, value)),
  );
  return h("dl", { class: "facts" }, pairs);
}

/**
 * @param {string} label
 * @param {number} total
 * @param {Record<string, number>} shares By the state that colours them.
 */
export function meter(label, total, shares) {
  const percent = (/** @type {number} */ share) => (total > 0 ? (100 * share) / total : 0);
  const bars = Object.entries(shares).map(([state, share]) =>
    h("span", { class: state, style: `width: ${percent(share)}%` }),
  );
  const now = Math.round(percent(Object.values(shares)[0]));
  return h("div", { class: "meter", role: "progressbar", "aria-label": label, "aria-valuenow": now }, bars);
}

/** @template Item @typedef {{title: string, cell: (item: Item) => Child, look?: string}} Column */

/**
 * On a narrow screen, each row becomes a block with the titles beside its cells.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string | number} keyOf
 * @param {(Column<Item> | false)[]} wanted
 */
export function table(items, keyOf, wanted) {
  const columns = wanted.flatMap((column) => column || []);
  const titles = columns.map(({ title, look }) =>
    h("th", { scope: "col", class: look }, h("span", {}, title)),
  );
  const rows = items.map((item) => {
    const cells = columns.map(({ title, cell, look }) =>
      h("td", { class: look, "data-title": title }, cell(item)),
    );
    return h("tr", { "data-key": keyOf(item) }, cells);
  });
  const grid = h("table", { class: "list" }, h("thead", {}, h("tr", {}, titles)), h("tbody", {}, rows));
  return h("div", { class: "scroller" }, grid);
}
