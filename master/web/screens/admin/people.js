// The people of the grid: what each holds, and what an admin has allotted to them.

import { get, post } from "../../api/client.js";
import { count, counted, date } from "../../text/format.js";
import { parseInteger, parseNumber } from "../../text/quantities.js";
import { openDialog, toast } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { Field, textBox } from "../../ui/field.js";
import { live } from "../../ui/live.js";
import {
  badge, button, card, emptyState, muted, paragraph, searchBox, select, table,
} from "../../ui/widgets.js";
import { invitePersonButton } from "../inviting.js";
import { adminFrame, everyMs } from "./frame.js";

/** @param {User} user */
const routeOf = (user) => `/users/${encodeURIComponent(user.name)}`;

/** @param {string} text */
const parseCap = (text) => (text.toLowerCase() === "none" ? text : parseInteger(text));

/**
 * Only what the admin has changed is sent, so that it undoes nobody else's change.
 * @param {User} user
 */
function edit(user) {
  /** @type {[Field<any>, (text: string) => unknown, unknown][]} Each with what an empty one stands for. */
  const settings = [
    [new Field("group", "Group", textBox("none"), "its members together count as one user"), String, "none"],
    [new Field("weight", "Weight", textBox("1"), "2 gives twice the share of 1"), parseNumber, 1],
    [new Field("max_cores", "Most cores at once", textBox("no limit")), parseCap, "none"],
    [new Field("max_gpus", "Most GPUs at once", textBox("no limit")), parseCap, "none"],
  ];
  if (user.role) {
    const help = "what the lab's single sign-on calls them";
    settings.push(
      [new Field("role", "Role", select("Role", { user: "User", admin: "Admin" })), String, "user"],
      [new Field("sign_on", "Sign-on", textBox("none"), help), String, "none"],
    );
  }
  /** @param {Field<any>} field */
  const present = (field) => String(user[/** @type {keyof User} */ (field.member)] ?? "");
  for (const [field] of settings) field.control.value = present(field);

  function action() {
    const changed = settings.filter(([field]) => field.text !== present(field));
    const members = changed.map(([field, parse, ifEmpty]) => [field.member, field.read(parse) ?? ifEmpty]);
    return post(routeOf(user), Object.fromEntries(members));
  }
  const fields = settings.map(([field]) => field.element);
  return openDialog(`Change ${user.name}`, fields, { label: "Save", action }).closed;
}

/** @param {User} user @param {User[]} everyone */
function remove(user, everyone) {
  const heirs = everyone.filter((other) => other.role && other.name !== user.name);
  const fates = {
    keep: "Cancel them, and keep results",
    delete: "Delete them, with their results",
    ...Object.fromEntries(heirs.map(({ name }) => [`give ${name}`, `Give them to ${name}; they go on`])),
  };
  const label = `Their ${counted(user.jobs, "job")}, ${count(user.unfinished_jobs)} unfinished`;
  const fate = new Field("give_to", label, select(label, fates));

  async function action() {
    const asked = { give_to: fate.text.match(/^give (.*)/)?.[1], delete_jobs: fate.text === "delete" };
    const { new_owner, kept_jobs } = await post(`${routeOf(user)}/remove`, asked);
    toast(`Removed ${user.name}${new_owner ? `; ${new_owner} has their ${counted(kept_jobs, "job")}` : ""}`);
  }
  const consequence = paragraph("All their invites and logins end at once, and they cannot sign on again.");
  const content = [user.role && consequence, user.jobs > 0 && fate.element];
  return openDialog(`Remove ${user.name}?`, content, { label: "Remove the person", look: "danger", action })
    .closed;
}

/** @param {User} user */
const nameCell = ({ name, sign_on }) => [
  h("span", { class: "name" }, name),
  sign_on && muted(sign_on === name ? "single sign-on" : `signs on as ${sign_on}`),
];

/** @param {number} held @param {number | null} cap */
const heldCell = (held, cap) => [count(held), cap !== null && muted(`max ${count(cap)}`)];

/** @param {User} user */
const shareCell = (user) => user.unfinished_jobs > 0 && `${user.share_cores.toFixed(1)} cores`;

/** @param {User} user */
const lastUseCell = (user) => (user.last_used_at ? date(user.last_used_at) : user.role && "never");

/** @param {Visit} visit */
export default function peopleScreen({ signal }) {
  /** @param {Page<User>} page */
  function render({ items: everyone }) {
    const wanted = search.value.trim().toLowerCase();
    everyone.sort((one, other) => one.name.localeCompare(other.name));
    const users = everyone.filter((user) =>
      [user.name, user.group, user.sign_on].some((text) => text?.toLowerCase().includes(wanted)),
    );
    if (users.length === 0) return emptyState("Nobody has such a name or group");
    /** @param {User} user */
    const actions = (user) => [
      button("Change", () => edit(user).then(list.refresh)),
      button("Remove", () => remove(user, everyone).then(list.refresh)),
    ];
    return table(users, (user) => user.name, [
      { title: "Name", cell: nameCell, look: "lead" },
      { title: "Role", cell: (user) => (user.role ? badge(user.role) : muted("no login")) },
      { title: "Group", cell: (user) => user.group },
      { title: "Weight", cell: (user) => user.weight, look: "number" },
      { title: "Cores", cell: (user) => heldCell(user.cores, user.max_cores), look: "number" },
      { title: "GPUs", cell: (user) => heldCell(user.gpus, user.max_gpus), look: "number" },
      { title: "Share", cell: shareCell, look: "number" },
      { title: "Jobs", cell: (user) => count(user.jobs), look: "number" },
      { title: "Last use", cell: lastUseCell, look: "number" },
      { title: "Actions", cell: actions, look: "actions" },
    ]);
  }

  const search = searchBox("Name or group", () => list.refresh());
  /** @type {import("../../ui/live.js").Live} */
  const list = live(signal, () => get("/users", {}, signal), render, { everyMs });
  return adminFrame("People", card("People", list.element, search, invitePersonButton(list.refresh)));
}
