// Whoever has come by single sign-on has no invite, and needs one for Python and the command line.

import { post } from "../api/client.js";
import { date } from "../text/format.js";
import { attemptButton, copyable, openDialog } from "../ui/dialog.js";
import { notice, paragraph } from "../ui/widgets.js";

/** The proxy shows a certificate of its own, so the invite that leads through it has no pin. */
async function showOwnInvite() {
  /** @type {Invite} */
  const { invite, token, expires_at } = await post("/own-invites");
  openDialog("Your invite", [
    paragraph("Paste this into a terminal. It reaches the grid at the address of this page."),
    copyable("The line that logs in", `traygrid login "${location.origin}/#token=${token}"`),
    paragraph("If that address is closed to programs, this one goes straight to the master."),
    copyable("The line that logs in directly", `traygrid login "${invite}"`),
    notice(
      "info",
      "Treat them as a password. They cannot be shown again.",
      expires_at && ` They expire on ${date(expires_at)}.`,
    ),
  ]);
}

export const ownInviteButton = () => attemptButton("Get my invite", showOwnInvite);
