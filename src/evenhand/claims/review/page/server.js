// Requests to Evenhand. Those that are safe to repeat wait for it to come back.

import { byId } from "./dom.js";

// Each tab keeps its own coder. A new one starts with whoever coded last.
export const session = { coder: sessionStorage.getItem("coder") ?? localStorage.getItem("coder") ?? "", project: null };

const UNREACHABLE = "Evenhand doesn't answer. If its window was closed, start it again with the same command.";

export async function request(method, path, query = {}, body = undefined) {
  const headers = session.project ? { "X-Project": session.project.identity } : {};
  if (body && !(body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const pairs = Object.entries({ coder: session.coder, ...query }).flatMap(([key, value]) => [value].flat().map((each) => [key, each]));
  const address = `/api/${path}?${new URLSearchParams(pairs)}`;
  let response, text;
  try {
    response = await fetch(address, { method, headers, body });
    text = await response.text();
  } catch {
    throw Object.assign(new Error(UNREACHABLE), { passing: true });
  }
  const isJson = response.headers.get("Content-Type") === "application/json";
  const answer = isJson ? JSON.parse(text) : {};
  if (response.ok) return answer;
  const message = answer.error ?? "Evenhand failed. Its window says why; please report it.";
  const passing = [412, 503].includes(response.status);
  throw Object.assign(new Error(message), { status: response.status, passing });
}

let waiting = 0;

export async function insist(...details) {
  let cause;
  try {
    return await request(...details);
  } catch (error) {
    if (!error.passing) throw error;
    cause = error;
  }
  waiting += 1;
  while (cause.passing) {
    byId("offline-cause").textContent = cause.message;
    if (!byId("offline").open) byId("offline").showModal();
    await new Promise((resume) => setTimeout(resume, 700));
    try {
      return await request(...details).then(recovered);
    } catch (error) {
      cause = error;
    }
  }
  throw recovered(cause);
}

function recovered(outcome) {
  waiting -= 1;
  if (!waiting) byId("offline").close();
  return outcome;
}

export async function loadProject() {
  session.project = await insist("GET", "project");
  const { conflicts } = session.project.totals;
  byId("to-history").dataset.count = conflicts || "";
  return session.project;
}
