// The examiner's path: calibrate, enter a code, go through the tasks, review, report.

import { personPath, request, taskPath, visitPath } from "./api.js";
import { calibrate, pxPerMm } from "./calibration.js";
import { Outbox } from "./outbox.js";
import { $, complain, on, show } from "./page.js";
import { Writing } from "./writing.js";

const { station, protocol, reports } = await request("/api/station").catch(stop);
const outbox = await Outbox.open(station).catch(stop);
const { tasks } = protocol;
const SESSION = `inktrace-1-session-${station}`;
const LABELS = { saved: "Saved", skipped: "Skipped", waiting: "Not saved yet", open: "To do" };

/** The participant on screen: {code, visit, tasks: {name: {state, pointer}}}. */
let session = null;
let fromOverview = false;
let lastSaved = "";

const writing = new Writing(protocol.sheet_mm, {
  keep: (task, attempt) => post(task, attempt.abandoned ? "abandoned" : "saved", "", attempt),
  skip: (task) => post(task, "skipped", "/skip", {}),
  leave: () => (fromOverview ? overview() : nextTask()),
});

function stop(error) {
  complain(error.message);
  throw error;
}

const stateOf = (task) => session.tasks[task.name]?.state ?? "open";
const count = (state) => tasks.filter((task) => stateOf(task) === state).length;
const isCurrent = (item) => item.code === session?.code && item.visit === session?.visit;

async function post(task, outcome, suffix, body) {
  const { code, visit } = session;
  const path = taskPath(session, task.name) + suffix;
  const item = { code, visit, task: task.name, title: task.title, outcome, path, body: { ...body, station } };
  await outbox.add(item);
  markWaiting(item);
  setStatus("Saving…");
}

function markWaiting({ task, outcome }) {
  if (outcome === "saved") session.tasks[task] = { state: "waiting" };
  if (outcome === "skipped") session.tasks[task] ??= { state: "skipped" };
}

function setStatus(text, waiting = false) {
  $("status").textContent = $("status").title = text;
  $("status").classList.toggle("waiting", waiting);
}

outbox.addEventListener("settled", ({ detail: { item, answer, error } }) => {
  if (item.outcome !== "saved") return;
  lastSaved = error ? "" : `✓ Saved: ${item.title}`;
  if (error) complain(`${item.title} of ${item.code} was refused and must be recorded again. ${error.message}`);
  if (isCurrent(item)) session.tasks[item.task] = error ? undefined : { state: "saved", pointer: answer.pointer };
});
outbox.addEventListener("change", async () => {
  const waiting = await outbox.waiting();
  waiting.filter(isCurrent).forEach(markWaiting);
  if (!waiting.length) setStatus(lastSaved);
  else if (outbox.obstacle) setStatus(`${waiting.length} not saved yet, kept on this device. ${outbox.obstacle}`, true);
  if (!$("overview").hidden) overview();
});

async function enter(progress) {
  session = progress;
  (await outbox.waiting()).filter(isCurrent).forEach(markWaiting);
  sessionStorage.setItem(SESSION, JSON.stringify({ code: session.code, visit: session.visit }));
  $("who").textContent = session.visit > 1 ? `${session.code} · visit ${session.visit}` : session.code;
  return count("open") ? nextTask() : overview();
}

function start() {
  session = null;
  sessionStorage.removeItem(SESSION);
  if (!pxPerMm()) return calibrate(start);
  $("who").textContent = "inktrace";
  $("page").srcdoc = "";
  if (!outbox.obstacle) setStatus((lastSaved = ""));
  $("person").reset();
  show("start");
  $("person").elements.code.focus();
}

function nextTask() {
  const task = tasks.find((each) => stateOf(each) === "open");
  return task ? record(task, false) : show("thanks");
}

function record(task, chosen) {
  if (!pxPerMm()) return calibrate(() => record(task, chosen));
  fromOverview = chosen;
  writing.begin(task, pxPerMm());
  $("where").textContent = `Task ${tasks.indexOf(task) + 1} of ${tasks.length}`;
}

async function review(task) {
  if (!pxPerMm()) return calibrate(() => review(task));
  writing.review(task, pxPerMm(), await request(taskPath(session, task.name)));
}

function taskRow(task) {
  const row = $("task-row").content.cloneNode(true);
  const [title, state, replay, redo] = row.firstElementChild.children;
  const notPen = { mouse: " with a mouse: not scored", touch: " with a finger: not scored" }[session.tasks[task.name]?.pointer];
  title.textContent = task.title;
  state.textContent = LABELS[stateOf(task)] + (notPen ?? "");
  state.classList.add(notPen ? "waiting" : stateOf(task));
  replay.disabled = stateOf(task) !== "saved";
  replay.onclick = () => review(task).catch((error) => complain(error.message));
  redo.textContent = ["saved", "waiting"].includes(stateOf(task)) ? "Redo" : "Record";
  redo.onclick = () => record(task, true);
  return row;
}

const summary = () => `${count("saved")} of ${tasks.length} saved` + (count("skipped") ? `, ${count("skipped")} skipped` : "");

function overview() {
  show("overview");
  $("overview-title").textContent = `${session.code}, visit ${session.visit}`;
  $("overview-count").textContent = summary();
  $("tasks").replaceChildren(...tasks.map(taskRow));
  $("carry-on").hidden = !count("open");
  $("open-report").hidden = !reports;
}

async function report() {
  overview();
  await outbox.send();
  if (count("waiting")) throw new Error("The report must wait until every task is saved.");
  $("overview-count").textContent = "Preparing the report…";
  $("page").srcdoc = await request(`${personPath(session.code)}/report`).finally(overview);
  show("report");
}

async function enrol() {
  const person = { station };
  for (const field of $("person").elements) {
    if (field.name && field.value) person[field.name] = field.type === "number" ? field.valueAsNumber : field.value;
  }
  try {
    await enter(await request("/api/participants", person));
  } catch (error) {
    if (error.status !== 409) throw error;
    session = await request(personPath(person.code));
    $("known-title").textContent = error.message;
    $("known-progress").textContent = `Visit ${session.visit}: ${summary()}. If this is someone else, use another code.`;
    show("known");
  }
}

on("person", enrol, "submit");
on("resume", () => enter(session));
on("new-visit", async () => enter(await request(visitPath({ ...session, visit: session.visit + 1 }), { station })));
for (const id of ["other-code", "next-person", "after-report"]) on(id, start);
on("recalibrate", () => calibrate(start));
on("to-overview", () => writing.abandon().then(overview));
on("carry-on", nextTask);
on("finish", reports ? report : overview);
on("open-report", report);
on("print", () => $("page").contentWindow.print());
on("problem", () => {});
on("full-screen", () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen()));
$("full-screen").hidden = !document.fullscreenEnabled;
$("protocol-title").textContent = protocol.title;
addEventListener("beforeunload", (event) => writing.capture.track && event.preventDefault());

await outbox.send();
const resumed = JSON.parse(sessionStorage.getItem(SESSION));
if (resumed) await request(`${personPath(resumed.code)}?visit=${resumed.visit}`).then(enter, start);
else start();
