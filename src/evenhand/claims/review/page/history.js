// Conflicts to settle, and the steps that can be undone.

import { chips, position } from "./cards.js";
import { button, byId, counted, fill, html, moment } from "./dom.js";
import { insist, loadProject } from "./server.js";
import { entry, note, takeStep, undoStep } from "./sheets.js";

const PAGE = 100;

export async function showHistory(limit = PAGE) {
  const [{ totals }, conflicts, steps] = await Promise.all([loadProject(), insist("GET", "conflicts"), insist("GET", "steps", { limit })]);
  fill(byId("conflicts"), conflicts.length > 0 && [
    html("h2", {}, `${counted(totals.conflicts, "conflict")} to settle`),
    note("The same thing was changed in two places, in different ways."),
    conflicts.map(conflict),
  ]);
  const more = steps.length === limit && note(button("Show more", () => showHistory(limit + PAGE), "plain"));
  fill(byId("step-list"), steps.map(row), more, !steps.length && note("Nothing yet."));
}

const byWhom = ({ author, time }) => [author, !time.startsWith("1970") && moment(time)].filter(Boolean).join(", ") || "From an earlier release";

function conflict({ address, what, article, whole, versions }) {
  const settle = (version) => takeStep("POST", "conflicts", {}, { address, version });
  const rows = versions.map((version) => entry(
    html(
      "div",
      {},
      html("b", {}, version.words), " ",
      html("small", {}, [version.from_file && "from a file", byWhom(version), version.holds && "counts until you choose"].filter(Boolean).join(" · ")),
      version.claims?.map((claim) => [
        html("p", {}, claim.actor ?? "No actor", [claim.actor_kind, claim.organization].map((each) => each && ` · ${each}`), " ", position(claim), " ", chips(claim)),
        html("p", { className: "passage" }, claim.text),
      ]),
    ),
    button("Keep this", () => settle(version.id)),
  ));
  const both = whole && entry(html("div", {}), button("Finish it with the claims of both", () => settle(null)));
  return html("div", { className: "listing" }, html("h3", {}, article ? html("a", { href: `#review/all/${article}` }, what) : what), rows, both);
}

function row(step) {
  const undo = () => confirm(`Undo this? ${step.title}`) && undoStep(step.id);
  const line = entry(
    html("div", {}, step.title),
    html("small", {}, byWhom(step)),
    step.live ? step.action !== "draw" && button("Undo", undo, "plain") : html("small", {}, "undone"),
  );
  line.classList.toggle("undone", !step.live);
  return line;
}
