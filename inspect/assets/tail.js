// The latest additions and deletions, as they happen.

import { routeURL } from "./api.js";
import { byId, el, onPress, setText, showNote } from "./dom.js";
import { plural } from "./format.js";
import { scope } from "./rows.js";
import { rowColumns } from "./rowview.js";
import { adjust, state, subscribe } from "./state.js";

const kept = 200;
const table = byId("tail");
let source = null;
let retry = 0;
let drawing = 0;
let pending = [];
let skipped = 0;
let gap = "";

function setStatus(status) {
  setText("tail-status", status);
  byId("tail-status").className = status === "live" ? "live" : "";
}

function draw() {
  clearTimeout(drawing);
  drawing = 0;
  for (const { kind, row } of pending.splice(0)) {
    const [className, label] = kind === "addition" ? ["added", "+ added"] : ["deleted", "− deleted"];
    table.prepend(el("tr", className, el("td", "change", label), ...rowColumns(row)));
  }
  while (table.children.length > kept) table.lastChild.remove();
  const idle = state.paused ? "Changes made while paused are not shown." : `Waiting for changes. The last ${kept} are kept.`;
  showNote("tail", table.children.length ? "" : idle);
  const warning = [gap, skipped && `${plural(skipped, "change")} of large commits left out.`].filter(Boolean).join(" ");
  setText("tail-behind", warning);
  byId("tail-behind").hidden = !warning;
}

function disconnect() {
  clearTimeout(retry);
  source?.close();
  source = null;
}

function reconnectAfter(delay, status, warning) {
  disconnect();
  setStatus(status);
  gap = warning;
  draw();
  retry = setTimeout(connect, delay);
}

export function connect() {
  disconnect();
  setText("tail-toggle", state.paused ? "Resume" : "Pause");
  setStatus(state.paused ? "paused" : "connecting");
  draw();
  if (state.paused) return;

  source = new EventSource(routeURL("tail", scope()));
  source.addEventListener("ready", () => setStatus("live"));
  source.addEventListener("events", (message) => {
    const batch = JSON.parse(message.data);
    skipped += batch.skipped;
    pending = pending.concat(batch.events).slice(-kept);
    drawing ||= setTimeout(draw, 200);
  });
  source.addEventListener("lagged", () => reconnectAfter(1000, "fell behind", "The tail fell behind the store: some changes are missing."));
  source.addEventListener("closed", () => {
    disconnect();
    setStatus("closed by the server");
  });
  source.addEventListener("error", () =>
    reconnectAfter(5000, "disconnected", "The connection was lost, or the server has too many tails: changes may be missing."));
}

function clear() {
  table.replaceChildren();
  pending = [];
  skipped = 0;
  gap = "";
  draw();
}

onPress("tail-toggle", () => adjust({ paused: state.paused ? "" : "1" }));
onPress("tail-clear", clear);
subscribe(["entity", "own"], clear);
subscribe(["entity", "own", "paused"], connect);

// A page kept for the Back button must not hold one of the server's few tails.
addEventListener("pagehide", disconnect);
addEventListener("pageshow", (event) => event.persisted && connect());
