// Start the page, and show the view that the address names.

import { setUpActors, showActors } from "./actors.js";
import { setUpConcepts, showConcepts } from "./concepts.js";
import { forgetSteps } from "./decisions.js";
import { desk } from "./desk.js";
import { byId, fill, html, toast } from "./dom.js";
import { showHistory } from "./history.js";
import { resultLink, startJob, watchJobs } from "./jobs.js";
import { setUpOverview, showOverview } from "./overview.js";
import { QUEUES, queue } from "./queue.js";
import { setUpReview, showReview } from "./review.js";
import { loadProject, session } from "./server.js";
import { setUpStatements, showStatements } from "./statements.js";
import { setUpUploads } from "./uploads.js";

const DOWNLOADS = {
  counts: ["Download the report, tables and replication data", "counts.zip"],
  validation: ["Download the methods paragraph", "validation/methods.txt"],
  "network.html": ["Download for visone or Gephi", "network.graphml"],
};

let shown = null;

const VIEWS = {
  project: showOverview,
  review(name, number) {
    const isReturning = shown !== "review";
    if (Object.hasOwn(QUEUES, name)) return showReview(name, Number(number), isReturning);
    const { queues } = session.project;
    return showReview(queue.name ?? ["sample", "uncertain"].find((each) => queues[each]) ?? "all", queue.name && desk.article?.number, isReturning);
  },
  claims: showStatements,
  actors: () => showActors(),
  concepts: showConcepts,
  history: () => showHistory(),
  async result(folder, ...path) {
    const page = `/results/${[folder, ...path].join("/")}`;
    fill(byId("downloads"));
    if (!(await fetch(page, { method: "HEAD" })).ok) {
      return byId("result").append(html("div", { className: "warning" }, "Results last until Evenhand is closed. Make this one again on the project page."));
    }
    const [label, file] = DOWNLOADS[path[0]] ?? [];
    fill(byId("downloads"), html("a", { href: page, download: "" }, "Save this page"), file && [" · ", html("a", resultLink(`${folder}/${file}`), label)]);
    byId("result").append(html("iframe", { src: page, title: "Result" }));
  },
};

async function route() {
  const [wanted, ...details] = location.hash.slice(1).split("/");
  const view = Object.hasOwn(VIEWS, wanted) ? wanted : "project";
  for (const name of Object.keys(VIEWS)) {
    byId(name).hidden = name !== view;
    if (name !== "result") byId(`to-${name}`).ariaCurrent = name === view ? "page" : null;
  }
  document.querySelector("#result > :is(iframe, .warning)")?.remove();
  const showing = VIEWS[view](...details);
  shown = view;
  await showing;
}

function askForCoder() {
  fill(byId("coders"), session.project.coders.map(({ coder }) => html("option", { value: coder })));
  byId("coder-name").value = session.coder;
  byId("who").returnValue = "";
  byId("who").showModal();
}

async function takeCoder() {
  const typed = byId("who").returnValue && byId("coder-name").value.trim().replace(/\s+/g, " ").normalize();
  if (!typed) return session.coder || askForCoder();
  const known = [...(await loadProject()).coders.map(({ coder }) => coder), session.coder];
  const coder = known.includes(typed) ? typed : known.find((each) => each.toLowerCase() === typed.toLowerCase()) ?? typed;
  session.coder = byId("coder").textContent = coder;
  for (const storage of [sessionStorage, localStorage]) storage.setItem("coder", coder);
  forgetSteps();
  queue.name = null;
  await route();
}

async function onJobEnd({ detail: job }) {
  const isInView = document.querySelector(`main:not([hidden]) .job[data-number="${job.number}"]`);
  await (shown === "project" ? showOverview() : loadProject());
  if (!isInView) toast(job.message);
  else if (job.result) html("a", resultLink(job.result)).click();
  const isNewCodebook = job.state === "done" && ["Adding the codebook", "Drafting a codebook"].includes(job.title);
  if (isNewCodebook && session.project.totals.accepted) await startJob("jobs/propose");
}

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message));
const { name } = await loadProject();
document.title = `${name} – Evenhand`;
byId("name").textContent = name;
byId("coder").textContent = session.coder;
byId("coder").onclick = askForCoder;
byId("who").onclose = takeCoder;
sessionStorage.setItem("coder", session.coder);
for (const setUp of [setUpOverview, setUpUploads, setUpReview, setUpStatements, setUpActors, setUpConcepts]) setUp();
for (const event of ["hashchange", "changed"]) addEventListener(event, route);
addEventListener("jobended", onJobEnd);
const hasBegun = session.project.coders.some(({ coder }) => coder === session.coder);
if (hasBegun && !location.hash) history.replaceState(null, "", "#review");
if (session.coder) await route();
else askForCoder();
await watchJobs();
