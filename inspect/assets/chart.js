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

const whole = (...points) => points.every((point) => typeof point.exact === "bigint");

// Halved, so that the difference of two large floats stays finite.
const halfAbove = (point, low) => (whole(point, low) ? Number(point.exact - low.exact) / 2 : point.number / 2 - low.number / 2);

function drawScale(low, high) {
  let [top, middle, bottom] = scaleLabels([high.number, high.number / 2 + low.number / 2, low.number]);
  if (whole(low, high) && top.length > longestExactLabel) [top, middle, bottom] = [high.exact, (high.exact + low.exact) / 2n, low.exact].map(String);
  const label = (point, rounded) => (point.value.length <= longestExactLabel ? point.value : rounded);
  const flat = halfAbove(high, low) === 0;
  setText("plot-high", flat ? "" : label(high, top));
  setText("plot-middle", flat ? label(high, top) : middle);
  setText("plot-low", flat ? "" : label(low, bottom));
}

function drawLine(points, gaps) {
  const joined = (i) => points[i - 1]?.finite && points[i]?.finite && !gaps.has(i);
  let line = "";
  let dots = "";
  points.forEach(({ finite, x, y }, i) => {
    if (!finite) return;
    const place = `${(1000 * x).toFixed(2)} ${(100 * y).toFixed(2)}`;
    line += `${joined(i) ? "L" : "M"}${place}`;
    if (points.length <= 50 || !(joined(i) || joined(i + 1))) dots += `M${place}h0`;
  });
  byId("plot").replaceChildren(
    svg("path", { class: "grid", d: "M0 0H1000M0 50H1000M0 100H1000" }),
    svg("path", { class: "line", d: line }),
    svg("path", { class: "dots", d: dots }),
  );
}

// drawChart takes a route's answer. It returns the points that it drew, each with its
// place from 0 to 1 on both axes, and the first of the lowest and of the highest;
// or null if none is finite.
export function drawChart({ points: answered, gaps }, span) {
  const all = answered.map(({ time, value }) => {
    const number = Number(value);
    return { time: BigInt(time), value, number, exact: /^-?\d+$/.test(value) ? BigInt(value) : number, finite: Number.isFinite(number) };
  });
  const points = all.filter((point) => point.finite);
  if (points.length === 0) return null;
  const low = points.reduce((a, b) => (b.exact < a.exact ? b : a));
  const high = points.reduce((a, b) => (b.exact > a.exact ? b : a));
  const range = halfAbove(high, low);
  for (const point of points) {
    point.x = fractionOf(point.time, span);
    point.y = range ? 1 - halfAbove(point, low) / range : 0.5;
  }
  drawLine(all, new Set(gaps));
  drawScale(low, high);
  return { points, low, high };
}
