// How far the suggestions agree with the random sample, kept up to date as that grows.

import { counted, html } from "./dom.js";
import { detailsOf, watchJobs } from "./jobs.js";
import { request } from "./server.js";

const VERDICTS = {
  too_small: "Too few to tell. Code more.",
  uncertain: "Not clear yet. Code more.",
  fit: "The unchecked network is fit to use. You can stop.",
  unfit: "The unchecked network is not fit to use. Review, and retrain.",
};

let validated = null;

// It is made again only if something that it rests on has changed.
export async function validate({ totals, queues }) {
  const state = JSON.stringify([totals, queues.sample]);
  if (state === validated || !totals.detected || totals.drawn - queues.sample < 2) return;
  validated = await request("POST", "jobs/validation").then(() => state, () => null);
  await watchJobs();
}

detailsOf.validation = ({ verdict, articles, intervals, ...figures }) => {
  const figure = (key, label) => figures[key] !== null && html(
    "p",
    {},
    `${label}: ${figures[key].toFixed(2)}`,
    Number.isFinite(intervals[key]?.low) && ` (${intervals[key].low.toFixed(2)} to ${intervals[key].high.toFixed(2)})`,
  );
  return html(
    "div",
    { className: "verdict" },
    html("p", {}, html("b", {}, `After ${counted(articles, "article")}: `), VERDICTS[verdict]),
    figure("edges_all_organizations", "Same ties (F1)"),
    figure("correlation", "Same network (r)"),
  );
};
