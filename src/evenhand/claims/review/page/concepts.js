// The project's concepts: add, rename, merge and split them.

import { uses } from "./actors.js";
import { button, byId, counted, fill, html, labelled, option } from "./dom.js";
import { startJob } from "./jobs.js";
import { insist } from "./server.js";
import { ask, askToMerge, entry, mergedNames, note, takeStep, tickBox, ticked } from "./sheets.js";

let concepts = [];

export async function showConcepts() {
  concepts = await insist("GET", "concepts");
  const listed = concepts.filter((each) => each.listed).length;
  const others = concepts.length - listed;
  const isUnder = (each, major) => each.listed && major.listed && each.parent === major.name;
  const majors = concepts.filter((each) => !concepts.some((major) => isUnder(each, major) && !major.parent));
  const rows = majors.map((major) => [row(major), !major.parent && concepts.filter((each) => isUnder(each, major)).map((each) => row(each, "minor"))]);
  fill(byId("concept-list"), rows, !concepts.length && note("There are no concepts yet. Add them here, or choose a codebook on the project page."));
  byId("concepts-size").textContent = `${counted(listed, "concept")} in the codebook${others ? `, and ${others} more in claims` : ""}`;
  byId("merge-concepts").disabled = true;
  byId("save-codebook").disabled = !listed;
}

function row(concept, level) {
  const { name, code, listed, description, examples, merged } = concept;
  const about = [code && `code ${code}`, !listed && "not in the codebook", merged.length && `with ${merged.map((each) => each.name).join(", ")}`].filter(Boolean);
  const meaning = description ?? (examples && `“${examples.split("\n")[0]}”`);
  const line = entry(
    tickBox(concept, `Tick ${name}`),
    html("div", {}, html("b", {}, name), " ", html("small", {}, about.join(" · ")), meaning && note(meaning)),
    uses({ concept: name }, concept),
    button("Edit", () => edit(concept), "plain"),
  );
  if (level) line.classList.add(level);
  return line;
}

function edit({ key, name = "", code, parent, description, examples = "", listed = true, merged = [] }) {
  const majors = concepts.filter((each) => each.name === parent || (each.listed && !each.parent && each.key !== key));
  const fields = [
    labelled("Name", html("input", { name: "name", value: name, required: true, placeholder: "Such as: Cap the rents" })),
    labelled("Code", html("input", { name: "code", value: code ?? "", placeholder: "Optional" })),
    labelled("Under", html("select", { name: "parent" }, option("", "No major concept"), majors.map((each) => option(each.name, each.name, parent)))),
    labelled("Description", html("textarea", { name: "description", value: description ?? "", rows: 2 })),
    labelled("Examples", html("textarea", { name: "examples", value: examples, rows: 3, placeholder: "One on each line" })),
    labelled("In codebook", html("input", { type: "checkbox", name: "listed", checked: listed })),
    mergedNames(merged, "concepts/split"),
    key && note("To split it, add the new concept, open this one's claims, tick some, and choose “Other concept”."),
  ];
  ask(key ? "Edit a concept" : "Add a concept", fields, "Save", (given) => takeStep("PUT", "concepts", key ? { key } : {}, { ...given, listed: "listed" in given }));
}

export function setUpConcepts() {
  byId("add-concept").onclick = () => edit({});
  byId("save-codebook").onclick = () => startJob("jobs/codebook");
  byId("concept-list").onchange = () => (byId("merge-concepts").disabled = ticked("concept-list").length < 2);
  byId("merge-concepts").onclick = () => askToMerge(ticked("concept-list"), "concepts/merge");
}
