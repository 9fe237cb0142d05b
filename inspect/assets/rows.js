// The chosen entity's rows, newest first, a page at a time.

import { get, serial } from "./api.js";
import { cursorTime } from "./cursor.js";
import { byId, el, fill, onPress, setEnabled, setText, showNote } from "./dom.js";
import { formatCount } from "./format.js";
import { rowColumns } from "./rowview.js";
import { firstPage, navigate, state, subscribe } from "./state.js";
import { timeline } from "./summary.js";

const directions = ["newest", "newer", "older", "oldest"];
let moves = {}; // direction → the change of state that goes there

// scope gives the parameters that select the chosen entity's rows.
export const scope = () => ({ entity: state.entity, subtree: state.entity && !state.own ? "1" : "" });

function setMoves(next) {
  moves = next;
  for (const direction of directions) setEnabled(`rows-${direction}`, Boolean(moves[direction]));
}

export const refreshRows = serial(async () => {
  const { order, after, before, oldest } = state;
  const tl = timeline();
  byId("order").value = order;
  byId("descendants").checked = !state.own;
  byId("descendants-label").hidden = !state.entity;

  const byTime = order && tl ? { timeline: tl.key, max: order === "cursor" ? (cursorTime() ?? "") : "" } : {};
  // The oldest page is the first in ascending order, so paging from there runs backwards.
  const page = await get("rows", { ...scope(), ...byTime, desc: oldest ? 0 : 1, after, before, limit: 25 });
  const rows = oldest ? page.rows.reverse() : page.rows;
  const next = page.next && { after: page.next, before: "" };
  const prev = page.prev && { after: "", before: page.prev };
  const [newer, older] = oldest ? [next, prev] : [prev, next];
  const paged = after || before || oldest;
  setMoves({ newer, older, newest: paged && firstPage, oldest: older && { ...firstPage, oldest: "1" } });

  fill(byId("rows"), [rows, tl?.key], () => rows.map((row) => el("tr", "", ...rowColumns(row))));
  setText("rows-total", `${rows.length} of ${formatCount(page.total)}`);
  showNote("rows", rows.length ? "" : page.total ? "The rows of this page have left the store." : "No rows.");
}, (error) => {
  setMoves({ newest: firstPage });
  setText("rows-total", "");
  showNote("rows", error.message, true);
});

setMoves({});
for (const direction of directions) {
  onPress(`rows-${direction}`, () => {
    navigate(moves[direction]);
    byId("rows-body").scrollTop = 0;
  });
}
byId("order").addEventListener("change", (event) => navigate({ order: event.target.value, ...firstPage }));
byId("descendants").addEventListener("change", (event) => navigate({ own: event.target.checked ? "" : "1", ...firstPage }));
subscribe(["entity", "timeline", "order", "own", "after", "before", "oldest"], refreshRows);
subscribe(["time"], () => state.order === "cursor" && refreshRows());
