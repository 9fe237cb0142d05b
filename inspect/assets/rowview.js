// Draws cells and rows, for the tables that show them.

import { el } from "./dom.js";
import { link } from "./links.js";
import { timeline } from "./summary.js";
import { formatTime } from "./time.js";
import { opener } from "./wholerow.js";

const previewLength = 120;

// A number, or a time. A longer word is data such as bytes, which may break anywhere.
const numbers = /(?<![\w.])(-?\d[\w.:+-]{0,35})(?![\w.:+-])/;

const valueText = (className, text) =>
  el("span", className, ...text.split(numbers).map((part, i) => (i % 2 ? el("span", "number", part) : part)).filter(Boolean));

export function cellValue(cell) {
  if (cell.count === 0) return el("span", "absent", "cleared");
  const text = cell.text + (cell.cut ? " (cut short)" : "");
  if (text.length <= previewLength) return valueText("value", text);
  const preview = valueText("value preview", `${text.slice(0, previewLength)}…`);
  return el("details", "", el("summary", "", preview), valueText("value", text));
}

function timeColumn(row) {
  if (row.times.length === 0) return el("td", "time absent", "static");
  const chosen = row.times.find((t) => t.timeline.key === timeline()?.key);
  const shown = chosen ?? row.times[0];
  const time = link(formatTime(shown.time, shown.kind), { timeline: shown.timeline.key, time: shown.time });
  const td = el("td", "time", chosen ? "" : el("span", "key", shown.timeline.text), time);
  td.title = row.times.map((t) => `${t.timeline.text}: ${formatTime(t.time, t.kind)}`).join("\n");
  if (row.timesCut) td.title += `\nand ${row.timesCut} more`;
  return td;
}

export function rowColumns(row) {
  const entity = link(row.entity.text || "/", { entity: row.entity.key });
  entity.title = row.entity.text;
  const cells = row.cells.map((cell) => el("span", "cell", el("span", "key", cell.component.text), cellValue(cell)));
  if (row.cellsCut) cells.push(el("span", "absent", `and ${row.cellsCut} more`));
  return [timeColumn(row), el("td", "path", entity), el("td", "cells", ...cells), el("td", "id", opener(row.id, row.id))];
}
