// Talks to the routes that inspect/README.md describes.

const stallTime = 8000;
const stallListeners = [];
let stalled = 0;

// onStall tells listener when requests start to wait for long, and when none does any more.
export const onStall = (listener) => stallListeners.push(listener);

function countStalled(change) {
  stalled += change;
  for (const listener of stallListeners) listener(stalled > 0);
}

// A page's address may hold a user and a password, which fetch refuses.
function routeURL(route, params) {
  const given = Object.entries(params).filter(([, value]) => value !== "");
  return new URL(`api/${route}?${new URLSearchParams(given)}`, location.origin + location.pathname);
}

// failure explains a response of the wrong kind, which may be a proxy's. It is
// final if asking again cannot help.
async function failure(response) {
  const { status, redirected } = response;
  const body = await response.json().catch(() => null);
  const signIn = status === 401 || status === 403 || redirected;
  const guess = signIn ? "The server refuses access: reload the page to sign in" : "Unexpected answer from the server";
  const message = typeof body?.error === "string" ? `The server says: ${body.error}.` : `${guess} (status ${status}).`;
  return Object.assign(new Error(message), { final: status === 400 });
}

const silence = () => Promise.reject(new Error("The server does not answer."));

// request returns a successful response of a content type, or throws the reason why there is none.
export async function request(route, params, type, signal) {
  const response = await fetch(routeURL(route, params), { signal }).catch(silence);
  if (response.ok && response.headers.get("Content-Type")?.startsWith(type)) return response;
  throw await failure(response);
}

export async function get(route, params = {}) {
  let late = false;
  const timer = setTimeout(() => {
    late = true;
    countStalled(+1);
  }, stallTime);
  try {
    const response = await request(route, params, "application/json", AbortSignal.timeout(60_000));
    return await response.json().catch(silence);
  } finally {
    clearTimeout(timer);
    if (late) countStalled(-1);
  }
}

// getPages joins the list named field from up to count pages.
export async function getPages(route, params, field, count) {
  const all = await get(route, params);
  for (let n = 1; n < count && all.next; n++) {
    const page = await get(route, { ...params, after: all.next });
    all[field].push(...page[field]);
    all.next = page.next;
  }
  return all;
}

// serial wraps a loader so that one run is in flight at a time, and calls made
// meanwhile cause one more. Answers then cannot land out of order, and a drag
// asks no faster than the server answers.
export function serial(load, fail) {
  let running = null;
  let again = false;
  async function run() {
    do {
      again = false;
      await load().catch(fail);
    } while (again);
    running = null;
  }
  return () => {
    if (running) again = true;
    else running = run();
    return running;
  };
}
