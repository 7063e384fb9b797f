// Every key: what it is called, and what it does. The buttons on the page press these keys.

import * as decisions from "./decisions.js";
import { currentClaim, desk, goToSentence, moveDraft, quote, stepClaim } from "./desk.js";
import { byId } from "./dom.js";
import { actorFields } from "./picker.js";
import { nextArticle } from "./queue.js";

async function accept({ selection }) {
  if (selection || !currentClaim()) await decisions.add(selection);
  else await decisions.decide("accepted");
}

function changeSpan({ selection }) {
  const { start, end } = decisions.requireClaim().claim;
  if (selection) return decisions.edit(selection);
  desk.draft = { start, end };
}

function nameActor({ selection, pick }) {
  if (!selection) return pick("actor");
  const actor = quote(selection).replace(/\s+/g, " ");
  return decisions.edit({ ...actorFields(decisions.requireClaim().claim, { name: actor }), actor_span: [selection.start, selection.end] });
}

// `bar` is the name on the bar at the foot of the page.
export const COMMANDS = [
  { keys: ["a", "Enter"], bar: "Accept", help: "Accept the suggestion, or confirm a proposed concept", run: accept },
  { keys: ["r", "Delete"], bar: "Reject", help: "Reject the suggestion or the proposed concept, or remove a claim", run: () => decisions.decide("rejected") },
  { keys: ["n"], bar: "New claim", help: "Add a claim: this sentence, or the words you selected", run: ({ selection }) => decisions.add(selection) },
  { keys: ["s"], bar: "Span", help: "Change where it starts and ends, or set it to the words you selected", run: changeSpan },
  { keys: ["w"], bar: "Who", help: "Name the actor, or take the name you selected", run: nameActor },
  { keys: ["k"], help: "Kind of actor: person, organization or group", run: () => decisions.cycle("actor_kind", ["person", "organization", "group", null]) },
  { keys: ["o"], help: "The actor's organization", run: ({ pick }) => pick("organization") },
  { keys: ["p"], bar: "For / against", help: "Position: for or against", run: () => decisions.cycle("polarity", [1, -1, null]) },
  { keys: ["c"], bar: "Concept", help: "Add or remove any concept", run: ({ pick }) => pick("concept") },
  { keys: [..."12345"], name: "1–5", help: "Take one of the likeliest concepts, with its stance", run: ({ key }) => decisions.takeConcept(key - 1) },
  { keys: ["u"], bar: "Undo", help: "Undo, as often as you like", anywhere: true, run: decisions.undo },
  { keys: ["ArrowDown"], bar: "Claim", help: "Next claim", run: () => stepClaim(1) },
  { keys: ["ArrowUp"], help: "Previous claim", run: () => stepClaim(-1) },
  { keys: ["ArrowRight"], bar: "Sentence", help: "Next sentence", run: () => goToSentence(desk.sentence + 1) },
  { keys: ["ArrowLeft"], help: "Previous sentence", run: () => goToSentence(desk.sentence - 1) },
  { keys: ["."], help: "Next article, leaving this one unfinished", anywhere: true, run: () => nextArticle(1) },
  { keys: [","], help: "Previous article", anywhere: true, run: () => nextArticle(-1) },
  { keys: ["f"], bar: "Finish", help: "Finish: every claim is marked. Opens the next article", run: decisions.finish },
  { keys: ["?"], bar: "All keys", help: "This list", anywhere: true, run: () => byId("help").showModal() },
];

const moving = (key, bar, ...how) => ({ keys: [key], bar, run: () => moveDraft(...how) });

export const SPAN_COMMANDS = [
  moving("ArrowLeft", "End earlier", "end", -1, false),
  moving("ArrowRight", "End later", "end", 1, false),
  moving("Shift ArrowLeft", "Start earlier", "start", -1, false),
  moving("Shift ArrowRight", "Start later", "start", 1, false),
  moving("ArrowDown", "By a sentence", "end", 1, true),
  moving("ArrowUp", null, "end", -1, true),
  moving("Shift ArrowDown", null, "start", 1, true),
  moving("Shift ArrowUp", null, "start", -1, true),
  { keys: ["Enter", "s"], bar: "Save the span", run: ({ selection }) => decisions.edit(selection ?? desk.draft) },
  { keys: ["Escape"], bar: "Cancel", run: () => (desk.draft = null) },
];

export const commandsNow = () => (desk.draft ? SPAN_COMMANDS : COMMANDS);

export function keyName(key) {
  const arrows = { Left: "←", Right: "→", Up: "↑", Down: "↓" };
  return key.length === 1 ? key.toUpperCase() : key.replace(/Arrow(\w+)/, (_, side) => arrows[side]).replace("Escape", "Esc");
}
