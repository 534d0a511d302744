// The lab's machines.

import { get, getAll, post } from "../api/client.js";
import { count, counted, date, duration, sentence, size } from "../text/format.js";
import { attemptButton, confirm } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { live, livePages } from "../ui/live.js";
import { whenSettled } from "../ui/waiting.js";
import {
  badge, button, emptyState, facts, heading, meter, muted, searchBox, select, selfNamed, stack, table,
} from "../ui/widgets.js";
import { addMachineButton, howToAddMachine } from "./inviting.js";
import { showLog, steerByTag } from "./worker_dialogs.js";

const pageLength = 50;
const states = ["computing", "ready", "in-use", "paused", "draining", "benched", "offline"];
const absences = ["asleep", "stopped", "silent"];
const filters = { "": "Any state", problems: "With problems", ...selfNamed([...states, ...absences]) };

/** @param {Machine} worker */
function identity(worker) {
  const { name, os, processor, vector_instructions, sandbox, tags, shares, address } = worker;
  const more = facts({
    Number: worker.id,
    System: os,
    Addresses: worker.own_addresses.join(", "),
    Processor: [processor, vector_instructions].filter(Boolean).join(", "),
    Sandbox: sandbox,
    Tags: tags.join(", "),
    Shares: shares.map(({ path, writable }) => (writable ? `${path} (writable)` : path)).join(", "),
  });
  return [
    h("details", {}, h("summary", { class: "name" }, name), more),
    address && muted(address),
    muted(`Version ${worker.version}`),
  ];
}

/** @param {Machine} worker */
function stateOf(worker) {
  const { state, absence, running, last_seen, reserved_for: job } = worker;
  const problems = worker.problems.map((problem) => problem.detail);
  const notes = [worker.reason, worker.key_problem, worker.waking];
  return [
    badge(absence ?? state),
    running > 0 && muted(counted(running, "pack")),
    state === "offline" && last_seen && muted(`Last seen ${date(last_seen)}`),
    problems.map((problem) => h("div", { class: "problem small" }, problem)),
    notes.map((note) => note && !problems.some((problem) => problem.startsWith(note)) && muted(note)),
    job && muted("Reserved for ", h("a", { href: `#/jobs/${job}` }, `job ${job}`)),
  ];
}

/** @param {Machine} worker */
const loadOf = ({ load }) =>
  load && [
    h("div", { class: "whole" }, `${Math.round(100 * load.cpu)} % busy`),
    meter("Processor", 1, { running: load.cpu }),
    muted(`${size(load.free_memory_bytes)} memory free`),
    load.free_disk_bytes !== null && muted(`${size(load.free_disk_bytes)} disk free`),
  ];

/** @param {Machine} worker */
const hardware = ({ cpus, memory_bytes, gpus }) => [
  h("div", { class: "whole" }, `${counted(cpus, "core")}, ${size(memory_bytes)}`),
  gpus.map((gpu) => muted(`${gpu.name}, ${size(gpu.memory_bytes)}`)),
];

/** @param {Machine} worker */
function computePaths({ paths, backends }) {
  const missing = [...new Set(paths.map((path) => path.backend))].filter(
    (backend) => !backends.includes(backend),
  );
  const summary = [
    backends.join(", ") || "none",
    missing.length > 0 && h("span", { class: "muted" }, ` · no ${missing.join(", ")}`),
  ];
  const lines = paths.map(({ backend, device, gflops, problem }) => {
    const verdict = problem ? sentence(problem) : `${count(Math.round(gflops))} GFLOPS`;
    return h("li", {}, h("strong", {}, backend), device && ` on ${device}`, `: ${verdict}`);
  });
  return lines.length > 0
    ? h("details", { class: "small" }, h("summary", {}, summary), h("ul", { class: "plain" }, lines))
    : muted(summary);
}

/** @param {Machine} worker @param {() => void} onSteered */
function steering(worker, onSteered) {
  /** @param {string} verb */
  const steer = (verb) => post(`/workers/${worker.id}/${verb}`).then(onSteered);
  /** @param {string} label */
  const direct = (label) => attemptButton(label, () => steer(label.toLowerCase()));
  const consequence =
    "It loses its packs and its credential, as do its clones. To come back, it must join again with an invite.";
  const isSilent = worker.absence === "silent";
  const isHeld = ["draining", "paused", "benched", "offline"].includes(worker.state);
  return [
    worker.state === "offline" && direct("Wake"),
    button("Log", () => showLog(worker)),
    isSilent && direct("Disable"),
    !isSilent && worker.state !== "draining" && direct("Drain"),
    isHeld && direct("Enable"),
    worker.reserved_for && direct("Release"),
    button("Revoke", () =>
      confirm(`Revoke ${worker.name}?`, consequence, "Revoke the worker", () => steer("revoke")),
    ),
  ];
}

/** @param {Machine} worker @param {string} words In lower case. */
const mentions = ({ name, address, tags, gpus, backends, version }, words) =>
  [name, address ?? "", ...tags, ...gpus.map((gpu) => gpu.name), ...backends, version].some((text) =>
    text.toLowerCase().includes(words),
  );

/** @param {Machine} worker @param {string} filter */
const passes = ({ state, absence, problems }, filter) =>
  filter === "problems" ? problems.length > 0 : ["", state, absence].includes(filter);

/** @param {Visit} visit */
export default function workersScreen(visit) {
  const restart = () => list.restart();
  const search = searchBox("Name, tag, GPU or version", whenSettled(restart));
  const state = select("State", filters, restart);
  const words = () => search.value.trim().toLowerCase();

  /**
   * The master does not search workers, so a search reads them all.
   * @param {string | null} after
   * @returns {Promise<Page<Machine>>}
   */
  async function loadPage(after) {
    if (!words() && !state.value) return get("/workers", { after, limit: pageLength }, visit.signal);
    const all = await getAll("/workers", visit.signal);
    const found = all.filter(
      (worker) =>
        worker.id > Number(after) && mentions(worker, words()) && passes(worker, state.value),
    );
    return {
      items: found.slice(0, pageLength),
      next: found.length > pageLength ? String(found[pageLength - 1].id) : null,
    };
  }

  /** @param {Machine[]} workers @returns {Child} */
  function render(workers) {
    if (workers.length === 0 && (words() || state.value))
      return emptyState("No worker matches", "Try other words, or any state.");
    if (workers.length === 0) return emptyState("No machine has joined yet", howToAddMachine(visit));
    return table(workers, (worker) => worker.id, [
      { title: "Worker", cell: identity, look: "lead machine" },
      { title: "State", cell: stateOf, look: "wide" },
      visit.isAdmin && { title: "Load", cell: loadOf, look: "whole" },
      { title: "Offers", cell: (worker) => [hardware(worker), computePaths(worker)], look: "offers" },
      {
        title: "Contributed",
        cell: (worker) => [counted(worker.packs_done, "pack"), muted(duration(worker.computed))],
        look: "number",
      },
      visit.isAdmin && {
        title: "Actions",
        cell: (worker) => steering(worker, list.refresh),
        look: "actions several",
      },
    ]);
  }

  const list = livePages(visit.signal, loadPage, render, { everyMs: 3000 });
  function showTroubled() {
    search.value = "";
    state.value = "problems";
    restart();
  }
  const troubled = live(
    visit.signal,
    () => getAll("/workers", visit.signal, { problems: "true" }),
    ({ length }) => length > 0 && button(`${counted(length, "worker")} with problems`, showTroubled, "link"),
    { everyMs: 5000, first: "" },
  );
  const tools = h("div", { class: "filters" }, search, state, troubled.element);
  const content = h("div", { class: "card" }, tools, list.element);
  const byTag = attemptButton("Steer by tag", () => steerByTag(visit.signal, list.refresh));
  return stack(heading("Workers", visit.isAdmin && [byTag, addMachineButton()]), content);
}
