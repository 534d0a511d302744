// What an admin opens from the list of workers: one worker's log, and an order for all that have a tag.

import { get, getAll, post } from "../api/client.js";
import { counted, sentence } from "../text/format.js";
import { openDialog, toast } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { live } from "../ui/live.js";
import { emptyState, muted, select } from "../ui/widgets.js";

const times = new Intl.DateTimeFormat(undefined, { dateStyle: "short", timeStyle: "medium", hourCycle: "h23" });

const actions = {
  drain: "Drain: finish their packs, and get no more",
  disable: "Disable: hand their packs back now",
  enable: "Enable: get packs again",
  wake: "Wake: those that sleep",
  release: "Release: end their reservations",
};

/** @param {Page<LogLine>} log */
function logLines({ items }) {
  if (items.length === 0) return emptyState("It has sent no log yet");
  const lines = items.map(({ at_ms, warning, text }) =>
    h("li", { class: warning && "warning" }, h("time", { class: "muted" }, times.format(at_ms)), " ", text),
  );
  return [muted("The newest line comes first."), h("ol", { class: "stream log", tabindex: 0 }, lines.reverse())];
}

/** @param {Machine} worker */
export function showLog(worker) {
  const open = new AbortController();
  const log = live(open.signal, () => get(`/workers/${worker.id}/log`, {}, open.signal), logLines);
  openDialog(`Log of ${worker.name}`, log.element).closed.then(() => open.abort());
}

/** @param {{refusal: string | null}[]} outcomes */
function tellOf(outcomes) {
  const refusals = outcomes.flatMap(({ refusal }) => refusal ?? []);
  const news = `Done for ${counted(outcomes.length - refusals.length, "worker")}`;
  if (refusals.length === 0) return toast(news);
  const lines = refusals.map((refusal) => h("li", {}, sentence(refusal)));
  openDialog(`${news} of ${outcomes.length}`, h("ol", { class: "stream log", tabindex: 0 }, lines));
}

/** @param {AbortSignal} signal @param {() => void} onSteered */
export async function steerByTag(signal, onSteered) {
  /** @type {Machine[]} */
  const workers = await getAll("/workers", signal);
  const tags = [...new Set(workers.flatMap((worker) => worker.tags))].sort();
  const title = "Steer all workers with a tag";
  if (tags.length === 0) {
    openDialog(title, emptyState("No worker has a tag", "A worker gets one from its option --tag."));
    return;
  }
  const labelOf = (/** @type {string} */ name) =>
    `${name} (${counted(workers.filter((worker) => worker.tags.includes(name)).length, "worker")})`;
  const tag = select("Tag", Object.fromEntries(tags.map((name) => [name, labelOf(name)])));
  const verb = select("Action", actions);
  async function action() {
    const reply = await post("/worker-orders", { action: verb.value, tag: tag.value });
    onSteered();
    tellOf(reply.items);
  }
  openDialog(title, [tag, verb], { label: "Apply", action });
}
