// The project's actors: rename, merge and split them, and say where they belong when.

import { button, byId, counted, fill, html, labelled, number, option, toast } from "./dom.js";
import { detailsOf, startJob } from "./jobs.js";
import { insist, request } from "./server.js";
import { ask, askToMerge, completeActors, entry, latestOnly, mergedNames, note, redraw, takeStep, tickBox, ticked } from "./sheets.js";
import { linkToClaims } from "./statements.js";

const PAGE = 100;
const latest = latestOnly();
let limit = PAGE;

// Ticked ones stay listed, so that names from two searches can be merged.
export async function showActors(kept = []) {
  const found = await latest(insist("GET", "actors", { search: byId("actor-search").value, limit }));
  if (!found) return;
  const others = found.actors.filter(({ name }) => !kept.some((each) => each.name === name));
  const more = found.size > limit && note(button("Show more", () => showActors(ticked("actor-list"), (limit += PAGE)), "plain"));
  fill(byId("actor-list"), kept.map((each) => row(each, true)), others.map((each) => row(each, false)), more, !found.size && note("No actor is found."));
  byId("actors-size").textContent = counted(found.size, "actor");
  byId("merge-actors").disabled = kept.length < 2;
}

const spell = ({ organization, from, until }) => [organization, from && `from ${from}`, until && `until ${until}`].filter(Boolean).join(" ");

export function uses(filter, { accepted, suggested }) {
  const links = [["accepted", accepted, "accepted"], ["open", suggested, "suggested"]].filter(([, size]) => size);
  return links.map(([status, size, word]) => html("small", {}, linkToClaims(`${number(size)} ${word}`, { status, ...filter })));
}

function row(actor, checked) {
  const { name, kind, stated_kind, affiliations, stated, aliases, of_members } = actor;
  const organizations = affiliations.length ? affiliations.map(spell).join("; ") : stated.length && `${stated.join(", ")}, as the articles say`;
  const about = [kind ?? stated_kind, organizations, aliases.length && `also ${aliases.join(", ")}`].filter(Boolean);
  return entry(
    Object.assign(tickBox(actor, `Tick ${name}`), { checked }),
    html("div", {}, html("b", {}, name), " ", html("small", {}, about.join(" · "))),
    uses({ actor: name }, actor),
    of_members > 0 && html("small", {}, `${counted(of_members, "claim")} of members`),
    button("Edit", () => edit(actor), "plain"),
  );
}

function spellRow({ organization = "", from, until }) {
  const day = (value, ariaLabel) => html("input", { type: "date", value: value ?? "", ariaLabel });
  const name = completeActors(html("input", { value: organization, placeholder: "Organization", ariaLabel: "Organization" }), "organization");
  const line = html("p", { className: "row spell" }, name, day(from, "From"), "to", day(until, "Until"), button("Remove", () => line.remove(), "plain"));
  return line;
}

function edit({ name: key, kind, affiliations, aliases }) {
  const spells = html("div", {}, (affiliations.length ? affiliations : [{}]).map(spellRow));
  const fields = [
    labelled("Name", html("input", { name: "name", value: key, required: true })),
    labelled("Kind", html("select", { name: "kind" }, option("", "As in each claim"), ["person", "organization", "group"].map((each) => option(each, each, kind)))),
    html("h3", {}, "Organization"),
    note("It replaces the one that the articles state. Dates may stay empty."),
    spells,
    button("Add another", () => spells.append(spellRow({})), "plain"),
    mergedNames(aliases.map((name) => ({ key: name, name })), "actors/split"),
    note("If one name stands for two actors, open its claims, tick those of the other, and choose “Other actor”."),
  ];
  ask(`Edit ${key}`, fields, "Save", ({ name, kind }) => {
    const rows = [...spells.children].map((line) => [...line.querySelectorAll("input")].map(({ value }) => value.trim() || null));
    const affiliations = rows.filter(([organization]) => organization).map(([organization, from, until]) => ({ organization, from, until }));
    return takeStep("PUT", "actors", { key }, { name, kind: kind || null, affiliations });
  });
}

function similarNames({ groups }) {
  const boxes = groups.map((group) => html("input", { type: "checkbox", checked: true, group }));
  const merge = async ({ target }) => {
    const chosen = boxes.filter(({ checked }) => checked);
    target.disabled = true;
    for (const { group } of chosen) await request("POST", "actors/merge", {}, group);
    fill(target.closest(".job"));
    toast(`Merged the names of ${counted(chosen.length, "actor")}. History can undo each.`);
    redraw();
  };
  return groups.length > 0 && [
    html("div", { id: "groups" }, boxes.map((box) => html("label", {}, box, " ", html("b", {}, box.group.into), `: ${box.group.keys.join(", ")}`))),
    html("p", {}, button("Merge these", merge, "primary")),
  ];
}

export function setUpActors() {
  detailsOf.actors = similarNames;
  byId("actor-search").oninput = () => showActors(ticked("actor-list"), (limit = PAGE));
  byId("actor-list").onchange = () => (byId("merge-actors").disabled = ticked("actor-list").length < 2);
  byId("merge-actors").onclick = () => askToMerge(ticked("actor-list").map(({ name }) => ({ key: name, name })), "actors/merge");
  byId("similar").onclick = () => startJob("jobs/similar");
}
