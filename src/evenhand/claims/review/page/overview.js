// The project page: the steps from files to results.

import { byId, counted, fill, html, number, toast } from "./dom.js";
import { startJob } from "./jobs.js";
import { QUEUES } from "./queue.js";
import { insist, loadProject, request } from "./server.js";

const say = (id, ...parts) => (byId(id).textContent = parts.filter(Boolean).join(" "));

export async function showOverview() {
  const project = await loadProject();
  const { articles, detected, drawn, unsampled, finished, trainable, shared } = project.totals;
  say("about-articles", articles ? `The project has ${counted(articles, "article")}.` : "Start here. Your files stay on this computer.");
  say("about-codebook", project.codebook ? `Categories come from ${project.codebook}; running the detector suggests them.` : "Categories can be typed as you go, or come from a table.");
  say("about-detection", detected
    ? `A detector has read ${number(detected)} of ${counted(articles, "article")}.`
    : "The detector suggests claims for you to check. You can review while it runs. Its first run downloads a language model. The bundled one is for German, and for non-commercial use.");
  say("about-sample",
    drawn && `Drawn: ${project.strata.map((each) => `${number(each.drawn)} of ${number(each.population)}`).join(", and ")}.`,
    drawn && `Finished: ${number(drawn - project.queues.sample)}.`,
    drawn && unsampled && `${counted(unsampled, "article")} came later: draw again to include them in the counts.`);
  say("about-review", `${number(finished)} of ${counted(articles, "article")} finished.`);
  say("about-training",
    `Train a new detector on your decisions: ${counted(trainable, "finished article")} so far, not counting the random sample.`,
    trainable < 100 && "It starts afresh, so with only a few articles it will be worse than the bundled one.");
  say("about-file", `Everything is saved as you go, in ${project.path}`);
  say("draw", drawn ? "Draw more" : "Draw");
  // A draw can't be undone, and 30 of a few articles would leave none to review with suggestions.
  byId("sample-size").defaultValue = articles ? Math.max(2, Math.min(30, Math.ceil(articles / 3))) : 30;
  drawSteps([
    ["add", articles, "choose-articles"],
    ["detect", articles && detected === articles, "detect"],
    ["sample", drawn && !unsampled, "draw"],
    ["review", articles && finished === articles],
  ]);
  for (const id of ["detect", "draw", "counts", "network", "export"]) byId(id).disabled = !articles;
  byId("draft-codebook").hidden = !detected && !finished;
  byId("retrain").disabled = !trainable;
  drawDetectors(project.detectors);
  drawQueues(project.queues);
  fill(byId("agreement"), shared > 0 && agreement(shared, await insist("GET", "agreement")));
}

// Ticks those that are done, and stresses the button of the first that is not.
function drawSteps(steps) {
  const next = steps.find(([, isDone]) => !isDone);
  for (const step of steps) {
    const [name, isDone, button] = step;
    byId(`step-${name}`).classList.toggle("done", Boolean(isDone));
    byId(button)?.classList.toggle("primary", step === next);
  }
}

function drawDetectors(detectors) {
  const select = byId("detector");
  const chosen = select.length === detectors.length ? select.value : detectors.at(-1).name;
  fill(select, detectors.map(({ name, trained_on, shown }, index) => {
    const notes = [index > 0 && `trained on ${counted(trained_on, "article")}`, shown && "in use"].filter(Boolean);
    return html("option", { value: name, selected: name === chosen }, name, notes.length > 0 && ` (${notes.join(", ")})`);
  }));
}

function drawQueues(sizes) {
  const offered = Object.entries(QUEUES).filter(([, [, purpose]]) => purpose);
  fill(byId("queues"), offered.map(([name, [label, purpose]]) => html(
    "a",
    sizes[name] ? { href: `#review/${name}` } : {},
    html("b", {}, label, html("small", {}, `${number(sizes[name])} to go`)),
    html("small", {}, purpose),
  )));
}

function agreement(shared, measures) {
  const labels = { claim: "Is it a claim?", actor: "Who", polarity: "Position", category: "Category" };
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
  byId("draft-codebook").onclick = () => startJob("jobs/codebook");
  byId("counts").onclick = () => byId("precision").reportValidity() && startJob("jobs/counts", { precision: value("precision") / 100 });
  byId("network").onclick = () => startJob("jobs/network", { picture: value("picture"), suggestions: suggestions() });
  byId("export").onclick = () => startJob("jobs/export", { suffix: value("suffix"), suggestions: suggestions() });
  byId("draw").onclick = async () => {
    const size = value("sample-size");
    if (!byId("sample-size").reportValidity()) return;
    if (!confirm(`Draw ${size} articles at random, to code without suggestions? A sample can grow later, but it can't be drawn anew.`)) return;
    toast(`${counted((await request("POST", "sample", { size })).drawn, "article")} drawn.`);
    await showOverview();
  };
}
