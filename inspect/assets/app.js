// Starts the page, and keeps its panels current.

import { onStall, serial } from "./api.js";
import { byId, onPress, showNotice } from "./dom.js";
import { refreshHistogram } from "./histogram.js";
import { anyPanelFailed } from "./panel.js";
import { refreshPlot } from "./plot.js";
import { refreshRows } from "./rows.js";
import "./search.js";
import { adjust, state, subscribe } from "./state.js";
import { loadSummary } from "./summary.js";
import { refreshTables } from "./tables.js";
import { syncTail } from "./tail.js";
import { readTimesInURL } from "./timebox.js";
import { refreshTree } from "./tree.js";
import { refreshValues } from "./values.js";

const pollInterval = 2000;
let owed = true; // the panels must load, even if the store looks the same

const refresh = serial(async () => {
  const changed = await loadSummary();
  showNotice("error");
  syncTail();
  refreshTables(); // a graph may stop, or be added, while the store stays the same
  readTimesInURL();
  if (!changed && !owed && !anyPanelFailed()) return;
  owed = false;
  await Promise.all([refreshTree(), refreshHistogram(), refreshValues().then(refreshPlot), refreshRows()]);
}, (error) => {
  owed = true;
  showNotice("error", "Cannot read the store, so this page may be out of date.", error.message);
});

// With auto-refresh off, an error is still worth replacing.
async function refreshIfDue() {
  if (!document.hidden && (!state.frozen || owed || anyPanelFailed())) await refresh();
}

async function poll() {
  await refreshIfDue();
  setTimeout(poll, pollInterval);
}

const drawAuto = () => (byId("auto").checked = !state.frozen);

onPress("refresh", () => {
  owed = true;
  refresh();
});
byId("auto").addEventListener("change", (event) => adjust({ frozen: event.target.checked ? "" : "1" }));
subscribe(["frozen"], drawAuto);
document.addEventListener("visibilitychange", refreshIfDue);
onStall((stalled) => (byId("stalled").hidden = !stalled));

drawAuto();
refresh().then(() => setTimeout(poll, pollInterval));
