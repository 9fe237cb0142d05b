// The store's totals, and its timelines.

import { get } from "./api.js";
import { byId, setOptions, setText } from "./dom.js";
import { formatBytes, formatCount } from "./format.js";
import { implied, navigate, state, subscribe, toTimeline } from "./state.js";

let summary = null;
let first = null; // the request that may bring the first one

export const storeIsEmpty = () => summary?.rows === 0;

export const storeIsSaved = () => summary?.saved === true;

// summaryKnown resolves once there is a summary, however old, or fails with the reason why there is none.
export const summaryKnown = async () => summary ?? first;

// timeline returns the chosen timeline, or null if no row is on it.
export function timeline() {
  const found = summary?.timelines.find((t) => t.name.key === (state.timeline || implied.timeline) && t.rows > 0);
  return found ? { ...found.name, kind: found.kind, min: BigInt(found.min), max: BigInt(found.max) } : null;
}

function drawTimelines() {
  const chosen = state.timeline || implied.timeline;
  const options = (summary?.timelines ?? []).map((t) => [t.name.key, t.name.text]);
  if (!options.some(([key]) => key === chosen)) options.push([chosen, chosen || "none"]);
  setOptions("timeline", options, chosen);
}

// loadSummary reports whether the store has changed since the last call.
export async function loadSummary() {
  const previous = summary;
  const request = get("summary");
  if (!summary) first = request;
  summary = await request;
  const live = summary.timelines.filter((t) => t.rows > 0);
  if (!live.some((t) => t.name.key === implied.timeline)) {
    implied.timeline = live.sort((a, b) => b.rows - a.rows)[0]?.name.key ?? "";
  }
  const added = BigInt(summary.generation.inserts);
  const removed = added - BigInt(summary.rows); // the generation counts only the commits that removed rows
  setText("stat-rows", formatCount(summary.rows));
  setText("stat-entities", formatCount(summary.entities));
  setText("stat-bytes", formatBytes(summary.bytes) + (summary.overTarget ? " (over target)" : ""));
  byId("stat-bytes").title = `${formatCount(summary.bytes)} bytes`;
  setText("stat-generation", `+${formatCount(added)} −${formatCount(removed)}`);
  byId("stat-generation").title = `Rows ever added: ${added}, and removed: ${removed}`;
  drawTimelines();
  return JSON.stringify(summary) !== JSON.stringify(previous);
}

byId("timeline").addEventListener("change", (event) => navigate(toTimeline(event.target.value)));
subscribe(["timeline"], drawTimelines);
