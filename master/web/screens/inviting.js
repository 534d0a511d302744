// Invites for people and for machines. The master keeps only a token's hash, so each is shown once.

import { post, request } from "../api/client.js";
import { saveBlob } from "../api/download.js";
import { date } from "../text/format.js";
import { parseDuration, parseInteger } from "../text/quantities.js";
import { quoted } from "../text/words.js";
import { copyable, openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { checkBox, Field, textBox } from "../ui/field.js";
import { button, complaintLine, messageOf, notice, paragraph, select, toolbar } from "../ui/widgets.js";
import { clientInstaller } from "./clients.js";

const dayInSeconds = 24 * 3600;

/** @param {Invite} invite */
function windowsDownloads({ invite, token }) {
  const complaint = complaintLine();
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
  return [toolbar(buttons), complaint];
}

/** @param {Invite} invite */
function instructions(invite) {
  if (invite.role === "metrics") return [copyable("The bearer token", invite.token)];
  if (invite.role !== "worker") {
    const use = paragraph("Opened in a browser, it logs in. So does ", h("code", {}, "traygrid login"), ".");
    const { system, element } = clientInstaller();
    const clients = h(
      "div",
      { class: "heading" },
      h("strong", {}, "For Python and the command line"),
      system,
    );
    return [use, copyable("The invite", invite.invite), clients, element];
  }
  return [
    paragraph(
      h("strong", {}, "Linux. "),
      "Paste this into a terminal on each machine. It installs, joins and starts a worker, without root.",
    ),
    copyable("The line that installs", invite.install ?? ""),
    paragraph(
      h("strong", {}, "Windows. "),
      "Put these two files in one folder, and run the installer. It needs no administrator. For a fleet, run ",
      h("code", {}, "traygrid-setup.exe /S"),
      ".",
    ),
    windowsDownloads(invite),
    paragraph("Where Traygrid is installed already:"),
    copyable("The line that joins", `traygrid-worker --join ${quoted(invite.invite)}`),
  ];
}

/** @param {{role: string, name: string, expires?: number, uses?: number, returning?: boolean}} asked */
async function issue(asked) {
  /** @type {Invite} */
  const invite = await post("/invites", asked);
  const isLocal = /^https:\/\/(127\.|localhost:|\[::1\])/.test(invite.invite);
  openDialog(`The invite for ${invite.name}`, [
    instructions(invite),
    isLocal &&
      notice(
        "warning",
        "It works only on the master's own machine. Start the master with --listen 0.0.0.0:7447 to open the grid to the lab.",
      ),
    invite.role === "worker" &&
      !invite.invite.includes("&key=") &&
      notice(
        "warning",
        "The grid has no release key, so these machines will take no updates or plug-ins. Make one first, with traygrid release keygen.",
      ),
    invite.former_holder &&
      notice("info", `The jobs of the last ${invite.name} now belong to ${invite.former_holder}.`),
    notice(
      "info",
      "Treat it as a password. It cannot be shown again.",
      invite.expires_at && ` It expires on ${date(invite.expires_at)}.`,
    ),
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
      metrics: "Metrics: lets Prometheus read them, and nothing else",
    };
    const role = new Field("role", "Role", select("Role", roles));
    const expires = new Field("expires", "Expires after", textBox("never"), "such as 90d");
    const uses = new Field("uses", "Logins", textBox("any number"));
    const returning = new Field("returning", "Give back the jobs of whoever last had this name", checkBox());
    const action = async () => {
      const limits = { expires: expires.read(parseDuration), uses: uses.read(parseInteger) };
      await issue({ role: role.text, name: name.text, returning: returning.control.checked, ...limits });
      onIssued?.();
    };
    const fields = [name, role, expires, uses, returning].map((field) => field.element);
    openDialog("Invite a person", fields, { label: "Make the invite", action });
  }
  return button("Invite a person", ask, "primary");
}

/** @param {() => void} [onIssued] */
export function addMachineButton(onIssued) {
  function ask() {
    const name = new Field("name", "Name of the invite", textBox("desktops"));
    const expires = new Field("expires", "Expires after", textBox("1d"), "machines that have joined go on");
    const uses = new Field("uses", "Machines", textBox("any number"), "how many may join with it");
    const action = async () => {
      const limits = { expires: expires.read(parseDuration) ?? dayInSeconds, uses: uses.read(parseInteger) };
      await issue({ role: "worker", name: name.text || "desktops", ...limits });
      onIssued?.();
    };
    const fields = [name, expires, uses].map((field) => field.element);
    openDialog("Add a machine", fields, { label: "Make the invite", action });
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
