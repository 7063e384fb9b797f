// Claims across articles: filter them, and decide many at once.

import { chips, position } from "./cards.js";
import { button, byId, counted, fill, html, labelled, number, option, percent } from "./dom.js";
import { insist, loadProject } from "./server.js";
import { ask, completeActors, entry, latestOnly, note, takeStep, tickBox, ticked } from "./sheets.js";

const PAGE = 50;
const MOST = 500;
const UNLISTED = "\n"; // no concept has this name

const latest = latestOnly();
let limit = PAGE;
let concepts = [];

export function linkToClaims(label, filter) {
  return html("a", { href: `#claims/${new URLSearchParams(filter)}` }, label);
}

export async function showStatements(query) {
  const { totals } = await loadProject();
  const form = byId("filter");
  concepts = (await insist("GET", "concepts")).map(({ name }) => name);
  const { value } = form.elements.concept;
  fill(form.elements.concept, option("", "Any concept"), option(UNLISTED, "No concept of the codebook", value), concepts.map((name) => option(name, name, value)));
  if (query) {
    form.reset();
    form.elements.concept.value = "";
    for (const [name, given] of new URLSearchParams(query)) form.elements[name].value = given;
    history.replaceState(null, "", "#claims");
  } else if (!form.isUsed && totals.proposed) form.elements.status.value = "proposed";
  form.isUsed = true;
  await drawList();
}

async function drawList() {
  const { status, concept, lowest, highest, ...rest } = Object.fromEntries(new FormData(byId("filter")));
  byId("scores").hidden = status === "accepted";
  const scores = status !== "accepted" && { lowest: (lowest || 0) / 100, highest: (highest || 100) / 100 };
  const query = { status, limit, ...rest, ...scores, ...(concept === UNLISTED ? { unlisted: true } : { concept }) };
  const found = await latest(insist("GET", "statements", query));
  if (!found) return;
  const { statements, size } = found;
  const showMore = () => drawList((limit = Math.min(MOST, limit + 3 * PAGE)));
  const more = size > statements.length && note(`${number(size - statements.length)} more follow. `, limit < MOST && button("Show more", showMore, "plain"));
  fill(byId("claim-list"), statements.map((each) => row(each, status)), more, !size && note("No claim fits this filter."));
  Object.assign(byId("claims-size"), { size, shown: statements.length });
  drawActions();
}

function row(statement, status) {
  const { claim, proposal, score, article, heading, date, source, owner, before, text } = statement;
  const shown = status === "proposed" && proposal ? { polarity: proposal.polarity ?? claim.polarity, categories: [proposal.concept] } : claim;
  const likelihood = status === "proposed" ? proposal?.score : status === "open" && score;
  const held = status === "proposed" && claim.categories && `has ${claim.categories.join(", ")}`;
  const about = [date?.slice(0, 10), source, status !== "open" && `coded by ${owner}`, held].filter(Boolean);
  return entry(
    tickBox(statement, "Tick this claim"),
    html(
      "div",
      {},
      claim.actor ? html("b", {}, claim.actor) : html("i", {}, "No actor"),
      claim.organization && claim.organization !== claim.actor && ` (${claim.organization})`,
      " ", position(shown), " ", chips(shown),
      html("p", { className: "passage" }, html("span", {}, before), text),
      html("small", {}, html("a", { href: `#review/all/${article}` }, heading), about.map((each) => ` · ${each}`)),
    ),
    likelihood > 0 && html("small", {}, percent(likelihood)),
  );
}

function decide(change) {
  const changes = ticked("claim-list").map(({ article, owner, key, decision }) => ({ article, owner, subject: key, after: decision, verdict: "accepted", ...change }));
  return takeStep("POST", "statements", {}, { name: crypto.randomUUID(), changes });
}

// To correct a suggestion is also to accept it.
function give(what, field, edit) {
  const title = `Give ${counted(ticked("claim-list").length, "claim")} to another ${what}`;
  ask(title, [labelled(`The ${what}`, field), note("Suggestions among them are accepted with it.")], "Save", ({ name }) => decide({ edit: edit(name) }));
}

const giveActor = () => give("actor", completeActors(html("input", { name: "name", required: true })), (actor) => ({ actor }));
const giveConcept = () => give("concept", html("select", { name: "name", required: true }, concepts.map((name) => option(name))), (name) => ({ categories: [name] }));

const ACTIONS = {
  open: [["Accept", () => decide({}), "primary"], ["Reject", () => decide({ verdict: "rejected" })], ["Other actor…", giveActor], ["Other concept…", giveConcept]],
  proposed: [["Confirm", () => decide({ proposal: "confirm" }), "primary"], ["Decline", () => decide({ proposal: "decline" })], ["Other concept…", giveConcept]],
  accepted: [["Other actor…", giveActor], ["Other concept…", giveConcept], ["Reject", () => decide({ verdict: "rejected" })]],
};

function drawActions() {
  const { length } = ticked("claim-list");
  const { size, shown } = byId("claims-size");
  Object.assign(byId("tick-all"), { checked: length > 0 && length === shown, indeterminate: length > 0 && length < shown });
  byId("claims-size").textContent = length ? `${number(length)} of ${number(size)} ticked` : counted(size, "claim");
  fill(byId("claim-actions"), ACTIONS[byId("filter").elements.status.value].map((each) => Object.assign(button(...each), { disabled: !length })));
}

export function setUpStatements() {
  const form = byId("filter");
  completeActors(form.elements.actor);
  form.oninput = () => form.checkValidity() && drawList((limit = PAGE));
  form.onsubmit = (event) => event.preventDefault();
  byId("claim-list").onchange = drawActions;
  byId("tick-all").onchange = ({ target }) => {
    for (const box of byId("claim-list").querySelectorAll("input")) box.checked = target.checked;
    drawActions();
  };
}
