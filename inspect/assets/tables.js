// The page of live tables: the graphs, and the chosen table's entries.

import { get, serial } from "./api.js";
import { diagram } from "./diagram.js";
import { byId, el, onPress, setText, showNote, showNotice } from "./dom.js";
import { formatCount } from "./format.js";
import { keyed, patch } from "./patch.js";
import { adjust, navigate, state, subscribe } from "./state.js";

let graphs = [];
let samples = []; // recent answers, oldest first, which give the rates
const rateWindow = 5000;

function draw() {
  const shown = state.page === "tables" && graphs.length > 0;
  byId("pages").hidden = graphs.length === 0;
  byId("tables-page").hidden = !shown;
  byId("store-page").hidden = shown;
  byId("show-store").ariaPressed = !shown;
  byId("show-tables").ariaPressed = shown;
  byId("show-tables").classList.toggle("stopped", graphs.some((g) => g.error));
  if (shown) patch(byId("graphs"), graphs.map(diagram));
}

function addRates() {
  const now = performance.now();
  while (samples.length > 1 && now - samples[1].at > rateWindow) samples.shift();
  for (const { name, tables } of graphs) {
    const before = new Map(samples[0]?.graphs.find((g) => g.name === name)?.tables.map((t) => [t.name, t.changes]));
    for (const t of tables) {
      if (t.changes >= before.get(t.name)) t.rate = (1000 * (t.changes - before.get(t.name))) / (now - samples[0].at);
    }
  }
  samples.push({ at: now, graphs });
}

const loadEntries = serial(async () => {
  const { graph, table, filter } = state;
  if (state.page !== "tables" || graphs.length === 0) return;
  if (!table) return showNote("entries", "Choose a table to see its entries.");
  const { entries, len, more, error } = await get("table", { graph, table, text: filter });
  if (graph !== state.graph || table !== state.table) return;
  patch(byId("entries"), entries.map((e, i) => keyed(i, el("tr", "", el("td", "value", e.key), el("td", "value", e.value)))));
  setText("entries-total", `${entries.length} of ${formatCount(len)}${more ? ": filter to see others" : ""}`);
  showNote("entries", error ?? (entries.length ? "" : filter ? "No key matches." : "This table is empty."), Boolean(error));
}, (error) => showNote("entries", error.message, true));

export const refreshTables = serial(async () => {
  ({ graphs } = await get("graphs"));
  addRates();
  showNotice("graphs-error");
  draw();
  await loadEntries();
}, (error) => showNotice("graphs-error", error.message));

function showChoice() {
  setText("entries-name", state.table || "Entries");
  setText("entries-total", "");
  showNote("entries", "Loading…");
  draw();
  loadEntries();
}

function showFilter() {
  if (byId("filter").value !== state.filter) byId("filter").value = state.filter;
  loadEntries();
}

onPress("show-store", () => navigate({ page: "" }));
onPress("show-tables", () => navigate({ page: "tables" }));
byId("graphs").addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  navigate({ ...button.dataset, filter: "" });
  byId("entries-name").scrollIntoView({ block: "nearest" });
});
byId("filter").addEventListener("input", (event) => adjust({ filter: event.target.value }));
subscribe(["page", "graph", "table"], showChoice);
subscribe(["filter"], showFilter);
showChoice();
showFilter();
