// Redraws without replacing what is already there, so that focus, selected text
// and expanded values outlive a refresh.

// keyed says which of its siblings a node is. Others are told apart by their order.
export function keyed(key, node) {
  node.dataset.key = key;
  return node;
}

function identities(nodes) {
  let place = 0;
  return nodes.map((node) => (node.dataset?.key === undefined ? `${node.nodeName} ${place++}` : `key ${node.dataset.key}`));
}

function update(node, wanted) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !wanted.hasAttribute(name)) node.removeAttribute(name); // open is the reader's to set
  }
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  patch(node, [...wanted.childNodes]);
}

// discard removes a node, and leaves any focus that it had on the nearest thing around it.
export function discard(node) {
  if (node.contains(document.activeElement)) node.parentElement.closest("[tabindex]")?.focus({ preventScroll: true });
  node.remove();
}

// patch makes a node's children like the wanted ones, which must have no listeners of their own.
export function patch(parent, wanted) {
  const present = [...parent.childNodes];
  const spare = new Map(identities(present).map((id, i) => [id, present[i]]));
  const children = identities(wanted).map((id, i) => {
    const node = spare.get(id);
    if (!spare.delete(id)) return wanted[i];
    update(node, wanted[i]);
    return node;
  });
  // Removals come first, so that what stays need not move: moving drops the focus too.
  spare.forEach(discard);
  children.forEach((node, i) => {
    if (parent.childNodes[i] !== node) parent.insertBefore(node, parent.childNodes[i] ?? null);
  });
}

// inUse reports whether the reader has the focus in a node, or has expanded a value there.
export const inUse = (node) => node.contains(document.activeElement) || node.querySelector("details[open]") !== null;
