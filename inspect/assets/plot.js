// One numeric component, or one numeric field of it, over the chosen timeline.

import { get } from "./api.js";
import { drawChart } from "./chart.js";
import { showCursor } from "./cursor.js";
import { byId, setOptions, setText, showNote, showNotice } from "./dom.js";
import { formatCount, noSuchEntity, plural } from "./format.js";
import { describes, panel } from "./panel.js";
import { setChart } from "./readout.js";
import { navigate, state, subscribe } from "./state.js";
import { timeline } from "./summary.js";
import { formatTime } from "./time.js";
import { isZoomed, setPlotted, spanInView, zoomParams } from "./zoom.js";

let offered = null; // {entity, series, why, failed, names, cut}: why says why there are no series

const optionValue = ({ plot, field }) => JSON.stringify({ plot, field });

function offer(next) {
  if (JSON.stringify(offered) === JSON.stringify(next)) return;
  offered = next;
  refreshPlot();
}

// offerSeries lists what can be plotted of an entity's components.
export function offerSeries(entity, { components, exists, next }) {
  const series = components.flatMap(({ name, numeric, fields, elements }) => [
    ...(numeric ? [{ plot: name.key, field: "", label: name.text }] : []),
    ...[...fields, ...elements].map((field) => ({ plot: name.key, field: field.key, label: `${name.text}.${field.text}` })),
  ]);
  const why = !entity ? "Choose an entity to plot its numbers." : exists ? "This entity has no numeric component." : noSuchEntity;
  const keys = (some) => some.map(({ name }) => name.key);
  offer({ entity, series, why, failed: false, names: next ? null : keys(components), cut: keys(components.filter((c) => c.moreFields)) });
}

// offerNoSeries says why an entity's components are unknown.
export const offerNoSeries = (error) => offer({ entity: state.entity, series: [], why: error.message, failed: true, names: [], cut: [] });

// choose draws the menu, and returns the series to plot, if any. The URL may name one that is not listed.
function choose({ series, names, cut }) {
  const { plot, field } = state;
  const listed = plot ? series.find((s) => optionValue(s) === optionValue(state)) : series[0];
  const chosen = listed ?? (plot && names?.length !== 0 ? { plot, field, label: field ? `${plot}.${field}` : plot } : null);
  byId("component").hidden = !chosen;
  byId("field-label").hidden = !cut.includes(chosen?.plot);
  if (chosen) setOptions("component", (listed ? series : [...series, chosen]).map((s) => [optionValue(s), s.label]), optionValue(chosen));
  return chosen;
}

export const refreshPlot = panel("plot", async () => {
  if (offered?.entity !== state.entity) return;
  const { entity, names, why, failed } = offered;
  const noPlot = (note) => {
    setPlotted([]);
    describes("plot", entity);
    showNote("plot", note, failed);
  };
  const tl = timeline();
  const chosen = choose(offered);
  if (!chosen) return noPlot(why);
  if (names && !names.includes(chosen.plot)) return noPlot(`This entity has no component named ${chosen.plot}.`);
  if (!tl) return noPlot("There is no timeline to plot along.");

  const query = { entity, component: chosen.plot, field: chosen.field, timeline: tl.key, ...zoomParams(), points: 1000 };
  const answer = await get("plot", query);
  if (entity !== state.entity) return;
  const { points, rows, sampled, skipped, notFinite, several } = answer;
  const span = points.length > 0 && spanInView({ min: BigInt(points[0].time), max: BigInt(points.at(-1).time) });
  const chart = drawChart(answer, span);
  const lacking = notFinite ? "finite value" : rows ? "number" : "rows";
  if (!chart) return noPlot(`${chosen.label} has no ${lacking} ${isZoomed() ? "in this range of" : "on"} ${tl.text}.`);

  setPlotted(points.map(({ time }) => BigInt(time)));
  describes("plot", entity);
  byId("plot-area").setAttribute("aria-label", `${chosen.label} over ${tl.text}`);
  setText("plot-min", formatTime(span.min, tl.kind));
  setText("plot-max", formatTime(span.max, tl.kind));
  showNotice("plot-caption",
    sampled && `${plural(rows, "row")}, drawn by each window's lowest and highest.`,
    notFinite && `${formatCount(notFinite)} NaN or infinite, not drawn.`,
    skipped && `${plural(skipped, "row")} gave no number.`,
    several && "Where a cell has several values, only the first is drawn.");
  showCursor("plot-cursor", span);
  showNote("plot");
  setChart({ ...chart, span, kind: tl.kind });
});

byId("component").addEventListener("change", (event) => navigate(JSON.parse(event.target.value)));
byId("field").addEventListener("change", (event) => {
  navigate({ plot: JSON.parse(byId("component").value).plot, field: encodeURIComponent(event.target.value.trim()) });
});
subscribe(["entity", "timeline", "plot", "field", "from", "to"], refreshPlot);
