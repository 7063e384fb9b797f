// Show the progress of slow work, and what came of it.

import { byId, fill, html, number } from "./dom.js";
import { insist, request } from "./server.js";

const awaited = new Set(); // the jobs whose end this tab has yet to see
let timer;

export const detailsOf = {}; // by lane: how to draw what a job hands back beside its message

export async function startJob(path, query, body) {
  const job = await request("POST", path, query, body);
  awaited.add(job.number);
  await watchJobs();
  document.querySelector(`main:not([hidden]) .job[data-number="${job.number}"]`)?.scrollIntoView({ block: "nearest" });
}

export async function watchJobs() {
  const jobs = await insist("GET", "jobs");
  for (const box of document.querySelectorAll(".job")) {
    const job = jobs[box.dataset.lane];
    drawJob(box, job?.title === (box.dataset.title ?? job?.title) ? job : null);
  }
  const running = Object.values(jobs).filter(({ state }) => state === "running");
  byId("running").textContent = running.map((job) => `${job.title}… ${percent(job)}`).join(" · ");
  for (const [lane, job] of Object.entries(jobs)) {
    if (lane === "validation") continue; // nobody waits for it
    if (job.state === "running") awaited.add(job.number);
    else if (awaited.delete(job.number)) dispatchEvent(new CustomEvent("jobended", { detail: job }));
  }
  clearTimeout(timer);
  if (running.length) timer = setTimeout(watchJobs, 500);
}

const percent = ({ done, total }) => (total ? `${Math.floor((100 * done) / total)}%` : "");

export function drawJob(box, job) {
  // Drawn again only when it changes, or a click on Stop could fall between two drawings.
  if (box.shown === JSON.stringify(job)) return;
  box.shown = JSON.stringify(job);
  Object.assign(box.dataset, { state: job?.state ?? "", number: job?.number ?? "" });
  if (!job) return fill(box);
  const warnings = job.warnings?.length > 0 && html("ul", {}, job.warnings.map((text) => html("li", {}, text)));
  if (job.state !== "running") {
    const link = job.result && html("a", resultLink(job.result), job.result.endsWith(".html") ? "Open" : "Download");
    return fill(box, html("p", {}, job.message, " ", link), warnings, job.details && detailsOf[box.dataset.lane](job.details));
  }
  const stop = () => request("DELETE", `jobs/${box.dataset.lane}`).then(watchJobs);
  const bar = html("progress", job.done ? { value: job.done, max: job.total } : {});
  const button = job.number && html("button", { onclick: stop, disabled: job.stopping }, job.stopping ? "Stopping…" : "Stop");
  fill(box, html("p", {}, progressText(job)), html("p", { className: "row" }, bar, button), warnings);
}

function progressText({ title, task, done, total, left }) {
  if (!task) return `${title}: getting ready.`;
  const minutes = Math.round(left / 60);
  const time = minutes > 90 ? `about ${Math.round(minutes / 60)} hours` : minutes > 1 ? `about ${minutes} minutes` : "a minute or less";
  return `${task}: ${number(done)} of ${number(total)}${left ? `, ${time} left` : ""}.`;
}

export function resultLink(path) {
  const address = path.split("/").map(encodeURIComponent).join("/");
  return path.endsWith(".html") ? { href: `#result/${address}` } : { href: `/results/${address}`, download: "" };
}
