// Draws the entity tree, and moves through it.

import { expire, fetchBranches, reveal, showMore, toggle, visibleItems } from "./branches.js";
import { byId, el, onKeys, setText, showNotice } from "./dom.js";
import { formatCount } from "./format.js";
import { panel } from "./panel.js";
import { keyed, patch } from "./patch.js";
import { navigate, state, subscribe, toEntity } from "./state.js";

const tree = byId("tree");
let items = [];
let seeking = false; // the chosen entity has yet to be scrolled to

const load = panel("tree", async () => {
  const error = await fetchBranches(state.entity);
  draw();
  if (error) throw error;
  showNotice("tree-error");
}, (error) => showNotice("tree-error", error.message));

export function refreshTree() {
  expire();
  return load();
}

function itemElement(item) {
  const label = !item.more ? item.label : item.error ? "Failed to load. Retry" : `Show more (${formatCount(item.count)})`;
  const li = el("li", item.more ? "more" : "", el("span", "twisty"), el("span", "name", label));
  li.setAttribute("role", "treeitem");
  li.setAttribute("aria-level", item.depth + 1);
  li.setAttribute("aria-selected", !item.more && item.key === state.entity);
  if (item.expanded !== null) li.setAttribute("aria-expanded", item.expanded);
  if (!item.more) li.append(el("span", "count", formatCount(item.count)));
  li.title = item.title;
  li.tabIndex = -1;
  li.style.setProperty("--depth", item.depth);
  return keyed(item.id, li);
}

// Only the tree scrolls: on a narrow screen, the page may be far below it.
function scrollTo(li) {
  const [line, view] = [li.getBoundingClientRect(), tree.getBoundingClientRect()];
  if (line.top < view.top || line.bottom > view.bottom) tree.scrollTop += line.top - view.top - (view.height - line.height) / 2;
}

function setTabStop(index) {
  [...tree.children].forEach((li, i) => (li.tabIndex = i === index ? 0 : -1));
}

function draw() {
  const focusIndex = [...tree.children].indexOf(document.activeElement);
  const focused = items[focusIndex];
  const before = items.length;
  items = visibleItems();
  patch(tree, items.map(itemElement));

  const selected = items.findIndex((item) => !item.more && item.key === state.entity);
  if (seeking && selected >= 0) {
    seeking = false;
    scrollTo(tree.children[selected]);
  }
  if (!focused) return setTabStop(Math.max(selected, 0));
  // After "Show more", focus stays in place, on the first of the new children.
  const same = focused.more && items.length > before ? -1 : items.findIndex((item) => item.id === focused.id);
  const stop = same >= 0 ? same : Math.min(focusIndex, items.length - 1);
  setTabStop(stop);
  tree.children[stop].focus({ preventScroll: true });
}

function openOrClose(item) {
  toggle(item.key);
  draw();
  load();
}

function activate(item) {
  if (item.more) {
    if (!item.error) showMore(item.key);
    load();
    return;
  }
  if (item.expanded === false) openOrClose(item);
  navigate(toEntity(item.key));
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
  reveal(state.entity);
  seeking = true;
}

const indexOf = (event) => [...tree.children].indexOf(event.target.closest("li"));

tree.addEventListener("focusin", (event) => indexOf(event) >= 0 && setTabStop(indexOf(event)));

tree.addEventListener("click", (event) => {
  const item = items[indexOf(event)];
  if (!item) return;
  if (event.target.matches(".twisty") && item.expanded !== null) openOrClose(item);
  else activate(item);
});

onKeys(tree, (event) => {
  const index = indexOf(event);
  const item = items[index];
  const focus = (i) => tree.children[i]?.focus();
  const parent = () => items.findLastIndex((other, i) => i < index && other.depth < item.depth);
  return item && {
    ArrowDown: () => focus(index + 1),
    ArrowUp: () => focus(index - 1),
    Home: () => focus(0),
    End: () => focus(items.length - 1),
    ArrowRight: () => (item.expanded ? focus(index + 1) : item.expanded === false && openOrClose(item)),
    ArrowLeft: () => (item.expanded ? openOrClose(item) : focus(parent())),
    Enter: () => activate(item),
    " ": () => activate(item),
  };
});

subscribe(["entity"], () => {
  showSelection();
  draw();
  load();
});
showSelection();
