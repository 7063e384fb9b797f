// The article in view and the cursor in it. Offsets count code points, as the corpus format does.

export const desk = {
  article: null,
  letters: [],
  sentence: 0, // the cursor's
  key: null, // of the claim under the cursor
  draft: null, // a span while it is being changed
  picker: null, // a field while it is being typed
  question: null, // whether to finish, while that is being asked
  concepts: null, // the likeliest for each card, once they have arrived
};

export const overlaps = (a, b) => a.start < b.end && b.start < a.end;
export const quote = ({ start, end }) => desk.letters.slice(start, end).join("");
export const currentClaim = () => desk.article.claims.find((each) => each.key === desk.key);
export const openClaims = () => desk.article.claims.filter((each) => each.status === "open");

const isWaiting = (each) => each.status === "open" || each.proposal;

// The model's for the current card, or else the most used.
export function likeliest() {
  const ranked = desk.concepts?.ranked[desk.key];
  return (ranked?.length ? ranked : desk.concepts?.usual) ?? [];
}

export function sentenceSpan(index = desk.sentence) {
  const [start, end] = desk.article.sentences[index] ?? [0, 0];
  return { start, end };
}

export function showArticle(article) {
  const isNew = article.number !== desk.article?.number;
  Object.assign(desk, { article, draft: null, picker: null });
  if (!isNew) return currentClaim() || goToSentence(desk.sentence);
  desk.letters = Array.from(article.text);
  desk.concepts = null;
  const first = article.claims.find(isWaiting);
  if (first) goToClaim(first);
  else goToSentence(0);
}

export function goToClaim({ key, claim }) {
  const sentence = desk.article.sentences.findIndex(([, end]) => end > claim.start);
  Object.assign(desk, { key, sentence: Math.max(sentence, 0) });
}

export function goToSentence(index) {
  desk.sentence = Math.max(0, Math.min(index, desk.article.sentences.length - 1));
  const here = desk.article.claims.filter((each) => overlaps(each.claim, sentenceSpan()));
  desk.key = (here.find((each) => each.status !== "rejected") ?? here[0])?.key ?? null;
}

export function goToOffset(offset) {
  goToSentence(desk.article.sentences.findLastIndex(([start]) => start <= offset));
  const here = desk.article.claims.filter(({ claim }) => claim.start <= offset && offset < claim.end);
  if (here.length && !here.includes(currentClaim())) desk.key = here[0].key;
}

// Where no claim lies in that direction, by one sentence.
export function stepClaim(direction) {
  const { claims } = desk.article;
  const { start } = sentenceSpan();
  const nearest = direction > 0
    ? claims.find(({ claim }) => claim.start >= start)
    : claims.findLast(({ claim }) => claim.start < start);
  const next = desk.key ? claims[claims.indexOf(currentClaim()) + direction] : nearest;
  if (next) goToClaim(next);
  else goToSentence(desk.sentence + direction);
}

export function goToNextOpen() {
  const { claims } = desk.article;
  const later = claims.slice(claims.indexOf(currentClaim()) + 1);
  const next = later.find(isWaiting) ?? claims.find(isWaiting);
  if (next) goToClaim(next);
}

// Move one end of the draft over a word, or to the next boundary between sentences.
export function moveDraft(side, direction, bySentence) {
  const isSpace = (index) => /\s/.test(desk.letters[index] ?? " ");
  const index = side === "start" ? 0 : 1;
  const isBoundary = bySentence
    ? (at) => desk.article.sentences.some((sentence) => sentence[index] === at)
    : (at) => isSpace(at - 1 + index) && !isSpace(at - index);
  for (let at = desk.draft[side] + direction; at >= 0 && at <= desk.letters.length; at += direction) {
    const moved = { ...desk.draft, [side]: at };
    if (moved.start >= moved.end) return;
    if (isBoundary(at)) return void (desk.draft = moved);
  }
}
