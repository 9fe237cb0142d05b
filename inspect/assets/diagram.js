// Draws a graph of live tables, with each table to the right of its inputs.

import { el, svg } from "./dom.js";
import { formatCount } from "./format.js";
import { keyed } from "./patch.js";
import { state } from "./state.js";

const [width, height, columnStep, rowStep] = [190, 66, 230, 82];

// layOut relies on inputs coming first. It keeps each table level with an input where there is room.
function layOut(tables) {
  const places = new Map();
  const taken = new Set();
  for (const { name, inputs } of tables) {
    const from = inputs.map((input) => places.get(input)).filter(Boolean);
    const x = Math.max(0, ...from.map((p) => p.x + columnStep));
    const far = from.filter((p) => p.x + columnStep < x);
    let y = from.find((p) => !far.includes(p))?.y ?? 0;
    while (taken.has(`${x} ${y}`)) y += rowStep;
    taken.add(`${x} ${y}`);
    places.set(name, { x, y });
  }
  return places;
}

// An edge that skips columns runs between the rows, so that it passes behind no table.
function edgePath(from, to) {
  const gap = columnStep - width;
  const [x, y, end] = [from.x + width, from.y + height / 2, to.y + height / 2];
  const bend = (x0, y0, y1) => `C${x0 + gap / 2} ${y0} ${x0 + gap / 2} ${y1} ${x0 + gap} ${y1}`;
  const lane = from.y + (height + rowStep) / 2;
  const way = to.x - x > gap ? `${bend(x, y, lane)}H${to.x - gap}${bend(to.x - gap, lane, end)}` : bend(x, y, end);
  return `M${x} ${y}${way}m-5 -4l5 4l-5 4`;
}

// A name may be the start of another, so the longest wins.
const culprit = ({ error, tables }) =>
  tables.filter((t) => error.startsWith(`live: ${t.name}`)).sort((a, b) => b.name.length - a.name.length)[0];

export function diagram(graph) {
  const places = layOut(graph.tables);
  const seconds = graph.tables.reduce((sum, t) => sum + t.seconds, 0);
  const chosen = graph.name === state.graph && state.table;
  const stopped = culprit(graph);
  const edges = graph.tables.flatMap((t) => t.inputs.filter((input) => places.has(input)).map((input) =>
    svg("path", { d: edgePath(places.get(input), places.get(t.name)), class: chosen === input || chosen === t.name ? "chosen" : "" })));
  const boxes = graph.tables.map((t) => {
    const rate = t.rate === undefined ? "–" : t.rate.toLocaleString("en-US", { maximumFractionDigits: t.rate < 10 ? 1 : 0 });
    const button = el("button", t === stopped ? "stopped" : "", el("b", "", t.name),
      el("span", "size", `${formatCount(t.len)} ${t.len === 1 ? "entry" : "entries"} · ${t === stopped ? "stopped here" : t.kind}`),
      el("span", "", `${rate}/s · ${Math.round((100 * t.seconds) / (seconds || 1))}% of the time`));
    Object.assign(button.dataset, { graph: graph.name, table: t.name });
    button.title = `${t.name}, from ${t.inputs.join(", ") || t.source}`;
    button.ariaPressed = chosen === t.name;
    return keyed(t.name, svg("foreignObject", { ...places.get(t.name), width, height }, button));
  });
  const extent = (axis) => Math.max(0, ...[...places.values()].map((p) => p[axis]));
  const error = el("p", "banner", `Stopped: ${graph.error}`);
  error.hidden = !graph.error;
  const drawing = svg("svg", { width: extent("x") + width, height: extent("y") + rowStep }, svg("g", {}, ...edges), ...boxes);
  return keyed(graph.name, el("section", "", el("header", "", el("h2", "", graph.name)), error, el("div", "diagram", drawing)));
}
