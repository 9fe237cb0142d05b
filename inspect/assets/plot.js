// One numeric component, or one numeric field of it, over the chosen timeline.

import { get } from "./api.js";
import { drawChart } from "./chart.js";
import { showCursor } from "./cursor.js";
import { byId, setOptions, setText, showNote, showNotice } from "./dom.js";
import { formatCount, noSuchEntity, plural } from "./format.js";
import { panel } from "./panel.js";
import { setChart } from "./readout.js";
import { navigate, state, subscribe } from "./state.js";
import { timeline } from "./summary.js";
import { formatTime } from "./time.js";
import { isZoomed, spanInView, zoomParams } from "./zoom.js";

let offered = null; // {entity, series, why, failed}: why says why there are no series

const optionValue = ({ plot, field }) => JSON.stringify({ plot, field });

function offer(next) {
  if (JSON.stringify(offered) === JSON.stringify(next)) return;
  offered = next;
  refreshPlot();
}

// offerSeries lists what can be plotted of an entity's components.
export function offerSeries(entity, { components, exists }) {
  const series = components.flatMap(({ name, numeric, fields }) => [
    ...(numeric ? [{ plot: name.key, field: "", label: name.text }] : []),
    ...fields.map((field) => ({ plot: name.key, field: field.key, label: `${name.text}.${field.text}` })),
  ]);
  const why = !entity ? "Choose an entity to plot its numbers." : exists ? "This entity has no numeric component." : noSuchEntity;
  offer({ entity, series, why, failed: false });
}

// offerNoSeries says why an entity's components are unknown.
export const offerNoSeries = (error) => offer({ series: [], why: error.message, failed: true });

export const refreshPlot = panel("plot", async () => {
  if (!offered) return;
  const { entity, series, why, failed } = offered;
  const tl = timeline();
  const chosen = series.find((s) => optionValue(s) === optionValue(state)) ?? series[0];
  byId("component").hidden = !chosen;
  if (!chosen) return showNote("plot", why, failed);
  setOptions("component", series.map((s) => [optionValue(s), s.label]), optionValue(chosen));
  if (!tl) return showNote("plot", "There is no timeline to plot along.");

  const query = { entity, component: chosen.plot, field: chosen.field, timeline: tl.key, ...zoomParams(), points: 1000 };
  const { points, rows, sampled, skipped, notFinite } = await get("plot", query);
  const span = points.length > 0 && spanInView({ min: BigInt(points[0].time), max: BigInt(points.at(-1).time) });
  const chart = drawChart(points, span);
  if (!chart) return showNote("plot", `${chosen.label} has no ${rows ? "finite value" : "rows"} ${isZoomed() ? "in this range of" : "on"} ${tl.text}.`);

  byId("plot-area").setAttribute("aria-label", `${chosen.label} over ${tl.text}`);
  setText("plot-min", formatTime(span.min, tl.kind));
  setText("plot-max", formatTime(span.max, tl.kind));
  showNotice("plot-caption",
    sampled && `${plural(rows, "row")}, drawn by each window's lowest and highest.`,
    notFinite && `${formatCount(notFinite)} NaN or infinite, not drawn.`,
    skipped && `${plural(skipped, "row")} gave no number.`);
  showCursor("plot-cursor", span);
  showNote("plot");
  setChart({ ...chart, span, kind: tl.kind });
});

byId("component").addEventListener("change", (event) => navigate(JSON.parse(event.target.value)));
subscribe(["timeline", "plot", "field", "from", "to"], refreshPlot);
