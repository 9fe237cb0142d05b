// How the chosen entity's rows are spread over the timeline. It is also the cursor's slider.

import { get } from "./api.js";
import { cursorTime, moveCursor, showCursor } from "./cursor.js";
import { byId, onKeys, setText, showNote, showNotice, svg } from "./dom.js";
import { leftOut, plural } from "./format.js";
import { onGestures } from "./gestures.js";
import { describes, panel } from "./panel.js";
import { scope, state, subscribe } from "./state.js";
import { storeIsEmpty, timeline } from "./summary.js";
import { clamp, formatTime, fractionOf, timeAt } from "./time.js";
import { isZoomed, spanInView, zoomKeys } from "./zoom.js";

const slider = byId("histogram");
let shown = null; // the times at the edges

function bars(buckets, kind) {
  // Measured per unit of time, so that a bucket one unit wider is not drawn taller.
  const units = (bucket) => Number(BigInt(bucket.max) - BigInt(bucket.min) + 1n);
  const densest = Math.max(...buckets.map((bucket) => bucket.count / units(bucket)));
  const scale = 1000 / Number(shown.max - shown.min + 1n);
  return buckets.filter((bucket) => bucket.count > 0).map((bucket) => {
    const height = Math.max((94 * bucket.count) / units(bucket) / densest, 2);
    const width = units(bucket) * scale;
    const x = Number(BigInt(bucket.min) - shown.min) * scale;
    const title = `${plural(bucket.count, "row")} from ${formatTime(bucket.min, kind)} to ${formatTime(bucket.max, kind)}`;
    return svg("rect", { x, y: 100 - height, width: Math.max(width - 1.5, width / 2), height }, svg("title", {}, title));
  });
}

function describeCursor() {
  const time = cursorTime();
  if (!shown) return;
  slider.setAttribute("aria-valuenow", Math.round(100 * fractionOf(time ?? shown.max, shown)));
  slider.setAttribute("aria-valuetext", time === null ? "latest" : formatTime(time, timeline()?.kind));
}

export const refreshHistogram = panel("histogram", async () => {
  const { entity } = state;
  const tl = timeline();
  if (!tl) {
    describes("histogram", entity);
    const why = state.timeline ? "No row is on this timeline." : "Every row is static: there is no timeline.";
    return showNote("histogram", storeIsEmpty() ? "The store is empty." : why);
  }
  const span = spanInView(tl);
  const { buckets, offTimeline } = await get("histogram", { ...scope(), timeline: tl.key, min: span.min, max: span.max, buckets: 100 });
  const total = buckets.reduce((sum, bucket) => sum + bucket.count, 0);
  shown = span;
  describes("histogram", entity);
  byId("bars").replaceChildren(...bars(buckets, tl.kind));
  setText("histogram-min", formatTime(span.min, tl.kind));
  setText("histogram-max", formatTime(span.max, tl.kind));
  showNotice("histogram-total", `${plural(total, "row")}${isZoomed() ? " in this range" : ""}.`, leftOut(offTimeline, tl));
  showCursor("cursor", span);
  describeCursor();
  showNote("histogram");
});

onGestures(slider, { span: () => shown, pick: ({ x }) => moveCursor(timeAt(x, shown)), brushes: (event) => event.shiftKey });
onKeys(slider, (event) => {
  const { min, max } = shown;
  const step = event.shiftKey ? 1n : (max - min) / 100n || 1n;
  const by = (steps) => () => moveCursor(clamp((cursorTime() ?? max) + steps * step, min, max));
  return {
    ArrowLeft: by(-1n),
    ArrowDown: by(-1n),
    ArrowRight: by(1n),
    ArrowUp: by(1n),
    PageDown: by(-10n),
    PageUp: by(10n),
    Home: () => moveCursor(min),
    End: () => moveCursor(max),
    ...zoomKeys,
  };
});
subscribe(["entity", "own", "timeline", "from", "to"], refreshHistogram);
subscribe(["time"], describeCursor);
