// Links within the page. Each changes the state as it is when the link is used, not when it was drawn.

import { toTime } from "./cursor.js";
import { el } from "./dom.js";
import { firstPage, href, navigate, state, toEntity, toTimeline } from "./state.js";
import { timeline } from "./summary.js";

function changesOf({ dataset: { entity, timeline: key, time } }) {
  if (entity !== undefined) return toEntity(entity);
  if (key === timeline()?.key) return toTime(time);
  // Pages by id are the same on every timeline.
  const byId = !state.order && !state.from && !state.to;
  const page = byId && Object.fromEntries(Object.keys(firstPage).map((name) => [name, state[name]]));
  return { ...toTimeline(key), time, ...page };
}

function aim(a) {
  a.href = href(changesOf(a));
  return a;
}

// link leads to a target: {entity}, or {timeline, time}.
export function link(text, target) {
  const a = el("a", "", text);
  Object.assign(a.dataset, target);
  return aim(a);
}

const linkOf = (event) => event.target.closest?.("a[data-entity], a[data-time]");

// The browser reads the address itself to copy a link, or to open it elsewhere.
for (const type of ["pointerdown", "focusin"]) document.addEventListener(type, (event) => linkOf(event) && aim(linkOf(event)));
document.addEventListener("click", (event) => {
  if (!linkOf(event) || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  navigate(changesOf(linkOf(event)));
});
