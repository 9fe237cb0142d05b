// Each component's value at the cursor.

import { getPages } from "./api.js";
import { cursorTime } from "./cursor.js";
import { byId, el, onPress, setText, showNote, showNotice } from "./dom.js";
import { noSuchEntity } from "./format.js";
import { describes, panel } from "./panel.js";
import { keyed, patch } from "./patch.js";
import { offerNoSeries, offerSeries } from "./plot.js";
import { cellValue } from "./rowview.js";
import { state, subscribe } from "./state.js";
import { timeline } from "./summary.js";
import { formatTime } from "./time.js";
import { opener } from "./wholerow.js";

let pages = 1;

function absence({ cleared, offTimeline }, tl) {
  if (cleared) return "cleared";
  return offTimeline && tl ? `not on ${tl.text}` : "no value";
}

function componentRow(component, tl) {
  const name = el("td", "value-name", component.name.text);
  name.title = component.type;
  const value = component.value ? cellValue(component.value) : el("span", "absent", absence(component, tl));
  const source = component.cleared ?? component;
  const since = source.static ? "static" : source.time && formatTime(source.time, tl?.kind);
  return keyed(component.name.key, el("tr", "", name, el("td", "", value), el("td", "time absent", source.rowId ? opener(since, source.rowId) : since)));
}

export const refreshValues = panel("values", async () => {
  const { entity } = state;
  const tl = timeline();
  const at = tl && cursorTime();
  const answer = await getPages("components", { entity, timeline: tl?.key ?? "", at: at ?? "" }, "components", pages);
  const { components, exists, next } = answer;
  describes("values", entity);
  patch(byId("values"), components.map((component) => componentRow(component, tl)));
  byId("values-more").hidden = !next;
  setText("values-at", at === null ? "latest" : `at ${formatTime(at, tl.kind)}`);
  const empty = !entity ? "Choose an entity to see its values." : exists ? "This entity has no rows of its own." : noSuchEntity;
  showNote("values", components.length ? "" : empty);
  showNotice("entity-notice", !exists && noSuchEntity);
  offerSeries(entity, answer);
}, (error) => {
  showNote("values", error.message, true);
  showNotice("entity-notice");
  offerNoSeries(error);
});

onPress("values-more", () => {
  pages++;
  refreshValues();
});
subscribe(["entity"], () => (pages = 1));
subscribe(["entity", "timeline", "time"], refreshValues);
