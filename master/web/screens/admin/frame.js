// What the admin's screens have in common.

import { heading, stack, tabs } from "../../ui/widgets.js";

const screens = {
  Invites: "#/admin",
  People: "#/admin/people",
  Releases: "#/admin/releases",
  "Audit trail": "#/admin/audit",
};

export const everyMs = 5000;

/** @param {keyof typeof screens} name @param {Child} content */
export const adminFrame = (name, content) =>
  stack(heading("Admin"), tabs("Admin", screens, name), content);
