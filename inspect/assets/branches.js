// The part of the entity tree that is open. Children are fetched when a node opens, a page at a time.

import { get, getPages } from "./api.js";

const open = new Map([["", 1]]); // entity key → pages wanted
const listings = new Map(); // entity key → the server's answer, or {error}
const stale = new Set();
const growing = new Set(); // keys whose next page is wanted
const errors = [];

// pathTo lists the keys from the root down to an entity.
function pathTo(key) {
  const parts = key ? key.split("/") : [];
  return ["", ...parts.map((_, n) => parts.slice(0, n + 1).join("/"))];
}

export function toggle(key) {
  if (!open.delete(key)) open.set(key, 1);
  stale.add(key);
}

export function showMore(key) {
  open.set(key, open.get(key) + 1);
  growing.add(key);
}

// reveal opens the nodes above an entity.
export function reveal(entity) {
  for (const key of pathTo(entity).slice(0, -1)) {
    if (!open.has(key)) open.set(key, 1);
    stale.add(key);
  }
}

export function expire() {
  for (const key of listings.keys()) {
    if (open.has(key)) stale.add(key);
    else listings.delete(key);
  }
}

// fetchListing adds, as beyond, the child on the way to the chosen entity if the pages stop short of it.
async function fetchListing(key, way) {
  const listing = await getPages("children", { entity: key, limit: 100 }, "children", open.get(key));
  const onward = way.includes(key) && way[way.indexOf(key) + 1];
  if (!onward || !listing.next || listing.children.some((child) => child.path.key === onward)) return { ...listing, beyond: [] };
  const { node } = await get("children", { entity: onward, limit: 1 });
  return { ...listing, beyond: node.subtreeRows > 0 ? [node] : [] };
}

async function withNextPage(key) {
  const listing = listings.get(key);
  if (!listing.next) return listing;
  const page = await get("children", { entity: key, limit: 100, after: listing.next });
  const beyond = listing.beyond.filter((node) => !page.children.some((child) => child.path.key === node.path.key));
  return { ...page, children: [...listing.children, ...page.children], beyond };
}

async function fetchBranch(key, way) {
  if (!open.has(key)) return;
  const whole = stale.delete(key) || !listings.has(key);
  if (growing.delete(key) || whole) {
    listings.set(key, await (whole ? fetchListing(key, way) : withNextPage(key)).catch((error) => {
      errors.push(error);
      stale.add(key);
      return { children: [], beyond: [], ...listings.get(key), error: error.message };
    }));
  }
  const { children, beyond } = listings.get(key);
  await Promise.all([...children, ...beyond].map((child) => fetchBranch(child.path.key, way)));
}

// fetchBranches fetches what is missing or stale. What fails keeps its last
// listing, and the first error is returned.
export async function fetchBranches(entity) {
  await fetchBranch("", pathTo(entity));
  return errors.splice(0)[0];
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

function flatten(node, depth) {
  const { key, text } = node.path;
  const expanded = node.children > 0 ? open.has(key) : null;
  const item = { id: `node ${key}`, key, depth, expanded, title: text, label: key ? node.name : "All entities", count: node.subtreeRows };
  const listing = expanded && listings.get(key);
  if (!listing) return [item];
  const { children, beyond, next, error } = listing;
  const [paged, pinned] = [children, beyond].map((nodes) => nodes.map((child) => flatten(child, depth + 1)));

  // Each listing is of another moment. Adding up what is shown keeps a child from outgrowing its parent.
  const latest = listing.node ?? node;
  const listed = [...children, ...beyond];
  const unlisted = Math.max(latest.subtreeRows - sum(listed.map((child) => child.subtreeRows)), latest.rows);
  item.count = unlisted + sum([...paged, ...pinned].map(([child]) => child.count));

  const rest = { id: `more ${key}`, key, depth: depth + 1, expanded: null, more: true, title: error ?? "", error, count: Math.max(latest.children - listed.length, 1) };
  return [item, ...paged.flat(), ...(next || error ? [rest] : []), ...pinned.flat()];
}

// visibleItems lists the tree's lines. One with more set stands for count children that are not shown.
export function visibleItems() {
  const root = listings.get("");
  if (!root) return [];
  return flatten(root.node ?? { path: { key: "", text: "" }, children: 1, rows: 0, subtreeRows: 0 }, 0);
}
