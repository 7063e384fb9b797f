// The review view. Keys and clicks wait in one line, so that none is lost or overtakes another.

import { drawCards } from "./cards.js";
import { commandsNow } from "./commands.js";
import { otherTabs } from "./decisions.js";
import { desk, goToClaim, goToOffset, showArticle } from "./desk.js";
import { byId, fill, html, toast } from "./dom.js";
import { drawEmpty, drawFrame, drawHelp, drawKeys } from "./frame.js";
import { Picker } from "./picker.js";
import { QUEUES, chooseQueue, drawQueue, nextArticle, openArticle, openFirst, queue, refreshQueue } from "./queue.js";
import { insist, loadProject, request } from "./server.js";
import { drawText, selectedSpan } from "./text.js";

// A second F confirms a question only if there was time to read it, and only while it is shown.
const TIME_TO_READ = 700;
const TIME_TO_ANSWER = 15_000;

let line = Promise.resolve();
let pending = 0;
let conceptsFor = null; // the cards whose likeliest concepts were last asked for
let isFetching = false;
let clicked = null; // an offset, until it is clear that no double click is selecting a word there

function act(action, { follow = true } = {}) {
  pending += 1;
  byId("review").ariaBusy = true;
  line = line.then(action).catch((error) => toast(error.message)).then(() => {
    pending -= 1;
    byId("review").ariaBusy = pending > 0;
    draw(follow);
  });
  return line;
}

function settleClick() {
  const offset = clicked;
  clicked = null;
  if (offset !== null && !selectedSpan()) moveCursor(() => goToOffset(offset));
}

function press(key) {
  settleClick();
  const selection = desk.article && selectedSpan();
  if (selection) getSelection().removeAllRanges(); // it is meant for this key alone
  const pressed = performance.now();
  act(() => {
    toast("");
    if (desk.picker) return desk.picker.press(key);
    const name = key.length === 1 ? key.toLowerCase() : key;
    const { question } = desk;
    if (question && name === "f" && pressed < question.since + TIME_TO_READ) return;
    desk.question = null;
    const isConfirmed = Boolean(question) && ["f", "Enter"].includes(name);
    const command = commandsNow().find(({ keys }) => keys.includes(isConfirmed ? "f" : name));
    if (command && (desk.article || command.anywhere)) return command.run({ key: name, selection, isConfirmed, pick });
  });
}

function withdrawQuestion() {
  if (!desk.question || performance.now() < desk.question.since + TIME_TO_ANSWER) return;
  desk.question = null;
  drawKeys(controls);
}

// They come beside the line of keys, since a model may take a while to load. One request at a time
// leaves the browser's few connections free for decisions.
async function fetchConcepts() {
  const { number, claims } = desk.article ?? { claims: [] };
  const cards = JSON.stringify([number, claims.map(({ key, claim }) => [key, claim.start, claim.end, claim.actor])]);
  if (isFetching || cards === conceptsFor) return;
  conceptsFor = cards;
  if (!claims.length) return;
  isFetching = true;
  const concepts = await request("GET", `articles/${number}/concepts`).catch(() => null);
  isFetching = false;
  if (number === desk.article?.number) {
    desk.concepts = concepts;
    if (!desk.picker) drawCards(controls);
  } else conceptsFor = null;
  await fetchConcepts();
}

function pick(field) {
  const picker = (desk.picker = new Picker(field, (index) => act(() => picker.choose(index))));
}

const moveCursor = (move) => act(() => move(Object.assign(desk, { draft: null, picker: null, question: null })), { follow: false });

const controls = {
  act,
  select: (entry) => moveCursor(() => goToClaim(entry)),
  press(key) {
    desk.picker = null;
    press(key);
  },
};

function draw(follow) {
  byId("article").hidden = !desk.article;
  byId("empty").hidden = Boolean(desk.article);
  drawQueue((more) => act(() => refreshQueue((queue.limit += more)), { follow: false }));
  drawKeys(controls);
  if (!desk.article) return drawEmpty();
  drawText();
  drawFrame(controls);
  drawCards(controls);
  fetchConcepts();
  desk.picker?.input.focus();
  const inView = [".card.current", ...(follow ? ["#text .current", "#list [aria-current=true]"] : [])];
  for (const selector of inView) document.querySelector(selector)?.scrollIntoView({ block: "nearest" });
}

function onKey(event) {
  if (byId("review").hidden || document.querySelector("dialog[open]") || event.isComposing) return;
  const isUndo = (event.ctrlKey || event.metaKey) && event.key === "z" && !desk.picker;
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  const isTyping = event.target.matches("#search, select") || (event.key === "Enter" && event.target.matches("button, a"));
  if (isTyping || (isShortcut && !isUndo)) return;
  const key = isUndo ? "u" : event.shiftKey && event.key.startsWith("Arrow") ? `Shift ${event.key}` : event.key;
  const known = desk.picker ? ["Enter", "Escape", "ArrowDown", "ArrowUp"] : ["Escape", ...commandsNow().flatMap(({ keys }) => keys)];
  // What is typed while the page is busy may be meant for a field that is about to open.
  const isEarly = pending > 0 && (key.length === 1 || /Arrow|Backspace|Delete|Enter|Escape/.test(key));
  if (!isEarly && !known.includes(key.length === 1 ? key.toLowerCase() : key)) return;
  event.preventDefault();
  if (!event.repeat || key.includes("Arrow")) press(key);
}

export function showReview(name, number, isReturning) {
  return act(async () => {
    const wasListed = (each) => each.number === number;
    if (name !== queue.name || !number) {
      byId("search").value = "";
      await chooseQueue(name, number || 0);
    } else if (isReturning) {
      const wasVisited = queue.visited.some(wasListed);
      await refreshQueue(number);
      if (wasVisited && !queue.visited.some(wasListed)) number = 0; // it has been drawn, or taken out
    }
    if (isReturning) await loadProject();
    Object.assign(desk, { article: null, question: null });
    conceptsFor = null;
    await (number ? openArticle(number) : nextArticle(1));
    byId("paper").focus();
  });
}

export function setUpReview() {
  fill(byId("queue"), Object.entries(QUEUES).map(([value, [label]]) => html("option", { value }, label)));
  drawHelp();
  addEventListener("keydown", onKey);
  addEventListener("beforeunload", (event) => pending && event.preventDefault());
  byId("queue").onchange = ({ target }) => (location.hash = `review/${target.value}`);
  byId("search").oninput = () => act(() => chooseQueue(queue.name), { follow: false });
  byId("search").onkeydown = ({ key }) => key === "Enter" && act(openFirst).then(() => byId("paper").focus());
  setInterval(withdrawQuestion, 1000);
  byId("text").onclick = ({ target: { dataset } }) => {
    clicked = dataset.start ? Number(dataset.start) : null;
    setTimeout(settleClick, 250);
  };
  // A click on a button would otherwise drop the selection that it is meant for.
  for (const id of ["keys", "cards", "question"]) byId(id).onmousedown = (event) => event.target.matches("input") || event.preventDefault();
  otherTabs.onmessage = ({ data: number }) => {
    if (number !== desk.article?.number || desk.picker || desk.draft) return;
    desk.question = null;
    act(async () => number === desk.article?.number && showArticle(await insist("GET", `articles/${number}`)), { follow: false });
  };
}
