// For whoever comes without a login, such as a desktop's owner from the tray.

import { keepKey } from "../api/client.js";
import { beginSession, signOn } from "../api/login.js";
import { attempt } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { complain, Field, textBox } from "../ui/field.js";
import { brand, button, messageOf, notice } from "../ui/widgets.js";

/** @param {string} question @param {Child[]} answer */
const hint = (question, ...answer) =>
  h("p", { class: "small muted" }, h("strong", {}, question), " ", answer);

/** @param {string} [complaint] @param {string | null} [visitor] Whom a proxy would let in. */
export function loginScreen(complaint, visitor) {
  const goOn = () => attempt(() => signOn().then(() => location.reload()));
  const invite = new Field("invite", "Your invite", textBox("https://…/#token=…"));

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    try {
      keepKey((await beginSession(invite.text)).key);
      location.reload();
    } catch (error) {
      complain(form, invite.problem(messageOf(error)));
    }
  }

  const form = h(
    "form",
    { class: "stack", onsubmit },
    invite.element,
    h("button", { class: !visitor && "primary" }, "Log in"),
  );
  const panel = h(
    "div",
    { class: "card" },
    h("h1", {}, "Log in to this grid"),
    complaint && notice("error", messageOf(complaint)),
    visitor && button(`Go on as ${visitor}`, goOn, "primary"),
    form,
    hint("Logged in on the command line?", h("code", {}, "traygrid open"), " needs no invite."),
    hint("Want Python or the command line?", "Log in, and the first screen has the line that installs them."),
    hint(
      "No invite?",
      "An admin of this grid can make you one under Admin. It is one line, and works like a password.",
    ),
    hint(
      "Lending your desktop?",
      "That needs no login. The tray icon pauses the work and shows what your machine has done.",
    ),
    hint(
      "Just started the master?",
      "Your invite is in ",
      h("code", {}, "admin.invite"),
      " in its data folder.",
    ),
  );
  return h("main", { class: "login" }, brand(), panel);
}
