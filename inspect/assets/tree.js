// The entity tree. Children are fetched when a node opens, a page at a time.

import { getPages, serial } from "./api.js";
import { byId, el, fill, setText } from "./dom.js";
import { formatCount } from "./format.js";
import { firstPage, navigate, state, subscribe } from "./state.js";

const tree = byId("tree");
const open = new Map([["", 1]]); // entity key → pages wanted
const listings = new Map(); // entity key → the server's answer, or {error}
const stale = new Set();
let items = [];
let focused = null;

const select = (entity) => navigate({ entity, plot: "", field: "", ...firstPage });

async function fetchBranch(key) {
  if (!open.has(key)) return;
  if (stale.delete(key) || !listings.has(key)) {
    const listing = getPages("children", { entity: key, limit: 100 }, "children", open.get(key));
    listings.set(key, await listing.catch((error) => ({ error: error.message, children: [] })));
  }
  await Promise.all(listings.get(key).children.map((child) => fetchBranch(child.path.key)));
}

const load = serial(async () => {
  await fetchBranch("");
  draw();
}, reportError);

export function refreshTree() {
  for (const key of listings.keys()) {
    if (open.has(key)) stale.add(key);
    else listings.delete(key);
  }
  return load();
}

function flatten(node, depth) {
  const { key, text } = node.path;
  const expanded = node.children > 0 ? open.has(key) : null;
  const item = { id: `node ${key}`, key, depth, expanded, title: text, label: key ? node.name : "All entities", count: node.subtreeRows };
  const listing = expanded && listings.get(key);
  if (!listing) return [item];
  const below = listing.children.flatMap((child) => flatten(child, depth + 1));
  if (listing.next || listing.error) {
    const label = listing.error ? "Failed to load. Retry" : `Show more (${formatCount(Math.max(node.children - listing.children.length, 1))})`;
    below.push({ id: `more ${key}`, key, depth: depth + 1, expanded: null, more: true, title: listing.error ?? "", label });
  }
  return [item, ...below];
}

function itemElement(item) {
  const li = el("li", item.more ? "more" : "", el("span", "twisty"), el("span", "name", item.label));
  li.setAttribute("role", "treeitem");
  li.setAttribute("aria-level", item.depth + 1);
  if (item.expanded !== null) li.setAttribute("aria-expanded", item.expanded);
  if (!item.more) li.append(el("span", "count", formatCount(item.count)));
  li.title = item.title;
  li.style.setProperty("--depth", item.depth);
  return li;
}

function draw() {
  const root = listings.get("");
  if (!root) return;
  const focusIndex = [...tree.children].indexOf(document.activeElement);
  const before = items.length;
  items = flatten(root.node ?? { path: { key: "", text: "" }, children: 1, subtreeRows: 0 }, 0);
  fill(tree, items, () => items.map(itemElement));

  const selected = items.findIndex((item) => !item.more && item.key === state.entity);
  let stop = Math.max(selected, 0);
  if (focusIndex >= 0) {
    // After "Show more", focus stays in place, on the first of the new children.
    const inPlace = focused?.startsWith("more ") && items.length > before;
    const same = inPlace ? -1 : items.findIndex((item) => item.id === focused);
    stop = same >= 0 ? same : Math.min(focusIndex, items.length - 1);
  }
  [...tree.children].forEach((li, i) => {
    li.tabIndex = i === stop ? 0 : -1;
    li.setAttribute("aria-selected", i === selected);
  });
  if (focusIndex >= 0) tree.children[stop].focus({ preventScroll: true });
}

function toggle(item) {
  if (!open.delete(item.key)) open.set(item.key, 1);
  stale.add(item.key);
  draw();
  load();
}

function activate(item) {
  if (item.more) {
    open.set(item.key, open.get(item.key) + 1);
    stale.add(item.key);
    load();
    return;
  }
  if (item.expanded === false) toggle(item);
  select(item.key);
}

function entityText(key) {
  try {
    return decodeURIComponent(key);
  } catch {
    return key; // not UTF-8, so the escapes are the exact form
  }
}

function showSelection() {
  const text = entityText(state.entity);
  setText("entity", text || "All entities");
  document.title = `${text ? `${text} · ` : ""}rowstore inspector`;
  const parts = state.entity.split("/");
  parts.forEach((_, n) => {
    const ancestor = parts.slice(0, n).join("/");
    if (!open.has(ancestor)) open.set(ancestor, 1);
  });
}

const indexOf = (event) => [...tree.children].indexOf(event.target.closest("li"));

tree.addEventListener("focusin", (event) => {
  const index = indexOf(event);
  if (index < 0) return;
  focused = items[index].id;
  [...tree.children].forEach((li, i) => (li.tabIndex = i === index ? 0 : -1));
});

tree.addEventListener("click", (event) => {
  const item = items[indexOf(event)];
  if (!item) return;
  if (event.target.matches(".twisty") && item.expanded !== null) toggle(item);
  else activate(item);
});

tree.addEventListener("keydown", (event) => {
  const index = indexOf(event);
  const item = items[index];
  if (!item || event.altKey || event.ctrlKey || event.metaKey) return;
  const focus = (i) => tree.children[i]?.focus();
  const parent = () => items.findLastIndex((other, i) => i < index && other.depth < item.depth);
  const action = {
    ArrowDown: () => focus(index + 1),
    ArrowUp: () => focus(index - 1),
    Home: () => focus(0),
    End: () => focus(items.length - 1),
    ArrowRight: () => (item.expanded ? focus(index + 1) : item.expanded === false && toggle(item)),
    ArrowLeft: () => (item.expanded ? toggle(item) : focus(parent())),
    Enter: () => activate(item),
    " ": () => activate(item),
  }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});

subscribe(["entity"], () => {
  showSelection();
  draw();
  load();
});
showSelection();
