// The claims beside the text. The one under the cursor is open for editing.

import { desk, openClaims, quote } from "./desk.js";
import { byId, counted, fill, html, kbd } from "./dom.js";
import { session } from "./server.js";

export function drawCards({ press, select }) {
  const { claims } = desk.article;
  const accepted = claims.filter((each) => each.status === "accepted").length;
  const open = openClaims().length;
  fill(byId("tally"), counted(accepted, "claim"), open > 0 && html("small", {}, `${open} to decide`));
  const cards = claims.map((each) => (each.key === desk.key ? editor(each, press) : summary(each, select)));
  fill(byId("cards"), cards, !open && html("p", { className: "quiet" }, advice()));
}

function advice() {
  if (desk.article.finished) return "You have finished this article. You can still change it.";
  const lead = desk.article.claims.length ? "Is any claim missing? " : "";
  return [lead, "Go to a sentence with ", kbd("→"), " or a click, and press ", kbd("N"), " to mark it. When all claims are marked, press ", kbd("F"), "."];
}

function heading({ status, score, claim }) {
  const suggested = score === null ? "Suggested" : `Suggested, ${Math.min(99, Math.round(100 * score))}%`;
  const state = { open: suggested, accepted: "✓ Accepted", rejected: "Rejected" }[status];
  return html("header", {}, claim.actor ? html("b", {}, claim.actor) : html("i", { className: "quiet" }, "No actor"), position(claim), html("small", {}, state));
}

function position({ polarity }) {
  const side = polarity > 0 ? "for" : "against";
  return polarity && html("span", { className: side }, side);
}

const chips = ({ categories }) =>
  categories?.map((code) => html("span", { className: "chip", title: code }, labelOf(code)));
const labelOf = (code) => (Object.hasOwn(session.project.labels, code) ? session.project.labels[code] : code);

function summary(entry, select) {
  const properties = { className: `card ${entry.status}`, onclick: () => select(entry) };
  return html("div", properties, heading(entry), html("q", {}, quote(entry.claim)), chips(entry.claim));
}

function editor(entry, press) {
  const { claim, status } = entry;
  const field = (key, label, value, name) => [
    html(
      "button",
      { className: "field", onclick: () => press(key) },
      html("small", {}, label),
      html("span", {}, value || html("small", {}, "–")),
      kbd(key.toUpperCase()),
    ),
    desk.picker && desk.picker.field === name && desk.picker.element,
  ];
  const button = (key, label, className) => html("button", { className, onclick: () => press(key) }, label);
  return html(
    "div",
    { className: `card current ${status}` },
    heading(entry),
    html("q", {}, quote(desk.draft ?? claim)),
    html(
      "div",
      { className: "fields" },
      field("w", "Who", claim.actor, "actor"),
      field("k", "Kind", claim.actor_kind),
      field("o", "Organization", claim.organization, "organization"),
      field("p", "Position", position(claim)),
      field("c", "Category", chips(claim), "category"),
    ),
    html(
      "div",
      { className: "row" },
      status !== "accepted" && button("a", "Accept", "primary"),
      status !== "rejected" && button("r", "Reject", ""),
    ),
  );
}
