// What a coder can decide. The page shows a decision only once the server has stored it.

import { currentClaim, desk, goToClaim, goToNextOpen, likeliest, openClaims, sentenceSpan, showArticle } from "./desk.js";
import { byId, counted, toast } from "./dom.js";
import { nextArticle, noteFinish, openArticle } from "./queue.js";
import { insist, loadProject } from "./server.js";
import { validate } from "./validation.js";

const steps = []; // this tab's, to undo
export const otherTabs = new BroadcastChannel("decisions");

async function store(method, path, body, query = {}) {
  const { number } = desk.article;
  try {
    showArticle(await insist(method, `articles/${number}/${path}`, query, body));
  } catch (error) {
    if (error.status === 409) showArticle(await insist("GET", `articles/${number}`));
    throw error;
  }
  byId("saved").textContent = `Saved at ${new Date().toLocaleTimeString([], { timeStyle: "short" })}`;
  noteFinish(desk.article);
  otherTabs.postMessage(number);
}

async function takeStep(...changes) {
  const name = crypto.randomUUID();
  await store("POST", "steps", { name, changes });
  steps.push({ name, number: desk.article.number, key: changes[0].subject });
}

const change = ({ key, decision }, verdict, edit = {}) => ({ subject: key, after: decision, verdict, edit });
const wholeArticle = () => ({ key: "article", decision: desk.article.decision });

export function requireClaim() {
  if (!currentClaim()) throw new Error("No claim is marked here. Press N to make this sentence one.");
  return currentClaim();
}

// To correct a suggestion is also to accept it.
export const edit = (fields) => takeStep(change(requireClaim(), "accepted", fields));

export async function add(span) {
  const key = `added-${crypto.randomUUID()}`;
  await takeStep(change({ key }, "accepted", span ?? sentenceSpan()));
  goToClaim(desk.article.claims.find((each) => each.key === key));
}

// On a claim with a proposed concept, the two keys answer the proposal.
export async function decide(verdict) {
  const entry = requireClaim();
  if (entry.proposal) await takeStep({ ...change(entry, "accepted"), proposal: verdict === "accepted" ? "confirm" : "decline" });
  else if (entry.status !== verdict) await takeStep(change(entry, verdict));
  goToNextOpen();
}

export function takeConcept(place) {
  requireClaim();
  const { concept, polarity } = likeliest()[place] ?? {};
  if (concept) return edit({ categories: [concept], ...(polarity && { polarity }) });
}

export function cycle(field, values) {
  const next = values[(values.indexOf(requireClaim().claim[field] ?? null) + 1) % values.length];
  return edit({ [field]: next });
}

// It asks first if that would reject suggestions, or store an untouched article as holding no claims.
export async function finish({ isConfirmed }) {
  const { finished, claims } = desk.article;
  const open = finished ? [] : openClaims();
  if (!finished && !isConfirmed && (open.length || !claims.length)) {
    if (open.length) goToClaim(open[0]);
    const text = open.length
      ? `${counted(open.length, "suggestion")} still open. Reject ${open.length === 1 ? "it" : "them"} and finish?`
      : "No claim is marked. Finish this article as holding none?";
    return void (desk.question = { text, since: performance.now() });
  }
  if (!finished) await takeStep(...open.map((each) => change(each, "rejected")), change(wholeArticle(), "finished"));
  const { in_sample } = desk.article;
  await nextArticle(1);
  if (in_sample) loadProject().then(validate);
}

export const reopen = () => takeStep(change(wholeArticle(), "reopened"));
export const reveal = () => store("POST", "reveal");
export const forgetSteps = () => steps.splice(0);

export async function undo() {
  const step = steps.pop() ?? { name: desk.article?.last_step, number: desk.article?.number };
  if (!step.name) return toast("There is nothing to undo here.");
  if (step.number !== desk.article?.number) await openArticle(step.number);
  await store("DELETE", `steps/${step.name}`, undefined, { name: crypto.randomUUID() });
  const restored = desk.article.claims.find((each) => each.key === step.key);
  if (restored) goToClaim(restored);
  toast("Undone.");
}
