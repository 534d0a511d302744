// The lab's machines.

import { get, getAll, post } from "../api/client.js";
import { count, counted, duration, sentence, size } from "../text/format.js";
import { attempt, confirm } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { livePages } from "../ui/live.js";
import { whenSettled } from "../ui/waiting.js";
import { badge, button, emptyState, facts, heading, muted, stateFilter, table } from "../ui/widgets.js";
import { addMachineButton, howToAddMachine } from "./inviting.js";

const pageLength = 50;
const states = ["computing", "ready", "in-use", "paused", "draining", "benched", "offline"];

/** @param {Machine} worker */
function identity(worker) {
  const { name, os, processor, vector_instructions, sandbox, tags, shares } = worker;
  const more = facts({
    Number: worker.id,
    System: os,
    Processor: [processor, vector_instructions].filter(Boolean).join(", "),
    Sandbox: sandbox,
    Tags: tags.join(", "),
    Shares: shares.map(({ path, writable }) => (writable ? `${path} (writable)` : path)).join(", "),
  });
  return h("details", {}, h("summary", { class: "name" }, name), more);
}

/** @param {Machine} worker */
const stateOf = ({ state, running, reason, key_problem, reserved_for: job }) => [
  badge(state),
  running > 0 && muted(counted(running, "pack")),
  reason && muted(reason),
  key_problem && muted(key_problem),
  job && muted("Reserved for ", h("a", { href: `#/jobs/${job}` }, `job ${job}`)),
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
    ? h("details", {}, h("summary", {}, summary), h("ul", { class: "small plain" }, lines))
    : summary;
}

/** @param {Machine} worker @param {() => void} onSteered */
function steering(worker, onSteered) {
  /** @param {string} verb */
  const steer = (verb) => post(`/workers/${worker.id}/${verb}`).then(onSteered);
  const consequence =
    "It loses its packs and its credential, as do its clones. To come back, it must join again with an invite.";
  const isHeld = ["draining", "paused", "benched", "offline"].includes(worker.state);
  return [
    worker.state !== "draining" && button("Drain", () => attempt(() => steer("drain"))),
    isHeld && button("Enable", () => attempt(() => steer("enable"))),
    worker.reserved_for && button("Release", () => attempt(() => steer("release"))),
    button("Revoke", () =>
      confirm(`Revoke ${worker.name}?`, consequence, "Revoke the worker", () => steer("revoke")),
    ),
  ];
}

/** @param {Machine} worker @param {string} words In lower case. */
const mentions = ({ name, tags, gpus, backends, version }, words) =>
  [name, ...tags, ...gpus.map((gpu) => gpu.name), ...backends, version].some((text) =>
    text.toLowerCase().includes(words),
  );

/** @param {Visit} visit */
export default function workersScreen(visit) {
  const restart = () => list.restart();
  const hint = "Name, tag, GPU or version";
  const search = h("input", {
    type: "search",
    "aria-label": "Search",
    placeholder: hint,
    oninput: whenSettled(restart),
  });
  const state = stateFilter(states, restart);
  const words = () => search.value.trim().toLowerCase();

  /**
   * The master does not filter workers, so a search reads them all.
   * @param {string | null} after
   * @returns {Promise<Page<Machine>>}
   */
  async function loadPage(after) {
    if (!words() && !state.value) return get("/workers", { after, limit: pageLength }, visit.signal);
    const all = await getAll("/workers", visit.signal);
    const found = all.filter(
      (worker) =>
        worker.id > Number(after) && mentions(worker, words()) && ["", worker.state].includes(state.value),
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
      { title: "Worker", cell: identity, look: "lead" },
      { title: "State", cell: stateOf },
      { title: "Offers", cell: hardware },
      { title: "Compute paths", cell: computePaths, look: "wide" },
      { title: "Version", cell: (worker) => worker.version },
      {
        title: "Contributed",
        cell: (worker) => [counted(worker.packs_done, "pack"), muted(duration(worker.computed))],
        look: "number",
      },
      visit.isAdmin && {
        title: "Actions",
        cell: (worker) => steering(worker, list.refresh),
        look: "actions",
      },
    ]);
  }

  const list = livePages(visit.signal, loadPage, render, { everyMs: 3000 });
  const content = h("div", { class: "card" }, h("div", { class: "filters" }, search, state), list.element);
  return h("div", { class: "stack" }, heading("Workers", visit.isAdmin && addMachineButton()), content);
}
