// Start the page, and show the view that the address names.

import { forgetSteps } from "./decisions.js";
import { desk } from "./desk.js";
import { byId, fill, html, toast } from "./dom.js";
import { resultLink, watchJobs } from "./jobs.js";
import { setUpOverview, showOverview } from "./overview.js";
import { QUEUES, queue } from "./queue.js";
import { setUpReview, showReview } from "./review.js";
import { loadProject, session } from "./server.js";
import { setUpUploads } from "./uploads.js";

const VIEWS = {
  project: showOverview,
  review(name, number) {
    if (Object.hasOwn(QUEUES, name)) return showReview(name, Number(number));
    const { queues } = session.project;
    return showReview(queue.name ?? ["sample", "uncertain"].find((each) => queues[each]) ?? "all", desk.article?.number);
  },
  result(folder, ...path) {
    const [label, file] = path[0] === "counts"
      ? ["Download the report, tables and replication data", "counts.zip"]
      : ["Download for visone or Gephi", "network.graphml"];
    const page = `/results/${[folder, ...path].join("/")}`;
    const links = [html("a", { href: page, download: "" }, "Save this page"), " · ", html("a", resultLink(`${folder}/${file}`), label)];
    fill(byId("downloads"), links);
    byId("result").append(html("iframe", { src: page, title: "Result" }));
  },
};

async function route() {
  const [wanted, ...details] = location.hash.slice(1).split("/");
  const view = Object.hasOwn(VIEWS, wanted) ? wanted : "project";
  for (const name of Object.keys(VIEWS)) byId(name).hidden = name !== view;
  for (const name of ["project", "review"]) byId(`to-${name}`).ariaCurrent = name === view ? "page" : null;
  document.querySelector("#result iframe")?.remove();
  await VIEWS[view](...details);
}

function askForCoder() {
  fill(byId("coders"), session.project.coders.map(({ coder }) => html("option", { value: coder })));
  byId("coder-name").value = session.coder;
  byId("who").showModal();
}

async function takeCoder() {
  const coder = byId("coder-name").value.trim().normalize();
  if (!coder) return session.coder || askForCoder();
  session.coder = byId("coder").textContent = coder;
  localStorage.setItem("coder", coder);
  forgetSteps();
  queue.name = null;
  await route();
}

async function onJobEnd({ detail: job }) {
  if (byId("project").hidden) {
    toast(job.message);
    return loadProject();
  }
  await showOverview();
  if (job.result) html("a", resultLink(job.result)).click();
}

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message));
const { name } = await loadProject();
document.title = `${name} – Evenhand`;
byId("name").textContent = name;
byId("coder").textContent = session.coder;
byId("coder").onclick = askForCoder;
byId("who").onclose = takeCoder;
setUpOverview();
setUpUploads();
setUpReview();
addEventListener("hashchange", route);
addEventListener("jobended", onJobEnd);
const hasBegun = session.project.coders.some(({ coder }) => coder === session.coder);
if (hasBegun && !location.hash) history.replaceState(null, "", "#review");
if (session.coder) await route();
else askForCoder();
await watchJobs();
