// Invites for people and for machines. The master keeps only a token's hash, so each is shown once.

import { post, request } from "../api/client.js";
import { saveBlob } from "../api/download.js";
import { sha256 } from "../api/upload.js";
import { quoted } from "../text/words.js";
import { copyable, openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { Field, textBox } from "../ui/field.js";
import { button, messageOf, notice, select } from "../ui/widgets.js";

/**
 * The line that the master writes to worker.install, for this invite.
 * @param {Invite} invite
 */
async function installLine({ invite, token }) {
  const url = invite.slice(0, invite.indexOf("/#"));
  const authority = invite.includes("&pin=") && (await sha256(await (await fetch("/ca.pem")).arrayBuffer()));
  const steps = [
    'cd "$(mktemp -d)"',
    `trap 'rm -f ca.pem join.sh; rmdir "$PWD"' EXIT`,
    authority &&
      `curl -gfsSk ${quoted(`${url}/ca.pem`)} -o ca.pem && echo '${authority}  ca.pem' | sha256sum -c --quiet`,
    `echo 'Authorization: Bearer ${token}' | curl -gfsS -H @- ${authority ? "--cacert ca.pem " : ""}` +
      `${quoted(`${url}/api/v1/installer`)} -o join.sh`,
    `echo ${quoted(invite)} | sh join.sh`,
  ];
  return `(${steps.filter(Boolean).join(" && ")})`;
}

/** @param {Invite} invite */
function windowsDownloads({ invite, token }) {
  const complaint = h("p", { class: "complaint", role: "alert" });
  async function saveInstaller() {
    complaint.textContent = "";
    try {
      const path = "/installer?platform=windows-x86_64";
      saveBlob(await request("GET", path, { token }, (response) => response.blob()), "traygrid-setup.exe");
    } catch (error) {
      complaint.textContent = messageOf(error);
    }
  }
  const saveInvite = () => saveBlob(new Blob([`${invite}\n`]), "worker.invite");
  const buttons = [button("Download the installer", saveInstaller), button("Save the invite", saveInvite)];
  return [h("div", { class: "tools" }, buttons), complaint];
}

/** @param {Invite} invite */
async function instructions(invite) {
  if (invite.role !== "worker") {
    const use = h("p", {}, "Opened in a browser, it logs in. So does ", h("code", {}, "traygrid login"), ".");
    return [use, copyable("The invite", invite.invite)];
  }
  return [
    h(
      "p",
      {},
      h("strong", {}, "Linux. "),
      "Paste this into a terminal on each machine. It installs, joins and starts a worker, without root.",
    ),
    copyable("The line that installs", await installLine(invite)),
    h(
      "p",
      {},
      h("strong", {}, "Windows. "),
      "Put these two files in one folder, and run the installer. It needs no administrator. For a fleet, run ",
      h("code", {}, "traygrid-setup.exe /S"),
      ".",
    ),
    windowsDownloads(invite),
    h("p", {}, "Where Traygrid is installed already:"),
    copyable("The line that joins", `traygrid-worker --join ${quoted(invite.invite)}`),
  ];
}

/** @param {string} role @param {string} name */
async function issue(role, name) {
  /** @type {Invite} */
  const invite = await post("/invites", { role, name });
  const isLocal = /^https:\/\/(127\.|localhost:|\[::1\])/.test(invite.invite);
  openDialog(`The invite for ${name}`, [
    await instructions(invite),
    isLocal &&
      notice(
        "warning",
        "It works only on the master's own machine. Start the master with --listen 0.0.0.0:7447 to open the grid to the lab.",
      ),
    notice("info", "Treat it as a password. It cannot be shown again."),
  ]);
}

/** @param {() => void} [onIssued] */
export function invitePersonButton(onIssued) {
  function ask() {
    const name = new Field(
      "name",
      "Name",
      textBox("ada"),
      "invites with one name are one user, and see the same jobs",
    );
    const roles = {
      user: "User: submits jobs, and sees their own",
      admin: "Admin: steers all jobs and workers",
    };
    const role = new Field("role", "Role", select("Role", roles));
    const action = () => issue(role.text, name.text).then(onIssued);
    openDialog("Invite a person", [name.element, role.element], { label: "Make the invite", action });
  }
  return button("Invite a person", ask, "primary");
}

/** @param {() => void} [onIssued] */
export function addMachineButton(onIssued) {
  function ask() {
    const name = new Field(
      "name",
      "Name of the invite",
      textBox("desktops"),
      "any number of machines can join with one invite",
    );
    const action = () => issue("worker", name.text || "desktops").then(onIssued);
    openDialog("Add a machine", name.element, { label: "Make the invite", action });
  }
  return button("Add a machine", ask);
}

/** @param {Visit} visit */
export const howToAddMachine = ({ isAdmin }) =>
  h(
    "p",
    { class: "muted" },
    "A Linux desktop or cluster node joins with one pasted line, and a Windows desktop with an installer. ",
    "Neither needs an administrator or an open port. ",
    "A desktop computes only while nobody is using it. ",
    !isAdmin && "Ask an admin of this grid for an invite.",
  );
