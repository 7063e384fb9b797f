// What stands around the text: the byline, notices, and the bar of keys.

import { COMMANDS, commandsNow, keyName } from "./commands.js";
import { reopen, reveal } from "./decisions.js";
import { desk } from "./desk.js";
import { byId, fill, html, kbd } from "./dom.js";
import { queue } from "./queue.js";
import { session } from "./server.js";

export function drawFrame({ press, act }) {
  const { article } = desk;
  const about = [article.source, article.date?.slice(0, 10), article.section, article.author];
  fill(byId("byline"), about.filter(Boolean).join(" · ") || article.id);
  fill(byId("notice"), notice(article, act));
  const others = article.finished_by.length ? `Also finished by ${article.finished_by.join(", ")}` : "";
  const button = article.finished
    ? html("button", { onclick: () => act(reopen) }, "Finished. Reopen it")
    : html("button", { onclick: () => press("f") }, "Finish this article");
  fill(byId("ending"), button, html("small", {}, others)).className = "row";
}

function notice(article, act) {
  if (article.conflicts) return ["Two copies differ on your coding of this article. ", html("a", { href: "#history" }, "Settle that"), "."];
  if (!article.in_sample) {
    return !article.detected && ["No detector has read this article. Run one on the ", projectLink(), ", or mark the claims yourself."];
  }
  if (!article.blind) return "This article is in the random sample. You have seen its suggestions, and the counts will say so.";
  const onclick = () => confirm("Seeing the suggestions can bias the corrected counts, and is recorded. Show them?") && act(reveal);
  return [
    html("b", {}, "Random sample. "),
    "Mark every claim yourself: the suggestions are hidden, so that they don't sway you. ",
    article.detected && html("button", { className: "plain", onclick }, "Show them anyway"),
  ];
}

const projectLink = () => html("a", { href: "#project" }, "project page");

export function drawEmpty() {
  const { totals } = session.project;
  const [title, ...advice] = [
    [!totals.articles, "No articles yet", "Add some on the ", projectLink(), "."],
    [byId("search").value, "No more articles match", "Change the search, or choose another queue."],
    [queue.name === "sample" && !totals.drawn, "No sample yet", "Draw one on the ", projectLink(), "."],
    [queue.size && !["all", "finished"].includes(queue.name), "End of the queue", "The articles that you skipped are in the list."],
    [true, "Nothing left in this queue", "Choose another, or get your results on the ", projectLink(), "."],
  ].find(([applies]) => applies).slice(1);
  fill(byId("empty"), html("h2", {}, title), html("p", {}, advice));
  for (const id of ["tally", "cards"]) fill(byId(id));
}

export function drawKeys({ press }) {
  const answers = [["Enter", "Finish"], ["Escape", "Go back"]].map(([key, label]) => html("button", { onclick: () => press(key) }, kbd(keyName(key)), ` ${label}`));
  fill(byId("question"), desk.question && [desk.question.text, answers]).hidden = !desk.question;
  const shown = commandsNow().filter(({ bar }) => bar);
  const buttons = shown.map(({ keys: [key], bar }) => html("button", { onclick: () => press(key) }, kbd(keyName(key)), ` ${bar}`));
  const hints = [["↓", "Choose"], ["Enter", "Take it"], ["Esc", "Cancel"]];
  fill(byId("keys"), desk.picker ? hints.map(([key, hint]) => html("span", {}, kbd(key), ` ${hint}`)) : buttons);
}

export function drawHelp() {
  fill(byId("all-keys"), COMMANDS.map(({ keys, name, help }) => [html("dt", {}, kbd(name ?? keyName(keys[0]))), html("dd", {}, help)]));
}
