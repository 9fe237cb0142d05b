// Draws the plot's line and its scale.

import { byId, setText, svg } from "./dom.js";
import { fractionOf } from "./time.js";

const longestExactLabel = 12;

// scaleLabels uses the fewest digits that tell the labels apart.
function scaleLabels(values) {
  for (let digits = 4; ; digits++) {
    const labels = values.map((value) => String(Number(value.toPrecision(digits))));
    if (digits === 17 || new Set(labels).size === new Set(values).size) return labels;
  }
}

function drawScale(low, high) {
  const [top, middle, bottom] = scaleLabels([high.number, high.number / 2 + low.number / 2, low.number]);
  const label = (point, rounded) => (point.value.length <= longestExactLabel ? point.value : rounded);
  const flat = low.number === high.number;
  setText("plot-high", flat ? "" : label(high, top));
  setText("plot-middle", flat ? label(high, top) : middle);
  setText("plot-low", flat ? "" : label(low, bottom));
}

function drawLine(points) {
  let line = "";
  let dots = "";
  points.forEach(({ finite, x, y }, i) => {
    if (!finite) return;
    const place = `${(1000 * x).toFixed(2)} ${(100 * y).toFixed(2)}`;
    line += `${points[i - 1]?.finite ? "L" : "M"}${place}`;
    if (points.length <= 50 || !(points[i - 1]?.finite || points[i + 1]?.finite)) dots += `M${place}h0`;
  });
  byId("plot").replaceChildren(
    svg("path", { class: "grid", d: "M0 0H1000M0 50H1000M0 100H1000" }),
    svg("path", { class: "line", d: line }),
    svg("path", { class: "dots", d: dots }),
  );
}

// drawChart takes a route's points. It returns those that it drew, each with its
// place from 0 to 1 on both axes, and the first of the lowest and of the highest;
// or null if none is finite.
export function drawChart(answered, span) {
  const all = answered.map(({ time, value }) => ({ time: BigInt(time), value, number: Number(value), finite: Number.isFinite(Number(value)) }));
  const points = all.filter((point) => point.finite);
  if (points.length === 0) return null;
  const low = points.reduce((a, b) => (b.number < a.number ? b : a));
  const high = points.reduce((a, b) => (b.number > a.number ? b : a));
  // Halved, so that the difference of two large floats stays finite.
  const range = high.number / 2 - low.number / 2;
  for (const point of points) {
    point.x = fractionOf(point.time, span);
    point.y = range ? 1 - (point.number / 2 - low.number / 2) / range : 0.5;
  }
  drawLine(all);
  drawScale(low, high);
  return { points, low, high };
}
