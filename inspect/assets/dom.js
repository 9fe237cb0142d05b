// Builds elements. Strings only ever become text nodes, never markup.

export const byId = (id) => document.getElementById(id);

export function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

export function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// setText leaves equal text alone, so that a live region does not repeat itself.
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

// showNote puts a message in place of a panel's body, or shows the body if there is none.
// The keyboard's focus passes from the one that goes to the one that comes.
export function showNote(panel, text = "", failed = false) {
  const [note, body] = [byId(`${panel}-note`), byId(`${panel}-body`)];
  const focused = (text ? body : note).contains(document.activeElement);
  setText(note.id, text);
  note.classList.toggle("failed", failed);
  note.tabIndex = -1;
  body.hidden = text !== "";
  if (focused) (text ? note : body.querySelector("[role=slider]") ?? body).focus({ preventScroll: true });
}

// showNotice shows some sentences, of which any may be false or empty, or hides the element if all are.
export function showNotice(id, ...sentences) {
  const text = sentences.filter(Boolean).join(" ");
  setText(id, text);
  byId(id).hidden = !text;
}

// onKeys runs the action named by a key, and leaves the browser its shortcuts.
export function onKeys(node, actionsFor) {
  node.addEventListener("keydown", (event) => {
    const action = !event.altKey && !event.ctrlKey && !event.metaKey && actionsFor(event)?.[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}

// setEnabled avoids the disabled attribute, which would throw away the keyboard's focus.
export function setEnabled(id, enabled) {
  byId(id).setAttribute("aria-disabled", String(!enabled));
}

export function onPress(id, action) {
  byId(id).addEventListener("click", () => {
    if (byId(id).getAttribute("aria-disabled") !== "true") action();
  });
}

// setOptions takes [value, label] pairs. Rebuilding an unchanged list would close it under the user.
export function setOptions(id, options, selected) {
  const select = byId(id);
  const current = [...select.options].map((o) => [o.value, o.textContent]);
  if (JSON.stringify(current) !== JSON.stringify(options)) {
    select.replaceChildren(...options.map(([value, label]) => new Option(label, value)));
  }
  if (select.value !== selected) select.value = selected;
}
