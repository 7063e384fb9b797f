// The list of articles beside the text. Those already opened stay at its top.

import { desk, showArticle } from "./desk.js";
import { byId, counted, fill, html, number, toast } from "./dom.js";
import { insist } from "./server.js";

export const QUEUES = {
  uncertain: ["Most uncertain first", "Where the detector needs you most."],
  rare: ["Rare actors first", "The seldom quoted are easily overlooked."],
  sample: ["Random sample", "Without suggestions, to correct the counts."],
  concepts: ["Concepts to confirm", "Your claims that the codebook has reached."],
  second: ["Second opinion", "Others' articles, to measure agreement."],
  finished: ["Finished by me"],
  all: ["All articles"],
};
const PAGE = 40;
const MOST_VISITED = 500;

export const queue = { name: null, visited: [], ahead: [], size: 0, limit: PAGE };
const listed = () => [...queue.visited, ...queue.ahead];
const keepsOrder = () => ["finished", "all"].includes(queue.name);

export async function chooseQueue(name, reaching) {
  Object.assign(queue, { name, visited: [], limit: PAGE });
  byId("queue").value = name;
  await refreshQueue(reaching);
}

// The list is made long enough to reach that article.
export async function refreshQueue(reaching = 0) {
  const before = queue.visited.slice(-MOST_VISITED).map((each) => each.number);
  const query = { search: byId("search").value, limit: queue.limit + before.length, visited: before, reaching };
  const { articles, visited, size } = await insist("GET", `queues/${queue.name}`, query);
  const ahead = articles.filter((each) => !before.includes(each.number));
  if (keepsOrder()) queue.limit = Math.max(queue.limit, articles.length);
  Object.assign(queue, { size, visited, ahead, hasMore: articles.length >= query.limit });
}

export async function openFirst() {
  if (queue.ahead.length) await openArticle(queue.ahead[0].number);
}

export async function openArticle(wanted) {
  showArticle(await insist("GET", `articles/${wanted}`));
  const place = queue.ahead.findIndex((each) => each.number === wanted);
  if (place >= 0 && !keepsOrder()) queue.visited.push(...queue.ahead.splice(place, 1));
  else if (!keepsOrder() && !queue.visited.some((each) => each.number === wanted)) {
    queue.visited.push({ number: wanted });
    await refreshQueue();
  }
  history.replaceState(null, "", `#review/${queue.name}/${wanted}`);
  byId("paper").scrollTop = 0;
}

export async function nextArticle(direction) {
  const place = () => listed().findIndex((each) => each.number === desk.article?.number);
  if (queue.hasMore && place() + 2 >= listed().length) queue.limit += PAGE;
  await refreshQueue();
  const next = desk.article ? listed()[place() + direction] : listed().at(direction > 0 ? queue.visited.length : -1);
  if (next) await openArticle(next.number);
  else if (direction < 0) toast("This is the first article of the list.");
  else {
    desk.article = null;
    history.replaceState(null, "", `#review/${queue.name}`);
  }
}

export function noteFinish(article) {
  const entry = listed().find((each) => each.number === article.number);
  if (entry) entry.finished = queue.name === "concepts" ? !article.claims.some((each) => each.proposal) : article.finished;
}

export function drawQueue(showMore) {
  const links = listed().map((each) => html(
    "a",
    {
      href: `#review/${queue.name}/${each.number}`,
      className: each.finished ? "finished" : "",
      ariaCurrent: each.number === desk.article?.number,
      title: each.heading,
    },
    html("span", {}, each.heading),
    html("small", {}, [each.date?.slice(0, 10), each.source].filter(Boolean).join(" · ")),
  ));
  const more = queue.hasMore && html("button", { className: "plain", onclick: () => showMore(PAGE) }, "Show more");
  fill(byId("list"), links, more);
  byId("trust").hidden = queue.name !== "sample";
  byId("left").textContent = keepsOrder() ? counted(queue.size, "article") : `${number(queue.size)} to go`;
}
