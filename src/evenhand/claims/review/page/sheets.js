// What the lists of claims, actors, concepts and steps share: ticking, a dialog, and undoing.

import { button, byId, fill, html, option, toast } from "./dom.js";
import { request } from "./server.js";

export const redraw = () => dispatchEvent(new Event("changed"));

export async function undoStep(step) {
  try {
    toast((await request("DELETE", `steps/${step}`)).message);
  } finally {
    redraw();
  }
}

// Sends a change, says what it did, and offers to take it back.
export async function takeStep(...details) {
  const { step, title } = await request(...details);
  toast(step ? `${title}.` : "Nothing changed.", step && button("Undo", () => undoStep(step)));
  redraw();
}

export const tickBox = (item, label) => html("input", { type: "checkbox", item, ariaLabel: label });
export const ticked = (list) => [...byId(list).querySelectorAll(".entry > input:checked")].map((box) => box.item);
export const entry = (...parts) => html("div", { className: "entry" }, parts);
export const note = (...parts) => html("p", { className: "quiet" }, parts);

// It stays open, with the reason, if `save` fails.
export function ask(title, fields, action, save) {
  const dialog = byId("ask");
  const problem = html("p", { className: "warning", role: "alert", hidden: true });
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      await save(Object.fromEntries(new FormData(event.target)));
      dialog.close();
    } catch (error) {
      fill(problem, error.message).hidden = false;
    }
  };
  const footer = html("footer", { className: "row" }, button("Cancel", () => dialog.close()), html("button", { className: "primary" }, action));
  fill(dialog, html("form", { onsubmit }, html("h2", {}, title), fields, problem, footer)).showModal();
}

export function askToMerge(items, path) {
  const choices = items.map(({ key, name }, index) => html(
    "label",
    { className: "choice" },
    html("input", { type: "radio", name: "into", value: key, checked: !index }),
    name,
  ));
  const keys = items.map(({ key }) => key);
  ask("Which name stays?", choices, "Merge", ({ into }) => takeStep("POST", path, {}, { keys, into }));
}

export function mergedNames(items, path) {
  const split = (key) => takeStep("POST", path, { key }).then(() => byId("ask").close());
  const rows = items.map(({ key, name }) => html("p", { className: "row" }, name, button("Split off", () => split(key), "plain")));
  return items.length > 0 && [html("h3", {}, "Merged into it"), rows];
}

export function completeActors(input, field = "actor") {
  input.setAttribute("list", "actor-names");
  input.autocomplete = "off";
  input.addEventListener("input", async () => {
    const found = await request("GET", `names/${field}`, { typed: input.value });
    fill(byId("actor-names"), found.map(({ name }) => option(name, "")));
  });
  return input;
}

// Of answers that overtake each other, only the one that was asked for last is wanted.
export function latestOnly() {
  let latest;
  return async (asking) => {
    latest = asking;
    const answer = await asking;
    return latest === asking ? answer : null;
  };
}
