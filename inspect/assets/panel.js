// What every panel does when it loads: one request at a time, the true cause of a
// failure in place of its body, and another try later.

import { serial } from "./api.js";
import { byId, showNote } from "./dom.js";
import { state, subscribe } from "./state.js";
import { summaryKnown } from "./summary.js";

const failed = new Set();

// anyPanelFailed leaves out failures that another try cannot mend.
export const anyPanelFailed = () => failed.size > 0;

const subjects = new Map(); // an element's id → the entity that it describes

function hideStale() {
  for (const [id, entity] of subjects) byId(id).classList.toggle("stale", entity !== state.entity);
}

// describes says which entity a panel now shows, so that it is never seen under another's name.
export function describes(name, entity) {
  for (const part of ["body", "note", "controls"]) if (byId(`${name}-${part}`)) subjects.set(`${name}-${part}`, entity);
  hideStale();
}

subscribe(["entity"], hideStale);

// panel returns a function that loads a panel.
export function panel(name, load, fail = (error) => showNote(name, error.message, true)) {
  const body = byId(`${name}-body`);
  return serial(async () => {
    failed.delete(name);
    body.setAttribute("aria-busy", "true");
    try {
      await summaryKnown();
      await load();
    } finally {
      body.removeAttribute("aria-busy");
    }
  }, (error) => {
    if (!error.final) failed.add(name);
    if (subjects.has(body.id)) describes(name, state.entity);
    fail(error);
  });
}
