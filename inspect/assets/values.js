// Each component's value at the cursor.

import { getPages, serial } from "./api.js";
import { cursorTime } from "./cursor.js";
import { byId, el, fill, onPress, setText, showNote } from "./dom.js";
import { offerSeries } from "./plot.js";
import { cellValue } from "./rowview.js";
import { state, subscribe } from "./state.js";
import { timeline } from "./summary.js";
import { formatTime } from "./time.js";

let pages = 1;

function componentRow(component, tl) {
  const name = el("td", "value-name", component.name.text);
  name.title = component.type;
  const value = component.value ? cellValue(component.value) : el("span", "absent", "no value");
  const since = component.static ? "static" : component.time && formatTime(component.time, tl?.kind);
  return el("tr", "", name, el("td", "", value), el("td", "time absent", since));
}

export const refreshValues = serial(async () => {
  const { entity } = state;
  const tl = timeline();
  const at = tl && cursorTime();
  const { components, next } = await getPages("components", { entity, timeline: tl?.key ?? "", at: at ?? "" }, "components", pages);
  fill(byId("values"), [components, tl?.kind], () => components.map((component) => componentRow(component, tl)));
  byId("values-more").hidden = !next;
  setText("values-at", at === null ? "latest" : `at ${formatTime(at, tl.kind)}`);
  const empty = entity ? "This entity has no rows of its own." : "Choose an entity to see its values.";
  showNote("values", components.length ? "" : empty);
  offerSeries(entity, components);
}, (error) => {
  showNote("values", error.message, true);
  offerSeries(state.entity, []);
});

onPress("values-more", () => {
  pages++;
  refreshValues();
});
subscribe(["entity"], () => (pages = 1));
subscribe(["entity", "timeline", "time"], refreshValues);
