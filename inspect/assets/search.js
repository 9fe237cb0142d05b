// Finds entities by a part of their path. The matches take the tree's place.

import { get, serial } from "./api.js";
import { byId, el, onKeys, showNotice } from "./dom.js";
import { link } from "./links.js";
import { keyed, patch } from "./patch.js";
import { adjust, state, subscribe } from "./state.js";

const box = byId("search");
const matches = byId("matches");

const search = serial(async () => {
  const text = state.search;
  if (box.value !== text) box.value = text;
  byId("tree-body").hidden = text !== "";
  const { entities, more } = text ? await get("search", { text }) : { entities: [] };
  if (text !== state.search) return;
  patch(matches, entities.map(({ path }) => keyed(path.key, el("li", "", link(path.text, { entity: path.key })))));
  showNotice("search-note", more && "More match: type more of the path.", text && !entities.length && "No entity matches.");
}, (error) => {
  patch(matches, []);
  showNotice("search-note", error.message);
});

box.addEventListener("input", () => adjust({ search: box.value }));
onKeys(box, () => ({
  Enter: () => search().then(() => matches.querySelector("a")?.click()),
  ArrowDown: () => matches.querySelector("a")?.focus(),
}));
onKeys(matches, ({ target: { parentElement: li } }) => ({
  ArrowDown: () => li.nextSibling?.firstChild?.focus(),
  ArrowUp: () => (li.previousSibling?.firstChild ?? box).focus(),
}));
subscribe(["search"], search);
search();
