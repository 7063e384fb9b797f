// Elements are built from nodes, never from markup, so that an article's markup stays text.

export const byId = (id) => document.getElementById(id);

export function html(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  return fill(element, children);
}

export function fill(element, ...children) {
  const content = new DocumentFragment();
  for (const child of children.flat(Infinity)) if (child) content.append(child);
  element.replaceChildren(content);
  return element;
}

export const kbd = (key) => html("kbd", {}, key);
export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

let toastTimer;

export function toast(message) {
  Object.assign(byId("toast"), { textContent: message, hidden: !message });
  clearTimeout(toastTimer);
  if (message) toastTimer = setTimeout(toast, 2500 + 60 * message.length, "");
}
