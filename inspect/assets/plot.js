// One numeric component, or one numeric field of it, over the chosen timeline.

import { get, serial } from "./api.js";
import { setSpan } from "./cursor.js";
import { byId, setOptions, setText, showNote, svg } from "./dom.js";
import { formatCount, plural } from "./format.js";
import { navigate, state, subscribe } from "./state.js";
import { timeline } from "./summary.js";
import { formatTime, fractionOf } from "./time.js";

let offered = { entity: "", series: [] };

const optionValue = ({ plot, field }) => JSON.stringify({ plot, field });

// offerSeries lists what can be plotted of an entity's components.
export function offerSeries(entity, components) {
  const series = components.flatMap(({ name, numeric, fields }) => [
    ...(numeric ? [{ plot: name.key, field: "", label: name.text }] : []),
    ...fields.map((field) => ({ plot: name.key, field: field.key, label: `${name.text}.${field.text}` })),
  ]);
  if (JSON.stringify(offered) === JSON.stringify({ entity, series })) return;
  offered = { entity, series };
  refreshPlot();
}

// scaleLabels uses the fewest digits that tell the labels apart.
function scaleLabels(values) {
  for (let digits = 4; ; digits++) {
    const labels = values.map((value) => String(Number(value.toPrecision(digits))));
    if (digits === 17 || new Set(labels).size === new Set(values).size) return labels;
  }
}

function draw(points, finite, span) {
  const low = Math.min(...finite);
  const high = Math.max(...finite);
  // Halved, so that the difference of two large floats stays finite.
  const range = high / 2 - low / 2;
  const y = (value) => (range ? 100 - 100 * ((value / 2 - low / 2) / range) : 50);
  const places = points.map(({ time, value }) =>
    Number.isFinite(Number(value)) ? `${(1000 * fractionOf(BigInt(time), span)).toFixed(2)} ${y(Number(value)).toFixed(2)}` : null);

  let line = "";
  let dots = "";
  places.forEach((place, i) => {
    if (!place) return;
    line += `${places[i - 1] ? "L" : "M"}${place}`;
    if (places.length <= 50 || !(places[i - 1] || places[i + 1])) dots += `M${place}h0`;
  });
  byId("plot").replaceChildren(
    svg("path", { class: "grid", d: "M0 0H1000M0 50H1000M0 100H1000" }),
    svg("path", { class: "line", d: line }),
    svg("path", { class: "dots", d: dots }),
  );
  const [top, middle, bottom] = scaleLabels([high, high / 2 + low / 2, low]);
  setText("plot-high", range ? top : "");
  setText("plot-middle", middle);
  setText("plot-low", range ? bottom : "");
  return `from ${bottom} to ${top}`;
}

export const refreshPlot = serial(async () => {
  const { entity, series } = offered;
  const tl = timeline();
  const chosen = series.find((s) => optionValue(s) === optionValue(state)) ?? series[0];
  byId("component").hidden = !chosen;
  if (!chosen) return showNote("plot", entity ? "This entity has no numeric component." : "Choose an entity to plot its numbers.");
  setOptions("component", series.map((s) => [optionValue(s), s.label]), optionValue(chosen));
  if (!tl) return showNote("plot", "There is no timeline to plot along.");

  const { points, rows, sampled, skipped } = await get("plot", { entity, component: chosen.plot, field: chosen.field, timeline: tl.key, points: 1000 });
  const finite = points.map((point) => Number(point.value)).filter(Number.isFinite);
  if (finite.length === 0) return showNote("plot", `${chosen.label} has no finite value on ${tl.text}.`);

  const span = { min: BigInt(points[0].time), max: BigInt(points.at(-1).time) };
  const extent = draw(points, finite, span);
  byId("plot").setAttribute("aria-label", `${chosen.label} over ${tl.text}, ${extent}`);
  setText("plot-min", formatTime(span.min, tl.kind));
  setText("plot-max", formatTime(span.max, tl.kind));
  setText("plot-caption", [
    sampled && `Sampled from ${plural(rows, "row")}: spikes may be missed.`,
    finite.length < points.length && `${formatCount(points.length - finite.length)} NaN or infinite, left as gaps.`,
    skipped && `${plural(skipped, "row")} gave no number.`,
  ].filter(Boolean).join(" "));
  setSpan("plot-area", span);
  showNote("plot");
}, (error) => showNote("plot", error.message, true));

byId("component").addEventListener("change", (event) => navigate(JSON.parse(event.target.value)));
subscribe(["timeline", "plot", "field"], refreshPlot);
