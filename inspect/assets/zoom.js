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

// scale resizes the range about the cursor, or about its middle if the cursor is elsewhere.
function scale(resize) {
  const tl = timeline();
  if (!tl) return;
  const span = spanInView(tl);
  const length = resize(span.max - span.min);
  if (length >= tl.max - tl.min) return zoomTo(null, null);
  const cursor = cursorTime();
  const centre = cursor !== null && within(cursor, span) ? cursor : (span.min + span.max) / 2n;
  const min = clamp(centre - length / 2n, tl.min, tl.max - length);
  zoomTo(min, min + length);
}

// A typed end that passes the other one opens it.
const boxes = [
  timeBox("from", (min) => zoomTo(min, min !== null && zoom().max < min ? null : zoom().max)),
  timeBox("to", (max) => zoomTo(max !== null && zoom().min > max ? null : zoom().min, max)),
];

const zoomIn = () => scale((length) => length / 2n);
const zoomOut = () => scale((length) => length * 2n || 1n);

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
draw();
