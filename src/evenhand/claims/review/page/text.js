// Draw the article with its claims, and turn the mouse's selection into offsets.

import { currentClaim, desk, overlaps, quote, sentenceSpan } from "./desk.js";
import { byId, fill, html } from "./dom.js";

let shown = { number: null, paragraphs: [] };

// Only the paragraphs whose marks have changed are drawn again: a debate can run to 200 pages.
export function drawText() {
  if (shown.number !== desk.article.number) layOut(desk.article);
  const marks = marksOf(desk.article);
  for (const paragraph of shown.paragraphs) {
    const own = marks.filter((mark) => overlaps(mark, paragraph));
    if (paragraph.marks !== JSON.stringify(own)) drawParagraph(paragraph, own);
  }
}

function layOut({ number, title, text, sentences }) {
  const titleEnd = title && text.startsWith(title) ? Array.from(title).length : 0;
  const starts = [0, ...paragraphBreaks(titleEnd)];
  const paragraphs = starts.map((start, index) => {
    const end = starts[index + 1] ?? desk.letters.length;
    const edges = sentences.filter(([from]) => start < from && from < end).map(([from]) => from);
    return { start, end, edges, element: html("p", {}) };
  });
  const hasHeadline = titleEnd > 0 && !quote({ start: titleEnd, end: starts[1] }).trim();
  paragraphs[0].element.classList.toggle("headline", hasHeadline);
  fill(byId("headline"), title).hidden = hasHeadline || !title;
  fill(byId("text"), paragraphs.map(({ element }) => element));
  shown = { number, paragraphs };
}

function drawParagraph(paragraph, marks) {
  const inside = marks.flatMap(({ start, end }) => [start, end]).filter((at) => paragraph.start < at && at < paragraph.end);
  const cuts = [...new Set([paragraph.start, ...paragraph.edges, ...inside, paragraph.end])].sort((a, b) => a - b);
  fill(paragraph.element, cuts.slice(1).map((end, index) => {
    const span = { start: cuts[index], end };
    const className = marks.filter((mark) => overlaps(mark, span)).map(({ kind }) => kind).join(" ");
    const piece = html("span", { className }, quote(span));
    piece.dataset.start = span.start;
    return piece;
  }));
  paragraph.marks = JSON.stringify(marks);
}

function marksOf(article) {
  const claim = currentClaim()?.claim;
  const marks = article.claims
    .filter(({ key }) => !(desk.draft && key === desk.key))
    .map(({ status, proposal, claim: { start, end } }) => ({ start, end, kind: proposal ? "open" : status }));
  const { start, end } = desk.draft ?? claim ?? sentenceSpan();
  marks.push({ start, end, kind: "current" });
  if (desk.draft) marks.push({ start, end, kind: "draft" });
  if (claim?.actor_span) marks.push({ start: claim.actor_span[0], end: claim.actor_span[1], kind: "actor" });
  return marks;
}

// A line break inside a sentence is only the archive's hard wrap.
function paragraphBreaks(titleEnd) {
  const { letters, article } = desk;
  const ends = new Set([titleEnd, ...article.sentences.map(([, end]) => end)]);
  const breaks = [];
  let gapStart = 0, newlines = 0;
  letters.forEach((letter, at) => {
    if (/\s/.test(letter)) return void (newlines += letter === "\n");
    if (gapStart && (newlines > 1 || (newlines && ends.has(gapStart)))) breaks.push(at);
    [gapStart, newlines] = [at + 1, 0];
  });
  return breaks;
}

function offsetOf(node, index) {
  const before = new Range();
  before.setStart(byId("text"), 0);
  before.setEnd(node, index); // before the text's start, this leaves the range empty
  return Math.min(Array.from(before.toString()).length, desk.letters.length);
}

export function selectedSpan() {
  const selection = getSelection();
  const range = selection.rangeCount && !selection.isCollapsed && selection.getRangeAt(0);
  if (!range || !range.intersectsNode(byId("text"))) return null;
  let start = offsetOf(range.startContainer, range.startOffset);
  let end = offsetOf(range.endContainer, range.endOffset);
  while (start < end && /\s/.test(desk.letters[start])) start += 1;
  while (start < end && /\s/.test(desk.letters[end - 1])) end -= 1;
  return start < end ? { start, end } : null;
}
