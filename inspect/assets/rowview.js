// Draws cells and rows, for the tables that show them.

import { el } from "./dom.js";
import { firstPage, href } from "./state.js";
import { timeline } from "./summary.js";
import { formatTime } from "./time.js";

const previewLength = 120;

export function cellValue(cell) {
  if (cell.count === 0) return el("span", "absent", "cleared");
  const text = cell.text + (cell.cut ? " (cut short)" : "");
  if (text.length <= previewLength) return el("span", "value", text);
  const preview = el("span", "value preview", `${text.slice(0, previewLength)}…`);
  return el("details", "", el("summary", "", preview), el("span", "value", text));
}

function timeColumn(row) {
  if (row.times.length === 0) return el("td", "time absent", "static");
  const chosen = row.times.find((t) => t.timeline.key === timeline()?.key);
  const shown = chosen ?? row.times[0];
  const time = link(formatTime(shown.time, shown.kind), { timeline: shown.timeline.key, time: shown.time, ...firstPage });
  const td = el("td", "time", chosen ? "" : el("span", "key", shown.timeline.text), time);
  td.title = row.times.map((t) => `${t.timeline.text}: ${formatTime(t.time, t.kind)}`).join("\n");
  if (row.timesCut) td.title += `\nand ${row.timesCut} more`;
  return td;
}

export function rowColumns(row) {
  const entity = link(row.entity.text || "/", { entity: row.entity.key, plot: "", field: "", ...firstPage });
  entity.title = row.entity.text;
  const cells = row.cells.map((cell) => el("span", "cell", el("span", "key", cell.component.text), cellValue(cell)));
  if (row.cellsCut) cells.push(el("span", "absent", `and ${row.cellsCut} more`));
  return [timeColumn(row), el("td", "path", entity), el("td", "cells", ...cells), el("td", "id", row.id)];
}

// link makes the changes to the state as it is when the link is used, not when it was drawn.
export function link(text, changes) {
  const a = el("a", "", text);
  const aim = () => (a.href = href(changes));
  for (const type of ["pointerdown", "focus", "click"]) a.addEventListener(type, aim);
  aim();
  return a;
}
