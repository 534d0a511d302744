// Who has used how much of the pool, and when.

import { get } from "../api/client.js";
import { download } from "../api/download.js";
import { clock, count, counted, date } from "../text/format.js";
import { barChart, evenAxis } from "../ui/chart.js";
import { toast } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { live } from "../ui/live.js";
import { button, card, emptyState, facts, heading, muted, select, stack, table } from "../ui/widgets.js";

/** @typedef {"core_seconds" | "gpu_seconds"} Measure */

const [minuteMs, hourMs, dayMs] = [60_000, 3_600_000, 86_400_000];
const refreshMs = 10_000;
const mostNamed = 6; // The theme has a colour for each, and one for the others.
const spans = {
  "1h": "Last hour",
  "24h": "Last 24 hours",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
  "90d": "Last 90 days",
  "365d": "Last year",
  "1826d": "Last 5 years",
};
const choice = { by: "user", since: "30d" }; // Outlasts a look at another screen.

/** @param {number} seconds */
function hours(seconds) {
  const amount = seconds / 3600;
  if (amount === 0 || amount >= 100) return count(Math.round(amount));
  return amount < 0.01 ? "< 0.01" : amount.toFixed(amount < 10 ? 2 : 1);
}

/** @param {number} ms */
function stepName(ms) {
  if (ms >= dayMs) return counted(ms / dayMs, "day");
  return ms >= hourMs ? counted(ms / hourMs, "hour") : counted(ms / minuteMs, "minute");
}

/**
 * The master's days are those of UTC.
 * @param {number} ms Since 1970.
 * @param {number} stepMs
 */
function moment(ms, stepMs, withYear = stepMs > dayMs) {
  if (stepMs <= hourMs) return clock(ms);
  const year = withYear ? "numeric" : undefined;
  const timeZone = stepMs >= dayMs ? "UTC" : undefined;
  return new Date(ms).toLocaleDateString(undefined, { year, month: "short", day: "numeric", timeZone });
}

/**
 * The series of those who have the most of this measure, and one for all the others.
 * @param {UsageReport} report
 * @param {Measure} measure
 */
function leadingSeries({ items, series }, measure) {
  const ownSeries = series.length === items.length ? series.length : series.length - 1;
  const leaders = items
    .slice(0, ownSeries)
    .map((total, place) => ({ name: total.name, total: total[measure], seconds: series[place][measure] }))
    .filter(({ total }) => total > 0)
    .sort((one, other) => other.total - one.total)
    .slice(0, mostNamed);
  const others = items.filter((total) => total[measure] > 0).length - leaders.length;
  if (others === 0) return leaders;
  const shown = new Set(leaders.map((leader) => leader.seconds));
  const rest = series.map((each) => each[measure]).filter((each) => !shown.has(each));
  const seconds = rest[0].map((_, step) => rest.reduce((all, each) => all + each[step], 0));
  return [...leaders, { name: counted(others, "other"), seconds }];
}

/** @param {UsageReport} report @param {Measure} measure @param {string} title */
function chartCard(report, measure, title) {
  const { first_step_ms: first, step_ms: step } = report;
  const series = leadingSeries(report, measure);
  const isShort = series.every((each) => each.seconds.every((seconds) => seconds < 3600));
  const named = series.map(({ name, seconds }) => ({
    name,
    values: seconds.map((value) => value / (isShort ? 60 : 3600)),
  }));
  const x = evenAxis(first, first + named[0].values.length * step, (ms) => moment(ms, step), 2);
  /** @param {number} start */
  const nameOf = (start) => (step < dayMs ? date(new Date(start).toISOString()) : moment(start, step, true));
  const label = `${title} ${isShort ? "minutes" : "hours"} per ${stepName(step).replace(/^1 /, "")}`;
  const chart = barChart(label, named, x, (bar) => nameOf(first + bar * step));
  return card(`${title} time`, chart, muted(label));
}

/** @param {UsageTotal[]} totals @param {Exclude<keyof UsageTotal, "name">} member */
const sum = (totals, member) => totals.reduce((all, total) => all + total[member], 0);

/** @param {UsageReport} report */
function totalsCard({ items, from_ms }) {
  const hasGpus = sum(items, "gpu_seconds") > 0;
  const all = sum(items, "core_seconds");
  /** @type {Record<string, (totals: UsageTotal[]) => string>} */
  const figures = {
    "Core hours": (totals) => hours(sum(totals, "core_seconds")),
    ...(hasGpus && { "GPU hours": (totals) => hours(sum(totals, "gpu_seconds")) }),
    Packs: (totals) => count(sum(totals, "packs")),
    "Lost core hours": (totals) => hours(sum(totals, "lost_core_seconds")),
    ...(hasGpus && { "Lost GPU hours": (totals) => hours(sum(totals, "lost_gpu_seconds")) }),
  };
  const columns = Object.entries(figures).map(([title, figureOf]) => ({
    title,
    cell: (/** @type {UsageTotal} */ total) => figureOf([total]),
    look: "number",
  }));
  /** @param {UsageTotal} total */
  const part = (total) => `${(all > 0 ? (100 * total.core_seconds) / all : 0).toFixed(1)} %`;
  const isList = items.length > 1;
  const list = table(items, (total) => total.name, [
    { title: "Name", cell: (total) => h("span", { class: "name" }, total.name), look: "lead" },
    isList && { title: "Of all core hours", cell: part, look: "number" },
    ...columns,
  ]);
  const sums = Object.entries(figures).map(([title, figureOf]) => [title, figureOf(items)]);
  const note = muted(
    "Lost hours are part of the whole. They went into packs that were evicted and had to begin again.",
  );
  const since = muted(`Since ${date(new Date(from_ms).toISOString())}`);
  return card("Totals", [isList && facts(Object.fromEntries(sums)), list, note], since);
}

/** @param {UsageReport} report */
function render(report) {
  if (report.items.length === 0)
    return h("div", { class: "card" }, emptyState("Nothing was computed in this time", "Try a longer one."));
  return [
    sum(report.items, "core_seconds") > 0 && chartCard(report, "core_seconds", "Core"),
    sum(report.items, "gpu_seconds") > 0 && chartCard(report, "gpu_seconds", "GPU"),
    totalsCard(report),
  ];
}

/** @param {Visit} visit */
export default function usageScreen(visit) {
  function applyChoice() {
    Object.assign(choice, { by: by.value, since: since.value });
    content.refresh();
  }

  function save() {
    const query = new URLSearchParams({ ...choice, format: "csv" });
    download(`/usage?${query}`, `usage-by-${choice.by}.csv`).catch(toast);
  }

  /** @type {Record<string, string>} */
  const views = visit.isAdmin
    ? { user: "By user", group: "By group", worker: "By worker" }
    : { user: "Yours", group: "Your group's" };
  const by = select("Whose usage", views, applyChoice);
  const since = select("Period", spans, applyChoice);
  [by.value, since.value] = [choice.by, choice.since];
  const load = () => get("/usage", choice, visit.signal);
  const content = live(visit.signal, load, render, { everyMs: refreshMs });
  const head = heading("Usage", by, since, button("Download CSV", save));
  return stack(head, content.element);
}
