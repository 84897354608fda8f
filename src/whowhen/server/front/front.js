// The front page: take a file, follow its job, open the review page.

import { call, session, submit } from "./api.js";

const POLL_MILLISECONDS = 300;

const element = (id) => document.getElementById(id);
const server = await (await call("health")).json();
let running = null;

function showError(error) {
  element("error").textContent = error?.message ?? "";
  element("error").hidden = !error;
}

function showProgress(stage, done) {
  const known = done !== undefined;
  element("stage").textContent = known ? `${stage}, ${Math.floor(100 * done)}%` : stage;
  if (known) element("progress").value = done;
  else element("progress").removeAttribute("value");
}

// The last job stays at hand for whoever comes back from its review page.
function showFinished(finished = JSON.parse(sessionStorage.getItem("finished"))) {
  sessionStorage.setItem("finished", JSON.stringify(finished));
  element("done").hidden = !finished;
  if (!finished) return;
  const { id, name } = finished;
  element("done-name").textContent = name;
  element("review").href = `review/${id}`;
  element("download").onclick = () => download(id, name).catch(showError);
  element("delete").onclick = () => {
    call(`jobs/${id}`, "DELETE").then(() => showFinished(null), showError);
  };
}

async function download(id, name) {
  const format = element("format").value;
  const content = await (await call(`jobs/${id}/result?format=${format}`)).blob();
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = `${name.replace(/\.[^.]*$/, "")}.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000); // a browser may read it later
}

async function follow(job, signal) {
  signal.addEventListener("abort", () => call(`jobs/${job.id}`, "DELETE").catch(showError));
  while (job.state === "queued" || job.state === "running") {
    if (job.state === "queued") showProgress("Waiting for its turn");
    else showProgress(job.stage || "starting", job.progress);
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    signal.throwIfAborted();
    job = await (await call(`jobs/${job.id}`)).json();
  }
  signal.throwIfAborted();
  if (job.error) throw new Error(job.error);
  return job;
}

async function diarize(files) {
  if (running || files.length === 0 || !element("options").reportValidity()) return;
  const [file] = files;
  const most = server.limits.upload_megabytes;
  if (files.length > 1) return showError(new Error("Drop one recording at a time."));
  if (file.size > most * 1e6) return showError(new Error(`Uploads are limited to ${most} MB.`));
  const form = new FormData(element("options"));
  form.set("file", file);
  form.set("review", "true");
  running = new AbortController();
  const { signal } = running;
  showError(null);
  showProgress("Uploading", 0);
  element("name").textContent = file.name;
  element("options").hidden = element("done").hidden = true;
  element("job").hidden = false;
  try {
    const accepted = await submit(form, (done) => showProgress("Uploading", done), signal);
    const { id } = await follow(accepted, signal);
    showFinished({ id, name: file.name });
    location.assign(`review/${id}`);
  } catch (error) {
    if (!signal.aborted) showError(error);
  } finally {
    running = null;
    element("file").value = "";
    element("options").hidden = false;
    element("job").hidden = true;
    showFinished();
  }
}

for (const name of server.engines) {
  const isDefault = name === server.engine;
  element("engine").add(new Option(name, isDefault ? "" : name, isDefault, isDefault));
}
for (const name of server.formats) element("format").add(new Option(name));
element("limit").textContent = ` of up to ${server.limits.upload_megabytes} MB`;
element("keep").textContent = `after ${Math.ceil(server.limits.keep_seconds / 60)} minutes`;
element("token-field").hidden = !server.needs_token;
element("transcribe-field").hidden = !server.transcribes;
session.token = element("token").value = sessionStorage.getItem("token") ?? "";
showFinished();

element("token").oninput = () => {
  session.token = element("token").value.trim();
  sessionStorage.setItem("token", session.token);
};
element("options").onsubmit = (event) => event.preventDefault();
element("file").onchange = () => diarize([...element("file").files]);
element("cancel").onclick = () => running?.abort();
addEventListener("pagehide", () => running?.abort());
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondrop = (event) => {
  event.preventDefault();
  document.ondragleave();
  diarize([...event.dataTransfer.files]);
};
