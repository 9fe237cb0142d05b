// Starts the page, and keeps its panels current.

import { serial } from "./api.js";
import { byId, onPress, setText } from "./dom.js";
import { refreshHistogram } from "./histogram.js";
import { refreshPlot } from "./plot.js";
import { refreshRows } from "./rows.js";
import { adjust, state, subscribe } from "./state.js";
import { loadSummary } from "./summary.js";
import { connect } from "./tail.js";
import { refreshTree } from "./tree.js";
import { refreshValues } from "./values.js";

const pollInterval = 2000;
let forced = true;

const refresh = serial(async () => {
  const changed = await loadSummary();
  byId("error").hidden = true;
  if (!changed && !forced) return;
  forced = false;
  await Promise.all([refreshTree(), refreshHistogram(), refreshValues().then(refreshPlot), refreshRows()]);
}, (error) => {
  forced = true;
  setText("error", `Cannot read the store, so this page may be out of date. ${error.message}`);
  byId("error").hidden = false;
});

async function poll() {
  if (!state.frozen && !document.hidden) await refresh();
  setTimeout(poll, pollInterval);
}

const drawAuto = () => (byId("auto").checked = !state.frozen);

onPress("refresh", () => {
  forced = true;
  refresh();
});
byId("auto").addEventListener("change", (event) => adjust({ frozen: event.target.checked ? "" : "1" }));
subscribe(["frozen"], drawAuto);

drawAuto();
refresh().then(() => {
  connect();
  setTimeout(poll, pollInterval);
});
