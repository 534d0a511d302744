// Who changed what.

import { get } from "../../api/client.js";
import { date } from "../../text/format.js";
import { livePages } from "../../ui/live.js";
import { card, table } from "../../ui/widgets.js";
import { adminFrame, everyMs } from "./frame.js";

const pageLength = 50;

/** @param {AuditEntry[]} entries */
const render = (entries) =>
  table(entries, (entry) => entry.id, [
    { title: "When", cell: (entry) => date(entry.at), look: "whole" },
    { title: "Who", cell: (entry) => entry.actor },
    { title: "Did", cell: (entry) => entry.action },
    { title: "To", cell: (entry) => entry.subject },
    { title: "Detail", cell: (entry) => entry.detail, look: "wide" },
  ]);

/** @param {Visit} visit */
export default function auditScreen({ signal }) {
  const list = livePages(signal, (after) => get("/audit", { after, limit: pageLength }, signal), render, {
    everyMs,
  });
  return adminFrame("Audit trail", card("Who changed what, newest first", list.element));
}
