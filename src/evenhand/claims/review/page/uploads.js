// Send chosen or dropped files to Evenhand.

import { byId } from "./dom.js";
import { drawJob, startJob } from "./jobs.js";
import { request } from "./server.js";

async function upload(files, kind) {
  if (!files.length) return;
  const batch = crypto.randomUUID();
  const box = document.querySelector("[data-lane=files]");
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

export function setUpUploads() {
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
