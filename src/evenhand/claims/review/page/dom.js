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

export const button = (label, onclick, className = "") => html("button", { type: "button", className, onclick }, label);
export const option = (value, label = value, chosen) => html("option", { value, selected: value === chosen }, label);
export const labelled = (label, ...controls) => html("label", {}, html("span", {}, label), controls);
export const percent = (share) => `${Math.min(99, Math.round(100 * share))}%`;
export const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
export const kbd = (key) => html("kbd", {}, key);
export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

let toastTimer;

export function toast(message, button) {
  fill(byId("toast"), message, button).hidden = !message;
  clearTimeout(toastTimer);
  if (message) toastTimer = setTimeout(toast, (button ? 9000 : 2500) + 60 * message.length, "");
}
