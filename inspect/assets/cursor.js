// The time cursor. With no time chosen it follows the latest row.

import { byId, onPress } from "./dom.js";
import { adjust, firstPage, navigate, state, subscribe } from "./state.js";
import { timeline } from "./summary.js";
import { fractionOf, integer, within } from "./time.js";
import { timeBox } from "./timebox.js";

const box = timeBox("time", jumpCursor);
const spans = new Map(); // a chart's cursor element → the times at the chart's edges

export const cursorTime = () => integer(state.time);

// toTime is the change that moves the cursor. A page's position belongs to its
// query, which only one order ties to the cursor.
export const toTime = (time) => ({ time: String(time ?? ""), timeline: timeline()?.key ?? state.timeline, ...(state.order === "cursor" && firstPage) });

export function moveCursor(time) {
  adjust(toTime(time));
  box.reset();
}

// Unlike the many moves of a drag, a jump is one that Back undoes.
function jumpCursor(time) {
  navigate(toTime(time));
  box.reset();
}

function draw() {
  const time = cursorTime();
  const zoomed = state.from || state.to;
  for (const [line, span] of spans) {
    const at = time ?? (zoomed && timeline() ? timeline().max : span.max);
    line.style.left = `${100 * fractionOf(at, span)}%`;
    line.hidden = Boolean(zoomed) && !within(at, span);
  }
}

// showCursor draws the cursor in a chart that covers some times.
export function showCursor(id, span) {
  spans.set(byId(id), span);
  draw();
}

onPress("latest", () => jumpCursor(null));
subscribe(["time"], draw);
