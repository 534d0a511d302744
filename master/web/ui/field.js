// A form's control with its label, its help, and the place for what is wrong with it.

import { Problem } from "../api/client.js";
import { sentence } from "../text/format.js";
import { h } from "./dom.js";

const mostRows = 12;
let fieldCount = 0;

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */

/** @param {string} [placeholder] */
export const textBox = (placeholder) =>
  h("input", { type: "text", placeholder, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });

/** @param {string} [placeholder] */
export const linesBox = (placeholder) =>
  h("textarea", { rows: 2, placeholder, autocapitalize: "off", spellcheck: "false" });

export const checkBox = () => h("input", { type: "checkbox" });

/** @template {Control} C */
export class Field {
  /** @type {{text: string, value: any} | null} */
  #preset = null;

  /**
   * @param {string} member What the API calls it, such as "needs.cpus".
   * @param {string} label
   * @param {C} control
   * @param {string} [help]
   * @param {Child} [beside]
   */
  constructor(member, label, control, help = "", beside = null) {
    this.member = member;
    this.control = control;
    const id = (control.id = `field-${++fieldCount}`);
    control.setAttribute("aria-describedby", `${id}-complaint ${id}-help`);
    const caption = h("label", { for: id }, label);
    const top =
      control.type === "checkbox"
        ? h("div", { class: "row" }, control, caption)
        : [caption, h("div", { class: "row" }, control, beside)];
    this.element = h(
      "div",
      { class: "field", "data-member": member, oninput: () => clearComplaints(this.element) },
      top,
      h("p", { id: `${id}-complaint`, class: "complaint", role: "alert" }),
      h("p", { id: `${id}-help`, class: "muted small" }, sentence(help)),
    );
  }

  get text() {
    return this.control.value.trim();
  }

  get lines() {
    return this.control.value.split("\n").flatMap((line) => line.trim() || []);
  }

  /**
   * Until the user changes the text, `read` gives the value itself, even one that could not be typed.
   * @param {string} text
   * @param {unknown} value
   */
  preset(text, value) {
    this.control.value = text;
    this.#preset = { text: this.control.value, value };
    if (this.control instanceof HTMLTextAreaElement)
      this.control.rows = Math.min(Math.max(text.split("\n").length, text.length / 80, 2), mostRows);
  }

  /**
   * Undefined if the field is empty. What `parse` throws is blamed on the field.
   * @template T
   * @param {(text: string) => T} parse
   * @returns {T | undefined}
   */
  read(parse) {
    if (this.#preset?.text === this.control.value) return this.#preset.value;
    return this.text === "" ? undefined : this.blame(() => parse(this.text));
  }

  /**
   * A problem that `action` throws becomes this field's.
   * @template T
   * @param {() => T} action
   */
  blame(action) {
    try {
      return action();
    } catch (error) {
      throw error instanceof Problem ? this.problem(error.message) : error;
    }
  }

  /** @param {string} detail */
  problem(detail) {
    return new Problem(detail, this.member);
  }
}

/** @param {{element: HTMLElement}[]} fields */
export const fieldGrid = (fields) => h("div", { class: "fields" }, ...fields.map((field) => field.element));

/** @param {Element} within */
export function clearComplaints(within) {
  for (const complaint of within.querySelectorAll(".complaint")) complaint.textContent = "";
  for (const control of within.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
}

/**
 * Shows a problem beside its field, and takes the user there. False if the form has no such field.
 * @param {Element} form
 * @param {unknown} error
 */
export function complain(form, error) {
  if (!(error instanceof Problem) || !error.field) return false;
  const member = `${error.field}.`;
  const fields = [...form.querySelectorAll("[data-member]")];
  const field = fields.find((field) => member.startsWith(`${field.getAttribute("data-member")}.`));
  if (!field) return false;
  field.querySelector(".complaint")?.replaceChildren(sentence(error.message));
  field.closest("details")?.setAttribute("open", "");
  const control = /** @type {HTMLElement} */ (
    field.querySelector(":is(input, textarea, select, button):not([hidden])")
  );
  control.setAttribute("aria-invalid", "true");
  control.focus();
  field.scrollIntoView({ block: "center" });
  return true;
}
