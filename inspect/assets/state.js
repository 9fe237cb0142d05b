// What the page shows, kept in the URL's fragment. An empty string is each key's default.

const keys = ["entity", "timeline", "time", "from", "to", "plot", "field", "order", "own", "after", "before", "oldest", "paused", "frozen", "search", "row", "page", "graph", "table", "filter"];
const listeners = [];
let pendingWrite = 0;

// entityKey writes a path that someone typed as the server writes it, so that the two compare equal.
function entityKey(path) {
  const escaped = path.replace(/%[0-9a-f]{2}/gi, (code) => code.toUpperCase()).replace(/%(?![0-9A-F]{2})|[^!-~]+/g, encodeURIComponent);
  return escaped.split("/").filter(Boolean).join("/");
}

function read() {
  const params = new URLSearchParams(location.hash.slice(1));
  const values = Object.fromEntries(keys.map((key) => [key, params.get(key) ?? ""]));
  return { ...values, entity: entityKey(values.entity) };
}

export const state = read();

// implied holds what an empty key stands for at present. To spell that out is no change.
export const implied = { timeline: "" };

// firstPage is the change that takes the rows back to their default page.
export const firstPage = { after: "", before: "", oldest: "" };

export const toEntity = (entity) => ({ entity, plot: "", field: "", ...firstPage });

// A time means nothing on another timeline.
export const toTimeline = (timeline) => ({ timeline, time: "", from: "", to: "", ...firstPage });

// scope gives the parameters that select the chosen entity's rows.
export const scope = () => ({ entity: state.entity, subtree: state.entity && !state.own ? "1" : "" });

export function href(changes = {}) {
  const entries = Object.entries({ ...state, ...changes }).filter(([, value]) => value !== "");
  return `#${new URLSearchParams(entries)}`;
}

// subscribe calls listener whenever one of the watched keys changes.
export function subscribe(watched, listener) {
  listeners.push({ watched, listener });
}

function apply(changes) {
  const changed = keys.filter((key) => key in changes && (changes[key] || implied[key]) !== (state[key] || implied[key]));
  Object.assign(state, changes);
  for (const { watched, listener } of listeners) {
    if (watched.some((key) => changed.includes(key))) listener();
  }
}

function write() {
  clearTimeout(pendingWrite);
  pendingWrite = 0;
  history.replaceState(null, "", href());
}

// navigate makes a change that the Back button undoes.
export function navigate(changes) {
  if (pendingWrite) write();
  if (href(changes) !== href()) history.pushState(null, "", href(changes));
  apply(changes);
}

// adjust makes a change without a history entry. Browsers limit how often the
// URL may be rewritten, and a drag would pass that limit.
export function adjust(changes) {
  apply(changes);
  pendingWrite ||= setTimeout(write, 350);
}

addEventListener("popstate", () => apply(read()));
