// The chosen entity's rows, newest first, a page at a time.

import { get } from "./api.js";
import { cursorTime } from "./cursor.js";
import { byId, el, onPress, setEnabled, setText, showNote, showNotice } from "./dom.js";
import { formatCount, leftOut } from "./format.js";
import { panel } from "./panel.js";
import { inUse, keyed, patch } from "./patch.js";
import { rowColumns } from "./rowview.js";
import { firstPage, navigate, scope, state, subscribe } from "./state.js";
import { timeline } from "./summary.js";
import { isZoomed, zoom } from "./zoom.js";

const table = byId("rows");
const directions = ["newest", "newer", "older", "oldest"];
const emptyPagesSkipped = 20;
let moves = {}; // direction → the change of state that goes there
let shown = ""; // the query whose rows are in the table, or "" if the next may replace them regardless
let changes = 0; // how often the state has asked for other rows
let answered = 0; // the same count, when the rows in the table were asked for

// A page's moves are no use once another page has been asked for.
function setMoves(next) {
  moves = next;
  for (const direction of directions) setEnabled(`rows-${direction}`, Boolean(moves[direction]) && answered === changes);
}

function loadOtherRows() {
  changes++;
  setMoves(moves);
  refreshRows();
}

// The menu names the order that the server could give.
function nameOrders(byTime) {
  const [, all, untilCursor] = byId("order").options;
  all.text = byTime ? "By time" : "By id, on the timeline";
  untilCursor.text = `By ${byTime ? "time" : "id"}, up to the cursor`;
}

// A range of time is read in order of time.
const order = () => state.order || (isZoomed() ? "time" : "");

function drawControls() {
  byId("order").value = order();
  byId("order").options[0].disabled = isZoomed();
  byId("descendants").checked = !state.own;
  byId("descendants-label").hidden = !state.entity;
}

// timeParams is null if the cursor is before the range, which leaves no times.
function timeParams(tl) {
  if (!tl || !order()) return {};
  const { min, max } = zoom();
  const cursor = order() === "cursor" ? cursorTime() : null;
  const end = cursor !== null && (max === null || cursor < max) ? cursor : max;
  return min !== null && end !== null && end < min ? null : { timeline: tl.key, min: min ?? "", max: end ?? "", orById: 1 };
}

// In a wide subtree, the server may give up on a page before it has found a row.
async function getPage(query) {
  let page = await get("rows", query);
  for (let n = 0; n < emptyPagesSkipped && page.rows.length === 0; n++) {
    const onward = query.before ? page.prev && { before: page.prev } : page.next && { after: page.next };
    if (!onward) break;
    page = await get("rows", { ...query, ...onward });
  }
  return page;
}

// The oldest page is the first in ascending order, so paging from there runs backwards.
function newestFirst(page, ascending) {
  const next = page.next && { after: page.next, before: "" };
  const prev = page.prev && { after: "", before: page.prev };
  if (!ascending) return { ...page, newer: prev, older: next };
  const offset = page.offset === null ? null : page.total - page.offset - page.rows.length;
  return { ...page, rows: page.rows.toReversed(), offset, newer: next, older: prev };
}

function whyEmpty({ total, newer, older }, paged) {
  if (total === 0) return isZoomed() ? "No rows in this range." : "No rows.";
  return paged && !(newer && older) ? "The rows of this page have left the store." : "None of the rows looked at so far match: page on.";
}

function showNoRows(note, failed) {
  shown = "";
  answered = changes;
  setMoves({ newest: firstPage });
  setText("rows-total", "");
  showNotice("rows-position");
  showNotice("rows-notice");
  byId("rows-held").hidden = true;
  showNote("rows", note, failed);
}

export const refreshRows = panel("rows", async () => {
  const { after, before, oldest } = state;
  const tl = timeline();
  const times = timeParams(tl);
  if (!times) return showNoRows("The cursor is before this range.", false);
  const query = { ...scope(), ...times, desc: oldest ? 0 : 1, after, before, limit: 25 };
  const asOf = changes;
  const page = newestFirst(await getPage(query), oldest);
  answered = asOf;
  nameOrders(!times.timeline || page.byTime);
  const { rows, total, offset, newer, older } = page;

  // In a busy store, each refresh would take away the row that is being read.
  const leaving = [...table.children].filter((tr) => !rows.some((row) => row.id === tr.dataset.key));
  const asked = String(new URLSearchParams(query));
  const held = shown === asked && leaving.some(inUse);
  byId("rows-held").hidden = !held;
  if (held) return setMoves({ ...moves, newest: firstPage });
  shown = asked;

  const paged = after || before || oldest;
  setMoves({ newer, older, newest: paged && firstPage, oldest: older && { ...firstPage, oldest: "1" } });
  patch(table, rows.map((row) => keyed(row.id, el("tr", "", ...rowColumns(row)))));
  setText("rows-total", `${rows.length} of ${formatCount(total)}`);
  showNotice("rows-position", rows.length > 0 && offset !== null && `${formatCount(offset + 1)}–${formatCount(offset + rows.length)}`);
  showNotice("rows-notice",
    leftOut(page.offTimeline, tl),
    times.timeline && !page.byTime && "These go by id: there are too many entities to order by time.");
  showNote("rows", rows.length ? "" : whyEmpty(page, paged));
}, (error) => showNoRows(error.message, true));

setMoves({});
for (const direction of directions) {
  onPress(`rows-${direction}`, () => {
    shown = "";
    navigate(moves[direction]);
    if (!byId("rows-held").hidden) refreshRows(); // a held first page is left without a change of state
    byId("rows-body").scrollTop = 0;
  });
}
byId("order").addEventListener("change", (event) => navigate({ order: event.target.value, ...firstPage }));
byId("descendants").addEventListener("change", (event) => navigate({ own: event.target.checked ? "" : "1", ...firstPage }));
subscribe(["entity", "order", "own", "from", "to"], drawControls);
subscribe(["entity", "timeline", "from", "to", "order", "own", "after", "before", "oldest"], loadOtherRows);
subscribe(["time"], () => state.order === "cursor" && loadOtherRows());
drawControls();
