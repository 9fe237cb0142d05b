// The time cursor, and the ways to move it. With no time chosen it follows the latest row.

import { byId, onPress, setEnabled } from "./dom.js";
import { adjust, firstPage, state, subscribe } from "./state.js";
import { timeline } from "./summary.js";
import { clamp, formatTime, fractionOf, parseTime, timeAt } from "./time.js";

const slider = byId("histogram");
const input = byId("time");
const spans = new Map(); // chart element → the times at its edges
let editing = false;

export const cursorTime = () => parseTime(state.time);

function moveTo(time) {
  editing = false;
  input.setCustomValidity("");
  // A page's position belongs to its query, which this order ties to the cursor.
  adjust({ time: String(time ?? ""), timeline: timeline()?.key ?? state.timeline, ...(state.order === "cursor" && firstPage) });
  drawCursor();
}

// setSpan tells the cursor which times a chart covers.
export function setSpan(id, span) {
  spans.set(byId(id), span);
  drawCursor();
}

export function drawCursor() {
  const time = cursorTime();
  const tl = timeline();
  for (const [chart, span] of spans) {
    chart.querySelector(".cursor").style.left = `${100 * fractionOf(time ?? span.max, span)}%`;
  }
  if (tl) {
    slider.setAttribute("aria-valuenow", Math.round(100 * fractionOf(time ?? tl.max, tl)));
    slider.setAttribute("aria-valuetext", time === null ? "latest" : formatTime(time, tl.kind));
  }
  if (!editing) input.value = time === null ? "" : formatTime(time, tl?.kind);
  setEnabled("latest", state.time !== "");
}

for (const chart of [slider, byId("plot-area")]) {
  const follow = (event) => {
    const box = chart.getBoundingClientRect();
    moveTo(timeAt((event.clientX - box.left) / box.width, spans.get(chart)));
  };
  chart.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    chart.setPointerCapture(event.pointerId);
    follow(event);
  });
  chart.addEventListener("pointermove", (event) => chart.hasPointerCapture(event.pointerId) && follow(event));
}

slider.addEventListener("keydown", (event) => {
  const tl = timeline();
  if (!tl || event.altKey || event.ctrlKey || event.metaKey) return;
  const now = cursorTime() ?? tl.max;
  const step = event.shiftKey ? 1n : (tl.max - tl.min) / 100n || 1n;
  const target = {
    ArrowLeft: now - step,
    ArrowDown: now - step,
    ArrowRight: now + step,
    ArrowUp: now + step,
    PageDown: now - 10n * step,
    PageUp: now + 10n * step,
    Home: tl.min,
    End: tl.max,
  }[event.key];
  if (target === undefined) return;
  event.preventDefault();
  moveTo(clamp(target, tl.min, tl.max));
});

input.addEventListener("input", () => {
  editing = true;
  input.setCustomValidity("");
});
input.addEventListener("change", () => {
  const text = input.value.trim();
  const time = parseTime(text);
  if (time !== null || text === "") {
    moveTo(time);
    return;
  }
  input.setCustomValidity("Enter a 64-bit integer, a duration such as 1.5s, or a time such as 2026-01-31T12:00:00Z.");
  input.reportValidity();
});

onPress("latest", () => moveTo(null));
subscribe(["time", "timeline"], drawCursor);
