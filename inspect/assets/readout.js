// Reads one of the plot's points exactly: that under the mouse, or else that at the cursor.

import { cursorTime, moveCursor } from "./cursor.js";
import { byId, onKeys, onPress, setText } from "./dom.js";
import { onGestures, placeIn } from "./gestures.js";
import { subscribe } from "./state.js";
import { clamp, formatTime } from "./time.js";
import { zoomKeys } from "./zoom.js";

const area = byId("plot-area");
let chart = null; // what drawChart returned, with its span and the timeline's kind
let hover = null; // where the mouse is
let picked = null; // tells apart points that share the cursor's time

const describe = (point) => `${point.value} at ${formatTime(point.time, chart.kind)}`;

// Height counts too, or a spike one pixel wide could hardly be hit.
function nearest({ x, y }) {
  const { width, height } = area.getBoundingClientRect();
  const distance = (point) => Math.hypot((point.x - x) * width, (point.y - y) * height);
  return chart.points.reduce((a, b) => (distance(b) < distance(a) ? b : a));
}

// Like the Values panel, atCursor never looks ahead. Before the first point it is undefined.
function atCursor() {
  const time = cursorTime();
  if (time === null) return chart.points.at(-1);
  if (picked?.time === time && chart.points.includes(picked)) return picked;
  const same = chart.points.find((point) => point.time === time && point.value === picked?.value);
  return same ?? chart.points.findLast((point) => point.time <= time);
}

function draw() {
  if (!chart) return;
  const point = hover ? nearest(hover) : atCursor();
  byId("plot-marker").hidden = !point;
  if (!point) return tell({ value: "no point", time: cursorTime(), x: 0 });
  byId("plot-marker").style.left = `${100 * point.x}%`;
  byId("plot-marker").style.top = `${100 * point.y}%`;
  tell(point);
}

function tell(point) {
  setText("plot-value", point.value);
  setText("plot-time", formatTime(point.time, chart.kind));
  area.setAttribute("aria-valuenow", Math.round(100 * point.x));
  area.setAttribute("aria-valuetext", describe(point));
}

function pick(point) {
  picked = point;
  hover = null;
  moveCursor(point.time);
  draw();
}

export function setChart(drawn) {
  chart = drawn;
  for (const end of ["low", "high"]) {
    setText(`plot-${end}est-value`, chart[end].value);
    setText(`plot-${end}est-time`, formatTime(chart[end].time, chart.kind));
  }
  draw();
}

function setHover(place) {
  hover = place;
  draw();
}

// A finger cannot hover, so its drag reads points, and the buttons zoom.
onGestures(area, { span: () => chart.span, pick: (place) => pick(nearest(place)), brushes: (event) => event.pointerType === "mouse" });
area.addEventListener("pointermove", (event) => event.pointerType === "mouse" && setHover(placeIn(area, event)));
area.addEventListener("pointerleave", () => setHover(null));
onKeys(area, () => {
  const { points, low, high } = chart;
  const by = (steps) => () => pick(points[clamp(points.indexOf(atCursor()) + steps, 0, points.length - 1)]);
  return {
    ArrowLeft: by(-1),
    ArrowRight: by(1),
    PageDown: by(-25),
    PageUp: by(25),
    Home: by(-Infinity),
    End: by(Infinity),
    ArrowUp: () => pick(high),
    ArrowDown: () => pick(low),
    ...zoomKeys,
  };
});
onKeys(byId("plot-note"), () => zoomKeys);
onPress("plot-highest", () => pick(chart.high));
onPress("plot-lowest", () => pick(chart.low));
subscribe(["time"], draw);
