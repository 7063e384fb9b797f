// The project page: the steps from files to results.

import { byId, counted, fill, html, number, option, toast } from "./dom.js";
import { startJob } from "./jobs.js";
import { QUEUES } from "./queue.js";
import { insist, loadProject, request } from "./server.js";
import { validate } from "./validation.js";

const say = (id, ...parts) => (byId(id).textContent = parts.filter(Boolean).join(" "));

export async function showOverview() {
  const project = await loadProject();
  const { articles, detected, found, accepted, proposed, conflicts, drawn, unsampled, finished, trainable, shared } = project.totals;
  const concepts = Object.keys(project.codebook).length;
  const outdated = project.totals.other_codebook;
  const notices = project.detectors.map((each) => each.notice).join(" ").trim();
  const tainted = project.totals.learnt_from_sample;
  fill(byId("about-conflicts"), `Copies or files differ in ${counted(conflicts, "place")}. `, html("a", { href: "#history" }, "Settle that"), " before you take results.").hidden = !conflicts;
  fill(byId("about-taint"), `The detector in use has learnt from ${counted(tainted, "article")} of the sample, which would hide its errors. Before you count, retrain it or run another.`).hidden = !tainted;
  say("about-articles", articles ? `The project has ${counted(articles, "article")}.` : "Start here.", notices || (!articles && "Your files stay on this computer."));
  say("about-codebook", concepts
    ? `The codebook has ${counted(concepts, "concept")}.`
    : "Concepts are what actors are for or against. Take them from a table or a DNA project, or find the claims first and draft them from those.");
  say("edit-concepts", concepts ? "Edit the concepts" : "Type them in");
  say("about-detection", detected
    ? `A detector has read ${number(detected)} of ${counted(articles, "article")}, and suggests ${counted(found, "claim")}.${outdated ? " The concepts or the model have changed since: run it again." : ""}`
    : "The detector suggests claims for you to check. You can review while it runs. Its first run downloads a language model. The bundled one reads German, English and French, and is for non-commercial use.");
  say("about-sample",
    drawn && `Drawn: ${project.strata.map((each) => `${number(each.drawn)} of ${number(each.population)}`).join(", and ")}.`,
    drawn && `Finished: ${number(drawn - project.queues.sample)}.`,
    drawn && unsampled && `${counted(unsampled, "article")} came later: draw again to include them in the counts.`);
  say("about-review", `${number(finished)} of ${counted(articles, "article")} finished.`, accepted && `${counted(accepted, "claim")} accepted.`, proposed && `${counted(proposed, "concept")} to confirm.`);
  say("about-training",
    `Train a new detector on your decisions: ${counted(trainable, "finished article")} so far, not counting the random sample.`,
    "It is used only if it does better on articles that it has not learnt from.");
  say("about-file", `Everything is saved as you go, in ${project.path}`);
  say("draw", drawn ? "Draw more" : "Draw");
  // A draw can't be undone, and 30 of a few articles would leave none to review with suggestions.
  byId("sample-size").defaultValue = articles ? Math.max(2, Math.min(30, Math.ceil(articles / 3))) : 30;
  drawSteps([
    ["add", articles, "choose-articles"],
    ["concepts", concepts, detected ? "draft-codebook" : "choose-codebook"],
    ["detect", articles && detected === articles && !outdated, "detect"],
    ["sample", drawn && !unsampled && !project.queues.sample, drawn && !unsampled ? null : "draw"],
    ["review", articles && finished === articles],
  ]);
  for (const id of ["detect", "draw", "counts", "network", "figure", "export"]) byId(id).disabled = !articles;
  byId("draft-codebook").hidden = concepts || (!found && !accepted);
  byId("propose").hidden = !concepts || !accepted;
  byId("propose").classList.toggle("primary", project.needs_proposals);
  byId("code-sample").hidden = !project.queues.sample;
  byId("every-coder-choice").hidden = project.coders.length < 2;
  byId("retrain").disabled = !trainable;
  drawDetectors(project.detectors);
  drawQueues(project.queues);
  validate(project);
  fill(byId("agreement"), shared > 0 && agreement(shared, await insist("GET", "agreement")));
}

// Ticks those that are done, and stresses the button of the first that is not.
function drawSteps(steps) {
  const next = steps.find(([, isDone]) => !isDone);
  for (const button of document.querySelectorAll("#project li > :not(.job) button")) button.classList.remove("primary");
  for (const step of steps) {
    const [name, isDone, button] = step;
    byId(`step-${name}`).classList.toggle("done", Boolean(isDone));
    byId(button)?.classList.toggle("primary", step === next);
  }
}

function drawDetectors(detectors) {
  const select = byId("detector");
  const inUse = detectors.find((each) => each.in_use).name;
  const chosen = select.inUse === inUse ? select.value : inUse;
  select.inUse = inUse;
  fill(select, detectors.map(({ name, trained_on }) => option(name, trained_on ? `${name} (trained on ${counted(trained_on, "article")})` : name, chosen)));
}

function drawQueues(sizes) {
  const offered = Object.entries(QUEUES).filter(([name, [, purpose]]) => purpose && (name !== "concepts" || sizes[name]));
  fill(byId("queues"), offered.map(([name, [label, purpose]]) => html(
    "a",
    sizes[name] ? { href: `#review/${name}` } : {},
    html("b", {}, label, html("small", {}, `${number(sizes[name])} to go`)),
    html("small", {}, purpose),
  )), html("a", { href: "#claims" }, html("b", {}, "Many at once"), html("small", {}, "Filter by score, concept and actor.")));
}

function agreement(shared, measures) {
  const labels = { claim: "Is it a claim?", actor: "Who", polarity: "Position", category: "Concept" };
  const row = (tag, ...cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  const rows = measures.filter(({ sentences }) => sentences).map(({ variable, sentences, alpha }) => row(
    "td",
    labels[variable],
    alpha ? alpha.value.toFixed(2) : "undefined: only one value was used",
    alpha && `${alpha.low.toFixed(2)} to ${alpha.high.toFixed(2)}`,
    number(sentences),
  ));
  return [
    html("h3", {}, `Agreement between coders, on ${counted(shared, "article")}`),
    html("table", {}, row("th", "", "Krippendorff's alpha", "95% interval", "Sentences"), rows),
    html("p", { className: "quiet" }, "1 is full agreement and 0 is chance; 0.8 is the usual aim. Coders who see the same suggestions agree more than they would without."),
  ];
}

export function setUpOverview() {
  const value = (id) => byId(id).value;
  const suggestions = () => byId("with-suggestions").checked;
  byId("detect").onclick = () => startJob("jobs/detect", { detector: value("detector") });
  byId("retrain").onclick = () => startJob("jobs/retrain", { detector: value("detector") });
  byId("draft-codebook").onclick = () => startJob("jobs/draft");
  byId("propose").onclick = () => startJob("jobs/propose");
  byId("counts").onclick = () => byId("precision").reportValidity() && startJob("jobs/counts", { precision: value("precision") / 100 });
  const network = () => ({ picture: value("picture"), rows: value("rows"), suggestions: suggestions() });
  byId("network").onclick = () => startJob("jobs/network", network());
  byId("figure").onclick = () => startJob("jobs/figure", { ...network(), figure: value("figure-kind"), suffix: value("figure-suffix") });
  byId("export").onclick = () => startJob("jobs/export", { suffix: value("suffix"), every_coder: byId("every-coder").checked, suggestions: suggestions() });
  byId("draw").onclick = async () => {
    const size = value("sample-size");
    if (!byId("sample-size").reportValidity()) return;
    if (!confirm(`Draw ${size} articles at random, to code without suggestions? A sample can grow later, but it can't be drawn anew.`)) return;
    toast(`${counted((await request("POST", "sample", { size })).drawn, "article")} drawn.`);
    await showOverview();
  };
}
