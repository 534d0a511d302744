// The invites that work.

import { call, get } from "../../api/client.js";
import { date } from "../../text/format.js";
import { confirm } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { livePages } from "../../ui/live.js";
import { badge, button, card, muted, table } from "../../ui/widgets.js";
import { addMachineButton, invitePersonButton } from "../inviting.js";
import { adminFrame, everyMs } from "./frame.js";

const pageLength = 50;

/** @param {Visit} visit */
export default function invitesScreen({ signal }) {
  /** @param {Token} token */
  function revoke({ id, name, role, sign_on }) {
    const barring = sign_on ? ` ${sign_on} cannot sign on again until you allow it under People.` : "";
    const consequence =
      role === "worker"
        ? "No more machines can join with it. Those that have joined go on."
        : `It stops working at once. Its jobs go on.${barring}`;
    confirm(`Revoke the invite of ${name}?`, consequence, "Revoke the invite", () =>
      call("DELETE", `/tokens/${id}`).then(list.refresh),
    );
  }

  /** @param {Token[]} tokens */
  const render = (tokens) =>
    table(tokens, (token) => token.id, [
      { title: "Name", cell: (token) => h("span", { class: "name" }, token.name), look: "lead" },
      { title: "Role", cell: (token) => [badge(token.role), token.sign_on && muted("single sign-on")] },
      { title: "Number", cell: (token) => token.id, look: "number" },
      { title: "Made", cell: (token) => date(token.created_at) },
      { title: "Last use", cell: (token) => (token.last_used_at ? date(token.last_used_at) : "never") },
      { title: "Expires", cell: (token) => (token.expires_at ? date(token.expires_at) : "never") },
      { title: "Uses left", cell: (token) => token.uses_left ?? "any", look: "number" },
      { title: "Actions", cell: (token) => button("Revoke", () => revoke(token)), look: "actions" },
    ]);

  const list = livePages(signal, (after) => get("/tokens", { after, limit: pageLength }, signal), render, {
    everyMs,
  });
  return adminFrame(
    "Invites",
    card("Invites that work", list.element, addMachineButton(list.refresh), invitePersonButton(list.refresh)),
  );
}
