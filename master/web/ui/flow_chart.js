// Boxes in layers, with lines from each to those that follow it. It flows to the right if there is room, and
// otherwise downwards.

import { byId, h, svg } from "./dom.js";

/** @typedef {{key: string | number, content: Child, look?: string}} Box */
/** @typedef {{from: string | number, to: string | number, look?: string}} Line */
/** @typedef {{key: string | number, box?: Box, breadth: number, middle: number}} Place */

const gapShare = 0.24; // Of each layer's length.
const passageBreadth = 0.22; // Of a line that passes a layer, where a box has 1.
const pixels = { leastLength: 140, mostLength: 280, leastBreadth: 140, row: 76, layer: 86, around: 70 };
const mostInColumn = 6;
const stretched = { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" };

const roomPixels = () => (document.querySelector("main") ?? byId("page")).clientWidth - pixels.around;

/** @param {number} layers */
const flowsRight = (layers) => layers * pixels.leastLength <= roomPixels() && roomPixels() > 500;

/**
 * How many boxes of one layer can be read.
 * @param {number} layers
 */
export const boxesThatFit = (layers) =>
  flowsRight(layers) ? mostInColumn : Math.max(2, Math.floor(roomPixels() / pixels.leastBreadth));

/**
 * Each key's layer, from 0. What follows nothing stands just before the first that follows it.
 * @param {number[]} keys Each after those that it follows.
 * @param {Line[]} lines
 */
export function layersOf(keys, lines) {
  /** @type {Map<string | number, number>} */
  const layers = new Map(keys.map((key) => [key, 0]));
  const of = (/** @type {string | number} */ key) => layers.get(key) ?? 0;
  for (const { from, to } of [...lines].sort((a, b) => Number(a.to) - Number(b.to)))
    layers.set(to, Math.max(of(to), of(from) + 1));
  const followers = new Set(lines.map((line) => line.to));
  const leading = lines.filter((line) => !followers.has(line.from));
  for (const { from, to } of leading.sort((a, b) => of(b.to) - of(a.to))) layers.set(from, of(to) - 1);
  return layers;
}

/**
 * A line that skips layers gets a passage between their boxes, which it shares with others of its source.
 * @param {Box[][]} layers
 * @param {Line[]} lines
 */
function withPassages(layers, lines) {
  /** @type {Place[][]} */
  const places = layers.map((boxes) => boxes.map((box) => ({ key: box.key, box, breadth: 1, middle: 0 })));
  const layerOf = new Map(layers.flatMap((boxes, layer) => boxes.map(({ key }) => [key, layer])));
  /** @type {Map<string, Line>} */
  const hops = new Map();
  for (const { from, to, look } of lines) {
    const [first, last] = [layerOf.get(from) ?? 0, layerOf.get(to) ?? 0];
    for (let layer = first + 1, before = from; layer <= last; ++layer) {
      const key = layer === last ? to : `${from} passes ${layer}`;
      if (!places[layer].some((place) => place.key === key))
        places[layer].push({ key, breadth: passageBreadth, middle: 0 });
      hops.set(`${before} to ${key}`, { from: before, to: key, look });
      before = key;
    }
  }
  return { places, hops: [...hops.values()] };
}

/**
 * Puts each place near those that lead to it, and gives it its middle, in percent.
 * @param {Place[][]} places
 * @param {Line[]} hops
 * @param {number} breadth Of the broadest layer.
 */
function spread(places, hops, breadth) {
  /** @type {Map<string | number, number>} */
  const middles = new Map();
  /** @param {Place} place */
  function pull({ key }) {
    const sources = hops.filter((hop) => hop.to === key).map((hop) => middles.get(hop.from) ?? 50);
    return sources.length > 0 ? sources.reduce((a, b) => a + b) / sources.length : 100;
  }
  for (const layer of places) {
    let start = (breadth - breadthOf(layer)) / 2;
    for (const place of layer.sort((a, b) => pull(a) - pull(b))) {
      middles.set(place.key, (place.middle = (100 * (start + place.breadth / 2)) / breadth));
      start += place.breadth;
    }
  }
  return middles;
}

/** @param {Place[]} layer */
const breadthOf = (layer) => layer.reduce((sum, place) => sum + place.breadth, 0);

/** @param {Box[][]} layers @param {Line[]} lines */
export function flowChart(layers, lines) {
  const { places, hops } = withPassages(layers, lines);
  const breadth = Math.max(...places.map(breadthOf));
  const middles = spread(places, hops, breadth);
  const right = flowsRight(layers.length);
  const length = layers.length - gapShare;
  const [pitch, boxLength, boxBreadth] = [100 / length, (100 * (1 - gapShare)) / length, 88 / breadth];
  /** @param {number} along @param {number} across */
  const point = (along, across) => (right ? `${along} ${across}` : `${across} ${along}`);

  /** @param {Place} place @param {number} start */
  const linesInto = ({ key, box, middle }, start) =>
    hops
      .filter((hop) => hop.to === key)
      .map(({ from, look }) => {
        const [before, source] = [start - pitch + boxLength, middles.get(from) ?? 0];
        const bend = (before + start) / 2;
        const curve = `C ${point(bend, source)} ${point(bend, middle)} ${point(start, middle)}`;
        const passage = box ? "" : `L ${point(start + boxLength, middle)}`;
        return svg("path", { class: look, d: `M ${point(before, source)} ${curve} ${passage}` });
      });

  /** @param {Place} place @param {number} start */
  function drawBox({ key, box, middle }, start) {
    const [along, across] = right ? ["left", "top"] : ["top", "left"];
    const [long, broad] = right ? ["width", "height"] : ["height", "width"];
    const style =
      `${along}: ${start}%; ${long}: ${boxLength}%; ` +
      `${across}: ${middle - boxBreadth / 2}%; ${broad}: ${boxBreadth}%`;
    const look = `box ${box?.look ?? ""} ${hops.some((hop) => hop.to === key) ? "follows" : ""}`;
    return box && h("li", { class: look, style, "data-key": key }, box.content);
  }

  const drawn = (/** @type {(place: Place, start: number) => Child} */ draw) =>
    places.map((layer, number) => layer.map((place) => draw(place, number * pitch)));
  const size = right
    ? `height: ${breadth * pixels.row}px; max-width: ${length * pixels.mostLength}px`
    : `height: ${length * pixels.layer}px; max-width: ${breadth * 1.4 * pixels.mostLength}px`;
  return h(
    "div",
    { class: `flow ${right ? "rightwards" : "downwards"}`, style: size },
    svg("svg", stretched, drawn(linesInto)),
    h("ol", { class: "plain" }, drawn(drawBox)),
  );
}
