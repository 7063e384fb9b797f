// What a coder can decide. The page shows a decision only once the server has stored it.

import { currentClaim, desk, goToClaim, goToNextOpen, openClaims, sentenceSpan, showArticle } from "./desk.js";
import { byId, counted, toast } from "./dom.js";
import { nextArticle, noteFinish, openArticle } from "./queue.js";
import { insist } from "./server.js";

const steps = []; // this tab's, to undo
export const otherTabs = new BroadcastChannel("decisions");

async function store(method, path, body) {
  const { number } = desk.article;
  try {
    showArticle(await insist(method, `articles/${number}/${path}`, {}, body));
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

export async function decide(verdict) {
  if (requireClaim().status !== verdict) await takeStep(change(currentClaim(), verdict));
  goToNextOpen();
}

export function cycle(field, values) {
  const next = values[(values.indexOf(requireClaim().claim[field] ?? null) + 1) % values.length];
  return edit({ [field]: next });
}

export async function finish(isRepeated) {
  const open = desk.article.finished ? [] : openClaims();
  if (open.length && !isRepeated) {
    goToClaim(open[0]);
    const them = open.length === 1 ? "it" : "them";
    return toast(`${counted(open.length, "suggestion")} still open. Finish again to reject ${them} and go on.`);
  }
  if (!desk.article.finished) {
    await takeStep(...open.map((each) => change(each, "rejected")), change(wholeArticle(), "finished"));
  }
  await nextArticle(1);
}

export const reopen = () => takeStep(change(wholeArticle(), "reopened"));
export const reveal = () => store("POST", "reveal");
export const forgetSteps = () => steps.splice(0);

export async function undo() {
  const step = steps.pop() ?? { name: desk.article?.last_step, number: desk.article?.number };
  if (!step.name) return toast("There is nothing to undo here.");
  if (step.number !== desk.article?.number) await openArticle(step.number);
  await store("DELETE", `steps/${step.name}`);
  const restored = desk.article.claims.find((each) => each.key === step.key);
  if (restored) goToClaim(restored);
  toast("Undone.");
}
