// Shows one row in full, in a dialog.

import { request } from "./api.js";
import { byId, el, onPress, setText, showNote } from "./dom.js";
import { navigate, state, subscribe } from "./state.js";
import { formatTime } from "./time.js";

const dialog = byId("row");
const pictureInBase64 = /^"(iVBORw0KGg|\/9j\/)/; // the signatures of PNG and JPEG
let json = "";

// opener makes a button that opens a row.
export function opener(text, id) {
  const button = el("button", "opener", text);
  button.dataset.row = id;
  button.title = "Open the whole row";
  return button;
}

// JSON.parse would round large integers and reorder fields, so values are read as the server's own tokens.
function valueTokens(text) {
  const cells = [];
  let depth = 0;
  let values = null;
  let previous = "";
  for (const [token] of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*":?|[[\]{},]|[^\s"[\]{},]+/g)) {
    if (token === "]" || token === "}") depth--;
    if (depth === 3) values = null;
    values?.push(token);
    if (depth === 3 && previous === '"values":') cells.push((values = []));
    if (token === "[" || token === "{") depth++;
    previous = token;
  }
  return cells;
}

// A canvas needs no address for its picture, so the page's policy can stay strict.
async function picture(token) {
  const bytes = Uint8Array.from(atob(JSON.parse(token)), (c) => c.charCodeAt(0));
  const bitmap = await createImageBitmap(new Blob([bytes]));
  const canvas = Object.assign(el("canvas"), { width: bitmap.width, height: bitmap.height, role: "img" });
  canvas.ariaLabel = `A picture of ${bitmap.width} by ${bitmap.height} pixels`;
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
  return canvas;
}

const field = (name, kind, ...content) => [el("dt", "", name, el("span", "absent", ` ${kind}`)), el("dd", "", ...content)];

// The server escapes characters such as <, which need no escape here.
function readable(token) {
  if (token === "," || token.endsWith(":")) return `${token} `;
  return token.startsWith('"') ? JSON.stringify(JSON.parse(token)) : token;
}

async function cellField(cell, tokens) {
  const pictures = await Promise.all(tokens.filter((t) => pictureInBase64.test(t)).map((t) => picture(t).catch(() => "")));
  const text = el("div", "value", tokens.map(readable).join("") || "cleared");
  const content = pictures.some(Boolean) ? [...pictures, el("details", "", el("summary", "", "As text"), text)] : [text];
  return field(cell.component, cell.type ?? "", ...content);
}

async function load(id) {
  const text = await (await request("row", { id }, "application/json")).text();
  const { entity, times, cells } = JSON.parse(text);
  const tokens = valueTokens(text);
  const fields = await Promise.all(cells.map((cell, i) => cellField(cell, tokens[i])));
  if (id !== state.row) return;
  json = text;
  const stamps = times.flatMap((t) => field(t.timeline, t.kind, formatTime(t.time, t.kind)));
  byId("row-fields").replaceChildren(...field("Entity", times.length ? "" : "static", entity || "/"), ...stamps, ...fields.flat());
  URL.revokeObjectURL(byId("row-download").href);
  Object.assign(byId("row-download"), { href: URL.createObjectURL(new Blob([text], { type: "application/json" })), download: `${id}.json` });
  showNote("row");
}

function show() {
  const id = state.row;
  if (!id) return dialog.close();
  setText("row-id", id);
  setText("row-status", "");
  showNote("row", "Loading…");
  if (!dialog.open) dialog.showModal();
  load(id).catch((error) => id === state.row && showNote("row", error.message, true));
}

// A page that is served by plain HTTP from another machine has no navigator.clipboard.
async function copy() {
  if (navigator.clipboard) return navigator.clipboard.writeText(json);
  document.addEventListener("copy", (event) => {
    event.clipboardData.setData("text/plain", json);
    event.preventDefault();
  }, { once: true });
  if (!document.execCommand("copy")) throw new Error("refused");
}

document.addEventListener("click", ({ target }) => target.dataset?.row && navigate({ row: target.dataset.row }));
dialog.addEventListener("close", () => dialog.open || navigate({ row: "" }));
onPress("row-close", () => dialog.close());
onPress("row-copy", () => copy().then(() => "Copied.", () => "The browser refuses to copy.").then((text) => setText("row-status", text)));
subscribe(["row"], show);
show();
