// The range of time that the histogram, the plot and the rows share.

import { cursorTime } from "./cursor.js";
import { onPress, setEnabled } from "./dom.js";
import { firstPage, navigate, state, subscribe } from "./state.js";
import { timeline } from "./summary.js";
import { clamp, integer, within } from "./time.js";
import { timeBox } from "./timebox.js";

// zoom returns the range's ends. One that is null is open, and follows the rows.
export function zoom() {
  const [from, to] = [integer(state.from), integer(state.to)];
  return from !== null && to !== null && from > to ? { min: to, max: from } : { min: from, max: to };
}

export const isZoomed = () => Object.values(zoom()).some((end) => end !== null);

// zoomParams gives the range as the routes take it.
export const zoomParams = () => ({ min: zoom().min ?? "", max: zoom().max ?? "" });

// spanInView closes the range's open ends with those of a span.
export function spanInView(whole) {
  const { min, max } = zoom();
  return {
    min: min ?? (max !== null && max < whole.min ? max : whole.min),
    max: max ?? (min !== null && min > whole.max ? min : whole.max),
  };
}

export function zoomTo(min, max) {
  navigate({ from: String(min ?? ""), to: String(max ?? ""), timeline: timeline()?.key ?? state.timeline, ...firstPage });
}

let plotted = []; // the times of the plot's points, in order

// setPlotted tells what the plot shows, which is what zooming in halves.
export const setPlotted = (times) => (plotted = times);

// centreOf is the cursor, or the span's middle if the cursor is elsewhere.
function centreOf(span) {
  const cursor = cursorTime();
  return cursor !== null && within(cursor, span) ? cursor : (span.min + span.max) / 2n;
}

function around(centre, length, bounds) {
  const min = clamp(centre - length / 2n, bounds.min, bounds.max - length);
  return { min, max: min + length };
}

function zoomIn() {
  if (!timeline()) return;
  const span = spanInView(plotted.length ? { min: plotted[0], max: plotted.at(-1) } : timeline());
  const [centre, length] = [centreOf(span), (span.max - span.min) / 2n];
  let half = around(centre, length, span);
  // A half with no point in it gives way to that around the nearest point.
  const times = plotted.filter((time) => within(time, span));
  if (times.length > 0 && !times.some((time) => within(time, half))) {
    half = around(times.reduce((a, b) => (centre - a > b - centre ? b : a)), length, span);
  }
  zoomTo(half.min, half.max);
}

function zoomOut() {
  const tl = timeline();
  if (!tl) return;
  const span = spanInView(tl);
  const length = (span.max - span.min) * 2n || 1n;
  if (length >= tl.max - tl.min) return zoomTo(null, null);
  const { min, max } = around(centreOf(span), length, tl);
  zoomTo(min, max);
}

// A typed end that passes the other one opens it.
const boxes = [
  timeBox("from", (min) => zoomTo(min, min !== null && zoom().max < min ? null : zoom().max)),
  timeBox("to", (max) => zoomTo(max !== null && zoom().min > max ? null : zoom().min, max)),
];

function showAll() {
  if (state.from || state.to) zoomTo(null, null);
  for (const box of boxes) box.reset();
}

export const zoomKeys = { "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: showAll };

function draw() {
  setEnabled("zoom-out", isZoomed());
  setEnabled("zoom-all", Boolean(state.from || state.to));
}

onPress("zoom-in", zoomIn);
onPress("zoom-out", zoomOut);
onPress("zoom-all", showAll);
subscribe(["from", "to"], draw);
subscribe(["entity", "timeline"], () => setPlotted([]));
draw();
