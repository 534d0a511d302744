// Which worker ran which pack, and when.

import { get } from "../../api/client.js";
import { clock, counted, duration } from "../../text/format.js";
import { axisLabels, drawing, evenAxis, placeOn } from "../../ui/chart.js";
import { h, svg } from "../../ui/dom.js";
import { live } from "../../ui/live.js";
import { badge, card, muted } from "../../ui/widgets.js";

const mostLanes = 40;
const leastWidth = 0.25; // Percent, so that a short pack still shows.
const rowPixels = 12;
const lanePixels = { least: 20, most: 72 };

/**
 * A slot's next pack begins while the last one's result is on its way, so they may overlap a little.
 * @param {Span} span
 */
const handoverMs = ({ from_ms, to_ms }) => Math.min((to_ms - from_ms) / 5, 1000);

/**
 * Puts packs that ran side by side into rows of their own.
 * @param {Span[]} spans
 */
function inRows(spans) {
  /** @type {Span[][]} */
  const rows = [];
  for (const span of [...spans].sort((a, b) => a.from_ms - b.from_ms)) {
    const free = rows.find((row) => row[row.length - 1].to_ms - span.from_ms <= handoverMs(span));
    if (!free?.push(span)) rows.push([span]);
  }
  return rows;
}

/**
 * The pack that is most worth watching: one that runs, or else the last to have ended.
 * @param {Timeline} timeline
 */
function mostTelling({ lanes }) {
  const spans = lanes
    .flatMap((lane) => lane.spans)
    .sort((a, b) => b.to_ms - a.to_ms || b.from_ms - a.from_ms);
  return spans.find((span) => span.state === "running") ?? spans.at(0);
}

/**
 * @param {import("./job.js").JobView} view
 * @param {(index: number, round: number) => void} showPack
 * @param {(pack: PackId) => void} suggestPack
 */
export function timelinePart(view, showPack, suggestPack) {
  /** @param {Timeline["lanes"][0]} lane @param {import("../../ui/chart.js").Axis} axis */
  function renderLane({ worker, spans }, axis) {
    const rows = inRows(spans);
    const height = 100 / rows.length;
    const bars = rows.flatMap((row, place) =>
      row.map(({ index, round, state, from_ms, to_ms }) => {
        const width = Math.max(placeOn(axis, to_ms) - placeOn(axis, from_ms), leastWidth);
        const box = { x: Math.min(placeOn(axis, from_ms), 100 - width), y: place * height, width, height };
        const title = svg("title", {}, `Pack ${index}: ${state}, ${duration((to_ms - from_ms) / 1000)}`);
        return svg(
          "rect",
          {
            ...box,
            class: width < 4 * leastWidth ? `${state} thin` : state,
            onclick: () => showPack(index, round),
          },
          title,
        );
      }),
    );
    const pixels = Math.min(Math.max(rows.length * rowPixels, lanePixels.least), lanePixels.most);
    const track = h(
      "div",
      { class: "track", style: `height: ${pixels}px` },
      drawing(`${counted(spans.length, "pack")} on ${worker}`, bars),
    );
    return [h("span", { class: "clipped small", title: worker }, worker), track];
  }

  /** @param {Timeline} timeline */
  function render({ lanes, from_ms, to_ms, truncated }) {
    if (lanes.length === 0) return null;
    const axis = evenAxis(from_ms, Math.max(to_ms, from_ms + 1000), (ms) => clock(ms, true), 2);
    const shown = lanes.slice(0, mostLanes);
    const states = new Set(shown.flatMap((lane) => lane.spans.map((span) => span.state)));
    const caveats = [
      truncated && "Only the latest packs are drawn. ",
      lanes.length > mostLanes && `These are ${mostLanes} of ${counted(lanes.length, "worker")}.`,
    ];
    const chart = h(
      "div",
      { class: "timeline" },
      shown.map((lane) => renderLane(lane, axis)),
      axisLabels(axis, "left"),
    );
    return card("Timeline", [chart, caveats.some(Boolean) && muted(caveats)], [...states].sort().map(badge));
  }

  async function load() {
    const timeline = await get(`${view.path}/timeline`, {}, view.signal);
    const pack = mostTelling(timeline);
    if (pack) suggestPack(pack);
    return timeline;
  }

  const stamp = () => (view.job.packs.running > 0 ? Date.now() : view.stamp());
  return live(view.signal, load, render, { everyMs: 4000, stamp, first: null });
}
