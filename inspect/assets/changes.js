// The tail's table: the latest changes, and the gaps between them.

import { byId, el, showNote, showNotice } from "./dom.js";
import { discard, inUse } from "./patch.js";
import { rowColumns } from "./rowview.js";

const kept = 200;
const table = byId("tail");
let pending = [];
let drawing = 0;
let idle = ""; // what an empty table says

// A gap is drawn on top of the last change before it, and leaves with that.
function markAbove(tr, text) {
  const mark = tr.querySelector(".gap") ?? tr.appendChild(el("td", "gap"));
  mark.textContent = text;
}

function draw() {
  clearTimeout(drawing);
  drawing = 0;
  for (const { kind, row } of pending.splice(0)) {
    const [className, label] = kind === "addition" ? ["added", "+ added"] : ["deleted", "− deleted"];
    table.prepend(el("tr", className, el("td", "change", label), ...rowColumns(row)));
  }
  for (const tr of [...table.children].slice(kept)) {
    if (inUse(tr)) markAbove(tr, "Kept while you read it: later changes may have scrolled off.");
    else discard(tr);
  }
  showNote("tail", table.children.length ? "" : idle || `Waiting for changes. The last ${kept} are kept.`);
}

export function addChanges(events) {
  pending = pending.concat(events).slice(-kept);
  drawing ||= setTimeout(draw, 200);
}

// markGap says that changes are missing between those so far and the next.
export function markGap(why) {
  draw();
  if (table.firstChild) markAbove(table.firstChild, why);
  showNotice("tail-behind", why);
}

// setIdleNote says why no changes come, or with "" that they may.
export function setIdleNote(text) {
  idle = text;
  draw();
}

export function clearChanges() {
  table.replaceChildren();
  pending = [];
  showNotice("tail-behind");
  draw();
}
