// The pool at a glance: what is in use, how fast packs end, and what is in the queue.

import { get } from "../api/client.js";
import { clock, count, counted } from "../text/format.js";
import { evenAxis, lineChart, roundAxis } from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { live } from "../ui/live.js";
import { card, emptyState, heading, meter, muted, paragraph, stack } from "../ui/widgets.js";
import { clientInstaller } from "./clients.js";
import { addMachineButton, howToAddMachine } from "./inviting.js";
import { jobTable, newJobLink } from "./jobs.js";
import { ownInviteButton } from "./own_invite.js";

const queueStates = ["running", "waiting", "paused"];
const queueLength = 8;
const samplesPerMinute = 6;
const leastMinutesShown = 12;

/** @param {AbortSignal} signal */
async function load(signal) {
  /** @type {Overview} */
  const overview = await get("/overview", {}, signal);
  const states = queueStates.filter((state) => overview.jobs[state]);
  const pages = await Promise.all(
    states.map((state) => get("/jobs", { state, order: "oldest", limit: queueLength }, signal)),
  );
  // A job may change its state between two of these requests.
  /** @type {Map<number, Job>} */
  const jobs = new Map(pages.flatMap((page) => page.items).map((job) => [job.id, job]));
  return { overview, queue: [...jobs.values()].slice(0, queueLength) };
}

/** @param {Counts} counts @param {string[]} states */
const sum = (counts, states) => states.reduce((total, state) => total + (counts[state] ?? 0), 0);

/** @param {string} title @param {number} value @param {string} unit @param {Child} below */
function tile(title, value, unit, below) {
  const amount = paragraph(h("strong", {}, count(value)), " ", h("span", { class: "muted" }, unit));
  return h("section", { class: "card tile", "aria-label": title }, h("h2", {}, title), amount, below);
}

/** @param {string} title @param {{busy: number, total: number}} use */
const useTile = (title, { busy, total }) =>
  tile(title, busy, `of ${count(total)} on offer`, meter(title, total, { running: busy }));

/** @param {Overview} overview */
function tiles({ cpus, gpus, workers, packs }) {
  const states = Object.keys(workers).filter((state) => workers[state]);
  const breakdown = states
    .map((state) => `${count(sum(workers, [state]))} ${state.replace("-", " ")}`)
    .join(", ");
  const online = sum(workers, states) - sum(workers, ["offline"]);
  return h(
    "div",
    { class: "tiles" },
    useTile("Cores in use", cpus),
    useTile("GPUs in use", gpus),
    tile("Workers", online, "online", muted(breakdown || "None has joined")),
    tile("Packs", packs.running, "running", muted(`${count(packs.waiting)} waiting`)),
  );
}

/** @param {Overview["throughput"]} samples */
function throughput(samples) {
  const total = samples.reduce((packs, sample) => packs + sample.packs, 0);
  if (total === 0) return card("Throughput", emptyState("No pack has ended in the last hour"));
  const points = samples.map(({ at_ms }, last) => {
    const minute = samples.slice(Math.max(last + 1 - samplesPerMinute, 0), last + 1);
    return [at_ms, minute.reduce((packs, sample) => packs + sample.packs, 0)];
  });
  // A pool that has only just got work fills the chart, and not just its edge.
  const firstBusy = samples.findIndex((sample) => sample.packs > 0);
  points.splice(0, Math.min(firstBusy - 1, samples.length - 1 - leastMinutesShown * samplesPerMinute));
  const x = evenAxis(points[0][0], points[points.length - 1][0], clock);
  const y = roundAxis([0, ...points.map((point) => point[1])], 1);
  const chart = lineChart("Packs a minute", points, x, y, { filled: true });
  return card("Throughput", chart, muted(`Packs a minute; ${count(total)} in the last hour`));
}

/** @param {Visit} visit */
export default function overviewScreen(visit) {
  /** @param {Awaited<ReturnType<typeof load>>} data */
  function render({ overview, queue }) {
    const unfinished = sum(overview.jobs, queueStates);
    const jobs =
      queue.length > 0
        ? jobTable(queue, visit)
        : emptyState("Nothing is waiting or running", h("a", { href: "#/submit" }, "Submit a job"));
    const all = h(
      "a",
      { href: "#/jobs" },
      unfinished > queue.length ? `All ${counted(unfinished, "unfinished job")}` : "All jobs",
    );
    const parts = [throughput(overview.throughput), card("Queue", jobs, all)];
    const adding = card("More machines", howToAddMachine(visit), visit.isAdmin && addMachineButton());
    const hasWorkers = Object.values(overview.workers).some(Boolean);
    return [tiles(overview), hasWorkers ? [parts, adding] : [adding, parts]];
  }

  const content = live(visit.signal, () => load(visit.signal), render);
  const { system, element } = clientInstaller();
  const invite = visit.grid.sign_on && ownInviteButton();
  const clients = card("Python and the command line", element, system, invite);
  return stack(heading("Overview", newJobLink()), content.element, clients);
}
