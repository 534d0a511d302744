// How an iterating app converges.

import { titled } from "../../text/format.js";
import { evenAxis, lineChart, roundAxis } from "../../ui/chart.js";
import { card } from "../../ui/widgets.js";

const fscThreshold = 0.143;

/**
 * A curve for each figure that changes from one iteration to the next.
 * @param {Step[]} steps
 */
export function historyCharts(steps) {
  const counted = steps.filter(({ figures }) => figures.iteration !== undefined);
  const names = new Set(counted.flatMap(({ figures }) => Object.keys(figures)));
  names.delete("iteration");
  return [...names].map((name) => {
    const values = new Map(
      counted
        .filter(({ figures }) => name in figures)
        .map(({ figures }) => [figures.iteration, figures[name]]),
    );
    if (new Set(values.values()).size < 2) return null;
    const [x, y] = [roundAxis([...values.keys()], 1), roundAxis([...values.values()])];
    return card(
      titled(name),
      lineChart(`${titled(name)} by iteration`, [...values], x, y, { caption: "Iteration" }),
    );
  });
}

/**
 * Drawn over spatial frequency and labelled by resolution, as is usual.
 * @param {string} csv With the columns resolution and fsc.
 */
export function fscChart(csv) {
  const rows = csv.split("\n").map((line) => line.split(",").map(parseFloat));
  const points = rows
    .map(([angstroms, fsc]) => [1 / angstroms, fsc])
    .filter((point) => point.every(Number.isFinite));
  if (points.length < 2) return null;
  const x = evenAxis(0, points[points.length - 1][0], (frequency) =>
    frequency > 0 ? (1 / frequency).toPrecision(3) : "∞",
  );
  const y = { ...evenAxis(0, 1, String), from: Math.min(0, ...points.map((point) => point[1])) };
  const caption = `Resolution in Å; dashed: ${fscThreshold}`;
  return card(
    "Fourier shell correlation",
    lineChart("FSC of the two halves", points, x, y, { caption, threshold: fscThreshold }),
  );
}
