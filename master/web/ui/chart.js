// Charts that fit any width: the drawing stretches, while labels are ordinary text placed by percentages.

import { figure } from "../text/format.js";
import { h, svg } from "./dom.js";

/** @typedef {{from: number, to: number, ticks: number[], label: (value: number) => string}} Axis */

/**
 * An axis from one round number to another, which takes in `values`.
 * @param {number[]} values
 * @returns {Axis}
 */
export function roundAxis(values, leastStep = 0) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const rough = Math.max((most - least || Math.abs(most) || 1) / 4, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(least / step);
  const steps = Math.max(Math.ceil(most / step) - first, 1);
  const ticks = Array.from({ length: steps + 1 }, (_, i) => (first + i) * step);
  return { from: ticks[0], to: ticks[steps], ticks, label: figure };
}

/** @param {number} from @param {number} to @param {Axis["label"]} label @returns {Axis} */
export const evenAxis = (from, to, label, steps = 4) => ({
  from,
  to,
  label,
  ticks: Array.from({ length: steps + 1 }, (_, i) => from + ((to - from) * i) / steps),
});

/**
 * How far along the axis, from 0 to 100.
 * @param {Axis} axis
 * @param {number} value
 */
export const placeOn = (axis, value) =>
  Number(((100 * (value - axis.from)) / (axis.to - axis.from || 1)).toFixed(3));

/** @param {Axis} axis @param {"left" | "bottom"} side Where it starts. */
export function axisLabels(axis, side) {
  const labels = axis.ticks.map((tick) =>
    h("span", { style: `${side}: ${placeOn(axis, tick)}%` }, axis.label(tick)),
  );
  return h("div", { class: side === "left" ? "x-axis" : "y-axis", "aria-hidden": "true" }, labels);
}

/**
 * A drawing 100 wide and 100 high, stretched to its box.
 * @param {string} label
 * @param {Child[]} shapes
 */
export const drawing = (label, ...shapes) =>
  svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label },
    shapes,
  );

/** @param {Axis} y @param {number} value @param {string} look */
const level = (y, value, look) => svg("path", { class: look, d: `M0,${100 - placeOn(y, value)}H100` });

/**
 * Bars of equal width, which fill the x axis. Each series has a value for each bar, and stands on those before it.
 * @param {string} label What it shows, for those who cannot see it.
 * @param {{name: string, values: number[]}[]} series
 * @param {Axis} x
 * @param {(bar: number) => string} titleOf
 */
export function barChart(label, series, x, titleOf) {
  const tops = series[0].values.map(() => 0);
  const parts = series.flatMap(({ name, values }, rank) =>
    values.map((value, bar) => ({ name, rank, bar, value, top: (tops[bar] += value) })),
  );
  const y = roundAxis([0, ...tops]);
  const width = 100 / tops.length;
  /** @param {typeof parts[0]} part */
  function rectangle({ name, rank, bar, value, top }) {
    const box = { x: (bar + 0.1) * width, y: 100 - placeOn(y, top), width: 0.8 * width };
    const title = svg("title", {}, `${name}, ${titleOf(bar)}: ${figure(Number(value.toPrecision(3)))}`);
    return svg("rect", { class: `series-${rank}`, ...box, height: placeOn(y, value) }, title);
  }
  const plot = drawing(
    label,
    y.ticks.map((tick) => level(y, tick, "rule")),
    parts.filter((part) => part.value > 0).map(rectangle),
  );
  const keys = series.map(({ name }, rank) => h("span", { class: `key clipped series-${rank}` }, name));
  const legend = h("figcaption", { class: "small" }, keys);
  return h("figure", { class: "chart bars" }, axisLabels(y, "bottom"), plot, axisLabels(x, "left"), legend);
}

/**
 * @param {string} label What it shows, for those who cannot see it.
 * @param {number[][]} points Pairs of x and y.
 * @param {Axis} x
 * @param {Axis} y
 * @param {{caption?: string, filled?: boolean, threshold?: number}} options
 */
export function lineChart(label, points, x, y, { caption, filled, threshold } = {}) {
  const corners = points.map(([across, up]) => [placeOn(x, across), 100 - placeOn(y, up)]);
  const line = `M${corners.join("L")}`;
  const plot = drawing(
    label,
    y.ticks.map((tick) => level(y, tick, "rule")),
    threshold !== undefined && level(y, threshold, "threshold"),
    filled && svg("path", { class: "area", d: `${line}V100H${corners[0][0]}Z` }),
    svg("path", { class: "curve", d: line }),
  );
  const foot = caption && h("figcaption", { class: "muted small" }, caption);
  return h("figure", { class: "chart" }, axisLabels(y, "bottom"), plot, axisLabels(x, "left"), foot);
}
