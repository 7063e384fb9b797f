// Send chosen or dropped files to Evenhand.

import { byId, button, html, option } from "./dom.js";
import { detailsOf, drawJob, startJob } from "./jobs.js";
import { request } from "./server.js";

async function upload(files, kind) {
  if (!files.length) return;
  const batch = crypto.randomUUID();
  const box = document.querySelector(kind === "codebook" ? "#step-concepts .job" : "#step-add .job");
  try {
    for (const [done, [name, file]] of files.entries()) {
      drawJob(box, { state: "running", task: "Copying files", done, total: files.length });
      await request("PUT", `uploads/${batch}`, { name }, file);
    }
    await startJob(`uploads/${batch}/${kind}`);
  } catch (error) {
    drawJob(box, { state: "failed", message: error.message });
  }
}

async function filesUnder(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const reader = entry.createReader();
  const files = [];
  for (let more; (more = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const child of more) files.push(...(await filesUnder(child)));
  }
  return files;
}

const ASKING = {
  encoding: () => "Its encoding",
  date_order: () => "Its dates",
  columns: (key) => `The column with the ${key.replaceAll("_", " ")}`,
  labels: (key) => `What “${key}” stands for`,
};
const CHOICES = {
  dmy: "Day first: 03/04 is 3 April",
  mdy: "Month first: 03/04 is 4 March",
  cp1250: "Windows, Central Europe (cp1250)",
  cp1251: "Windows, Cyrillic (cp1251)",
  cp1252: "Windows, Western Europe (cp1252)",
  mac_roman: "Mac, Western Europe (mac_roman)",
};

// One answer holds for all files that came together, so each thing is asked once.
function questionForm({ batch, questions, answers, optional }) {
  const asked = [...new Map(questions.map((each) => [`${each.option} ${each.key}`, each])).values()];
  const fields = asked.map(({ option: name, choices }) => html(
    "select",
    { name, required: !optional },
    option("", "Choose…"),
    choices.map((choice) => option(choice, name === "columns" ? choice : CHOICES[choice] ?? choice)),
  ));
  const send = (anyway) => {
    const given = structuredClone({ ...answers, anyway });
    for (const [index, { option: name, key }] of asked.entries()) {
      const { value } = fields[index];
      if (value && name === "columns") given.columns[key] = value;
      else if (value && name === "labels") (given.labels[value] ??= []).push(key);
      else if (value) given[name] = value;
    }
    return startJob(`uploads/${batch}/articles`, {}, given);
  };
  return html(
    "form",
    { id: "questions", onsubmit: (event) => (event.preventDefault(), send(false)) },
    asked.map(({ problem, option: name, key }, index) => [html("p", {}, problem), html("label", { className: "row" }, ASKING[name](key), fields[index])]),
    html("p", { className: "row" }, html("button", { className: "primary" }, "Add the files"), optional && button("Add what can be read as it is", () => send(true))),
  );
}

export function setUpUploads() {
  detailsOf.files = questionForm;
  for (const [kind, id] of [["articles", "article-files"], ["codebook", "codebook-file"]]) {
    const input = byId(id);
    byId(`choose-${kind}`).onclick = () => input.click();
    input.onchange = () => upload([...input.files].map((file) => [file.name, file]), kind).then(() => (input.value = ""));
  }
  const page = byId("project");
  page.ondragover = (event) => {
    event.preventDefault();
    page.classList.add("dragging");
  };
  page.ondragleave = () => page.classList.remove("dragging");
  page.ondrop = async (event) => {
    event.preventDefault();
    page.classList.remove("dragging");
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    await upload((await Promise.all(entries.map(filesUnder))).flat(), "articles");
  };
}
