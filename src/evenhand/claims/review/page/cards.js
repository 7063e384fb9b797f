// The claims beside the text. The one under the cursor is open for editing.

import { desk, likeliest, openClaims, quote } from "./desk.js";
import { byId, counted, fill, html, kbd, percent } from "./dom.js";
import { session } from "./server.js";

export function drawCards({ press, select }) {
  const { claims } = desk.article;
  const accepted = claims.filter((each) => each.status === "accepted").length;
  const open = openClaims().length + claims.filter((each) => each.proposal).length;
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
  const suggested = score === null ? "Suggested" : `Suggested, ${percent(score)}`;
  const state = { open: suggested, accepted: "✓ Accepted", rejected: "Rejected" }[status];
  return html("header", {}, claim.actor ? html("b", {}, claim.actor) : html("i", { className: "quiet" }, "No actor"), position(claim), html("small", {}, state));
}

export function position({ polarity }) {
  const side = polarity > 0 ? "for" : "against";
  return polarity && html("span", { className: side }, side);
}

export const chips = ({ categories }) => categories?.map(chip);

function chip(name) {
  const { codebook } = session.project;
  const isListed = Object.hasOwn(codebook, name);
  const isStray = !isListed && Object.keys(codebook).length > 0;
  return html("span", { className: isStray ? "chip stray" : "chip", title: isStray ? "Not in the codebook" : (isListed && codebook[name]) || "" }, name);
}

// What the coder is asked: this actor, this concept, for or against.
function question({ status, claim, proposal }) {
  const { polarity, categories } = proposal ? { polarity: proposal.polarity ?? claim.polarity, categories: [proposal.concept] } : claim;
  if (!categories || !(proposal || status === "open")) return null;
  const who = claim.actor ? html("b", {}, claim.actor) : "someone";
  const stance = polarity ? ["Is ", who, " ", position({ polarity })] : ["Does ", who, " take a side on"];
  return html("p", { className: "asking" }, stance, " ", html("b", {}, `“${categories.join("” and “")}”`), "?");
}

function choices(claim, press) {
  const offered = likeliest().map(({ concept, polarity, score }, place) => html(
    "button",
    { className: "choice", onclick: () => press(`${place + 1}`), ariaPressed: claim.categories?.includes(concept) ?? false },
    kbd(`${place + 1}`),
    html("span", {}, position({ polarity }), " ", concept),
    score > 0 && html("small", {}, percent(score)),
  ));
  return [offered, desk.concepts?.trouble && html("p", { className: "quiet" }, `These are the most used concepts. ${desk.concepts.trouble}`)];
}

function summary(entry, select) {
  const properties = { className: `card ${entry.proposal ? "open" : entry.status}`, onclick: () => select(entry) };
  return html("div", properties, heading(entry), html("q", {}, quote(entry.claim)), chips(entry.claim), entry.proposal && question(entry));
}

function editor(entry, press) {
  const { claim, status, proposal } = entry;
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
    { className: `card current ${proposal ? "open" : status}` },
    heading(entry),
    question(entry) ?? html("q", {}, quote(desk.draft ?? claim)),
    html(
      "div",
      { className: "fields" },
      field("w", "Who", claim.actor, "actor"),
      field("k", "Kind", claim.actor_kind),
      field("o", "Organization", claim.organization, "organization"),
      field("p", "Position", position(claim)),
      field("c", "Concept", chips(claim), "concept"),
      !desk.picker && choices(claim, press),
    ),
    html(
      "div",
      { className: "row" },
      (proposal || status !== "accepted") && button("a", proposal ? "Confirm" : "Accept", "primary"),
      status !== "rejected" && button("r", proposal ? "Decline" : "Reject", ""),
    ),
  );
}
