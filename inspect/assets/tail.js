// Follows the store's changes. After any break it asks for those since its
// position, and marks a gap if the server cannot give them.

import { onStall } from "./api.js";
import { addChanges, clearChanges, markGap, setIdleNote } from "./changes.js";
import { byId, onPress, setText, showNotice } from "./dom.js";
import { streamEvents } from "./events.js";
import { plural } from "./format.js";
import { adjust, scope, state, subscribe } from "./state.js";
import { storeIsSaved, summaryKnown } from "./summary.js";

const retryDelays = [500, 1000, 2000, 5000];
const yieldTime = 30_000;

// Why the tail may hold no connection. A browser has about six for a server, among all its tabs.
const rests = [
  { applies: storeIsSaved, status: "off", note: "This is a saved store, which does not change.", gap: "while a saved store was served" },
  { applies: () => state.paused, status: "paused", note: "Paused.", gap: "while paused" },
  { applies: () => document.hidden, status: "resting", note: "", gap: "while this tab was hidden" },
  { applies: () => yielding, status: "waiting for a free connection", note: "", gap: "while waiting for a connection" },
];

let yielding = 0;
let following = null; // aborts the connection
let position = "";
let missed = ""; // what to say if the changes since the position are gone

function setStatus(status, error = "") {
  setText("tail-status", status);
  byId("tail-status").className = status === "live" ? "live" : "";
  showNotice("tail-error", error);
}

function hear({ event, data, id }) {
  const resumed = position !== "";
  position = id ?? position;
  if (event === "ready") {
    const why = {
      lagged: missed,
      diverged: "The server now has another store or history: older changes may not apply.",
      ahead: "The server is a replica that is behind: changes may be missing or repeated.",
    }[resumed ? JSON.parse(data).gap : "lagged"];
    if (why) markGap(why);
    missed = "";
    setStatus("live");
  } else if (event === "events") {
    const { events, skipped } = JSON.parse(data);
    if (skipped) markGap(`Left out: ${plural(skipped, "change")} of a large commit.`);
    addChanges(events);
  } else if (event === "lagged") {
    missed = "The tail fell behind the store: some changes are missing.";
  }
}

async function follow(params, signal) {
  setStatus("connecting");
  for (let failures = 0; !signal.aborted; ) {
    const error = await streamEvents("tail", { ...params, from: position }, signal, hear).catch((error) => error);
    if (signal.aborted) return;
    missed ||= "Any changes made while disconnected are missing.";
    setStatus("reconnecting", error?.message);
    failures = error ? Math.min(failures + 1, retryDelays.length - 1) : 0;
    await new Promise((resolve) => setTimeout(resolve, retryDelays[failures]));
  }
}

function disconnect() {
  following?.abort();
  following = null;
}

// syncTail connects or disconnects to suit the page. It does nothing if all is as it should be.
export async function syncTail() {
  setText("tail-toggle", state.paused ? "Resume" : "Pause");
  if (!(await summaryKnown().catch(() => null))) return;
  const rest = rests.find(({ applies }) => applies());
  byId("tail-controls").hidden = storeIsSaved();
  setIdleNote(rest?.note ?? "");
  if (rest) {
    disconnect();
    missed ||= `Any changes made ${rest.gap} are missing.`;
    setStatus(rest.status);
  } else if (!following) {
    following = new AbortController();
    follow(scope(), following.signal);
  }
}

onPress("tail-toggle", () => adjust({ paused: state.paused ? "" : "1" }));
onPress("tail-clear", clearChanges);
subscribe(["entity", "own"], () => {
  disconnect();
  if (!missed) position = ""; // during a break, the new entity's changes since the position are owed too
  clearChanges();
});
subscribe(["entity", "own", "paused"], syncTail);
document.addEventListener("visibilitychange", syncTail); // a page kept for the Back button is hidden too

// Requests may be queued behind the tails of other windows, so this one makes room for a while.
onStall((stalled) => {
  if (!stalled || yielding) return;
  yielding = setTimeout(() => {
    yielding = 0;
    syncTail();
  }, yieldTime);
  syncTail();
});
