// How the whole store's rows are spread over the chosen timeline.

import { get, serial } from "./api.js";
import { drawCursor, setSpan } from "./cursor.js";
import { byId, setText, showNote, svg } from "./dom.js";
import { plural } from "./format.js";
import { state, subscribe } from "./state.js";
import { storeIsEmpty, timeline } from "./summary.js";
import { formatTime } from "./time.js";

function bars(buckets, tl) {
  // Measured per unit of time, so that a bucket one unit wider is not drawn taller.
  const units = (bucket) => Number(BigInt(bucket.max) - BigInt(bucket.min) + 1n);
  const densest = Math.max(...buckets.map((bucket) => bucket.count / units(bucket)));
  const scale = 1000 / Number(tl.max - tl.min + 1n);
  return buckets.filter((bucket) => bucket.count > 0).map((bucket) => {
    const height = Math.max((94 * bucket.count) / units(bucket) / densest, 2);
    const width = units(bucket) * scale;
    const x = Number(BigInt(bucket.min) - tl.min) * scale;
    const title = `${plural(bucket.count, "row")} from ${formatTime(bucket.min, tl.kind)} to ${formatTime(bucket.max, tl.kind)}`;
    return svg("rect", { x, y: 100 - height, width: Math.max(width - 1.5, width / 2), height }, svg("title", {}, title));
  });
}

export const refreshHistogram = serial(async () => {
  const tl = timeline();
  if (!tl) {
    const why = state.timeline ? "No row is on this timeline." : "Every row is static: there is no timeline.";
    showNote("histogram", storeIsEmpty() ? "The store is empty." : why);
    drawCursor();
    return;
  }
  const { buckets } = await get("histogram", { timeline: tl.key, min: tl.min, max: tl.max, buckets: 100 });
  byId("bars").replaceChildren(...bars(buckets, tl));
  setText("histogram-min", formatTime(tl.min, tl.kind));
  setText("histogram-max", formatTime(tl.max, tl.kind));
  setText("histogram-help", "Rows of all entities. Drag, or use ← → (with Shift, one unit).");
  setSpan("histogram", tl);
  showNote("histogram");
}, (error) => showNote("histogram", error.message, true));

subscribe(["timeline"], refreshHistogram);
