// The review view. Keys and clicks wait in one line, so that none is lost or overtakes another.

import { drawCards } from "./cards.js";
import { commandsNow } from "./commands.js";
import { otherTabs } from "./decisions.js";
import { desk, goToClaim, goToOffset, showArticle } from "./desk.js";
import { byId, fill, html, toast } from "./dom.js";
import { drawEmpty, drawFrame, drawHelp, drawKeys } from "./frame.js";
import { Picker } from "./picker.js";
import { QUEUES, chooseQueue, drawQueue, nextArticle, openArticle, queue, refreshQueue } from "./queue.js";
import { insist } from "./server.js";
import { drawText, selectedSpan } from "./text.js";

let line = Promise.resolve();
let pending = 0;
let lastPress = "";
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
  act(() => {
    toast("");
    if (desk.picker) return desk.picker.press(key);
    const name = key.length === 1 ? key.toLowerCase() : key;
    const command = commandsNow().find(({ keys }) => keys.includes(name));
    const thisPress = `${name} ${desk.article?.number}`;
    const isRepeated = thisPress === lastPress;
    lastPress = thisPress;
    if (command && (desk.article || command.anywhere)) return command.run({ selection, isRepeated, pick });
  });
}

function pick(field) {
  const picker = (desk.picker = new Picker(field, (index) => act(() => picker.choose(index))));
}

const moveCursor = (move) => act(() => move(Object.assign(desk, { draft: null, picker: null })), { follow: false });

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
  const known = desk.picker ? ["Enter", "Escape", "ArrowDown", "ArrowUp"] : commandsNow().flatMap(({ keys }) => keys);
  // What is typed while the page is busy may be meant for a field that is about to open.
  const isEarly = pending > 0 && (key.length === 1 || /Arrow|Backspace|Delete|Enter|Escape/.test(key));
  if (!isEarly && !known.includes(key.length === 1 ? key.toLowerCase() : key)) return;
  event.preventDefault();
  if (!event.repeat || key.includes("Arrow")) press(key);
}

export function showReview(name, number) {
  return act(async () => {
    if (name !== queue.name || !number) {
      byId("search").value = "";
      await chooseQueue(name);
    }
    desk.article = null;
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
  byId("text").onclick = ({ target: { dataset } }) => {
    clicked = dataset.start ? Number(dataset.start) : null;
    setTimeout(settleClick, 250);
  };
  // A click on a button would otherwise drop the selection that it is meant for.
  for (const id of ["keys", "cards"]) byId(id).onmousedown = (event) => event.target.matches("input") || event.preventDefault();
  otherTabs.onmessage = ({ data: number }) => {
    if (number !== desk.article?.number || desk.picker || desk.draft) return;
    act(async () => number === desk.article?.number && showArticle(await insist("GET", `articles/${number}`)), { follow: false });
  };
}
