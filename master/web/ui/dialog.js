// What the page says over a screen: dialogs, and short messages that go by themselves.

import { byId, h } from "./dom.js";
import { button, complaintLine, messageOf, paragraph } from "./widgets.js";

const toastMs = 4000;
const errorToastMs = 10_000;

/** @param {unknown} news Text, or an error. */
export function toast(news) {
  const isError = news instanceof Error;
  const element = h("p", { class: isError ? "error" : "", onclick: () => element.remove() }, messageOf(news));
  byId("toasts").append(element);
  setTimeout(() => element.remove(), isError ? errorToastMs : toastMs);
}

/**
 * Does what the user asked for, and tells them if it fails.
 * @param {() => Promise<unknown>} action
 */
export const attempt = (action) => action().catch(toast);

/** @param {string} label @param {() => Promise<unknown>} action @param {string} [look] */
export const attemptButton = (label, action, look) => button(label, () => attempt(action), look);

/**
 * @typedef {object} Choice The dialog's main button.
 * @property {string} label
 * @property {string} [look]
 * @property {() => Promise<unknown>} [action] If it throws, the dialog stays and shows why.
 */

/**
 * @param {string} title
 * @param {Child} content
 * @param {Choice} [choice]
 * @returns {{closed: Promise<boolean>, close: () => void}} `closed` tells whether the choice was made.
 */
export function openDialog(title, content, choice, dismissal = choice ? "Go back" : "Close") {
  const complaint = complaintLine();
  const main = choice && h("button", { class: choice.look ?? "primary" }, choice.label);
  const buttons = h(
    "div",
    { class: "tools end" },
    button(dismissal, () => dialog.close()),
    main,
  );

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (!main || main.disabled) return;
    main.disabled = true;
    try {
      await choice.action?.();
      dialog.close("chosen");
    } catch (error) {
      complaint.textContent = messageOf(error);
      main.disabled = false;
    }
  }

  const form = h(
    "form",
    { class: "stack", novalidate: true, onsubmit },
    h("h2", {}, title),
    content,
    complaint,
    buttons,
  );
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": title }, form);
  const closed = new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "chosen");
    };
  });
  document.body.append(dialog);
  dialog.showModal();
  return { closed, close: () => dialog.close() };
}

/**
 * @param {string} title
 * @param {string} consequence
 * @param {string} label
 * @param {() => Promise<unknown>} [action]
 */
export const confirm = (title, consequence, label, action) =>
  openDialog(title, paragraph(consequence), { label, action, look: "danger" }).closed;

/**
 * A dialog for work that takes a while. `signal` fires when it closes, as when the user stops the work.
 * @param {string} title
 * @param {Child} [note]
 */
export function openProgress(title, note) {
  const stop = new AbortController();
  const status = h("p", { class: "muted" }, "Starting…");
  const { closed, close } = openDialog(title, [note, status], undefined, "Stop");
  closed.then(() => stop.abort());
  return { signal: stop.signal, status, close };
}

/**
 * A line to take to a terminal or a message.
 * @param {string} label
 * @param {string} text
 */
export function copyable(label, text) {
  const line = h("pre", { class: "line", tabindex: 0, "aria-label": label }, text);
  async function copy() {
    getSelection()?.selectAllChildren(line);
    await navigator.clipboard?.writeText(text).then(() => (action.textContent = "Copied"), toast);
  }
  const action = button("Copy", copy);
  return h("div", { class: "copyable" }, line, action);
}
