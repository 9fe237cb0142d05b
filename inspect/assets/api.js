// Talks to the routes that docs/inspect.md describes.

export function routeURL(route, params = {}) {
  const given = Object.entries(params).filter(([, value]) => value !== "");
  return `api/${route}?${new URLSearchParams(given)}`;
}

export async function get(route, params) {
  let response;
  try {
    response = await fetch(routeURL(route, params), { signal: AbortSignal.timeout(60_000) });
  } catch {
    throw new Error("The server does not answer.");
  }
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  throw new Error(body?.error ?? `Unexpected answer from the server (status ${response.status}).`);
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
