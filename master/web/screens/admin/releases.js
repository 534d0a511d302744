// How far each release of the worker has spread. Signing takes a key that the page never sees.

import { get, post } from "../../api/client.js";
import { count } from "../../text/format.js";
import { attemptButton } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { live } from "../../ui/live.js";
import { badge, card, emptyState, muted, table } from "../../ui/widgets.js";
import { adminFrame, everyMs } from "./frame.js";

const mostWorkersListed = 200;

/** @param {Updater[]} workers */
function heldBack(workers) {
  const held = workers.filter((worker) => worker.obstacle || worker.refusals.length > 0);
  if (held.length === 0) return null;
  /** @param {Updater} worker */
  const reasons = ({ obstacle, refusals }) => [
    obstacle,
    refusals.map(({ version, reason }) => h("div", {}, `Refused ${version}: ${reason}`)),
  ];
  const list = table(held.slice(0, mostWorkersListed), (worker) => worker.id, [
    { title: "Worker", cell: (worker) => h("span", { class: "name" }, worker.name), look: "lead" },
    { title: "Runs", cell: (worker) => worker.version },
    { title: "Why", cell: reasons, look: "wide" },
  ]);
  return card(
    "Workers that do not update",
    list,
    held.length > mostWorkersListed && muted(`The first ${mostWorkersListed} of ${count(held.length)}`),
  );
}

/** @param {Visit} visit */
export default function releasesScreen({ signal }) {
  /** @param {Release} release */
  function steering({ version, stage }) {
    const [label, verb] = stage === "halted" ? ["Resume", "resume"] : ["Halt", "halt"];
    const route = `/releases/${encodeURIComponent(version)}/${verb}`;
    return attemptButton(label, () => post(route).then(content.refresh));
  }

  /** @param {Release[]} releases */
  const list = (releases) =>
    table(releases, ({ version, platform }) => `${version} ${platform}`, [
      {
        title: "Release",
        cell: ({ version, platform }) => [h("span", { class: "name" }, version), muted(platform)],
        look: "lead",
      },
      { title: "Stage", cell: ({ stage, reason }) => [badge(stage), reason && muted(reason)] },
      {
        title: "Canaries passed",
        cell: ({ passed, canaries }) => `${passed} of ${canaries}`,
        look: "number",
      },
      { title: "Running it", cell: ({ running }) => count(running), look: "number" },
      { title: "Refused", cell: ({ refused }) => count(refused), look: "number" },
      { title: "Actions", cell: steering, look: "actions" },
    ]);

  /** @param {Releases} status @returns {Child} */
  function render({ key, releases, workers }) {
    const advice = [
      "Workers update themselves to releases that your key has signed. ",
      h("code", {}, "traygrid release --help"),
      " shows how to publish one.",
    ];
    const body = releases.length > 0 ? list(releases) : emptyState("No release has been published", advice);
    return [card("Releases", [body, key && muted("Signing key: ", h("code", {}, key))]), heldBack(workers)];
  }

  const content = live(signal, () => get("/releases", {}, signal), render, { everyMs });
  return adminFrame("Releases", content.element);
}
