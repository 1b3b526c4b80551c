// The card that loads data: choose files, see and correct how they are read, and load them in one step.

import {
  add,
  chooseFiles,
  fileChooser,
  fileNames,
  focusOnFault,
  noticeChanges,
  removeAll,
  showHowRead,
  stagedFiles,
} from "./chosen-files.js";
import { forget, forgetAll, hasCorrections, mapping } from "./corrections.js";
import { counted, fill, h } from "./dom.js";
import {
  causeOf,
  followLoad,
  isFollowing,
  noticesOf,
  outcomeOf,
  refusalOf,
  rejectedLines,
  remembered,
  running,
} from "./job-view.js";
import { Job, newId } from "./jobs.js";
import { forgetForce, loadChoices, modes, moreOptions } from "./load-choices.js";
import { pointAt } from "./load-fields.js";
import { card, hint, notice } from "./parts.js";
import { previewOf } from "./preview.js";

const SETTLING_MILLISECONDS = 250;
const WARNINGS = {
  refresh: (names) => `Delete the stored rows of these tables that are not in ${names}?`,
  replace: (names) => `Delete all the stored data, and keep only ${names}? The glossary stays.`,
};

// These elements outlive the view, so that a user can go and ask questions during a load.
const checking = h("p", { class: "checking", role: "status" });
const messages = h("div", { class: "stack", tabindex: -1 });
const tables = h("div", { class: "stack" });
const loadButton = h("button", { type: "button", onclick: load });
const undo = h(
  "button",
  { type: "button", onclick: () => (forgetAll(), loadButton.focus(), check()) },
  "Undo corrections",
);
const startOver = h("button", { type: "button", onclick: clear }, "Start over");
const review = h(
  "div",
  { class: "stack", hidden: true },
  modes,
  moreOptions,
  messages,
  tables,
  h("div", { class: "row actions" }, loadButton, undo, startOver, checking),
);
const fields = h("div", { class: "stack" }, fileChooser(filesChanged), review);
const form = h(
  "form",
  { class: "upload", autocomplete: "off", onsubmit: (event) => event.preventDefault() },
  fields,
);
const outcome = h("div", { class: "job", tabindex: -1 });
const off = notice(
  "Loading is turned off on this server. Whoever runs it can turn it on with a write token.",
);
const element = card("Load data", off, running, outcome, form);

let preview = null;
let shownTables = [];
let isRefused = false;
let lastFollowed = null;
let onEnded;

off.hidden = true;
modes.addEventListener("change", () => (forgetForce(), check()));
moreOptions.addEventListener("change", check);
addEventListener("focus", noticeChanges);
// Anywhere on the view, since a browser would otherwise leave the page for a file that is dropped beside.
addEventListener("dragover", (event) => isFileDrag(event) && event.preventDefault());
addEventListener("drop", ondrop);

/** `ended` is called when a load has. */
export function uploadCard(ended) {
  onEnded = ended;
  if (remembered() && !isFollowing()) follow(remembered());
  return element;
}

export function showStatus({ writable, job }) {
  [off.hidden, form.hidden] = [writable, !writable];
  // The status may be older than the end of the last load.
  if (job?.status === "running" && !isFollowing() && job.id !== lastFollowed) follow(job);
}

export function showHasGraph(hasGraph) {
  modes.hidden = !hasGraph;
}

const isFileDrag = (event) => element.isConnected && event.dataTransfer.types.includes("Files");

function ondrop(event) {
  if (!isFileDrag(event)) return;
  event.preventDefault();
  if (fields.hidden) fill(outcome, notice("A load is running. Drop the files again when it has ended."));
  else if (!form.hidden) add(event.dataTransfer.files);
}

function filesChanged(reshaped) {
  forget(
    shownTables
      .filter(({ files }) => files.some((file) => reshaped.includes(file)))
      .map(({ table }) => table),
  );
  forgetForce();
  if (fileNames().length) check();
  else clear();
}

function clear() {
  stopPreview();
  removeAll();
  forgetAll();
  form.reset();
  [shownTables, review.hidden, moreOptions.open] = [[], true, false];
  for (const part of [messages, tables]) fill(part);
}

const request = () => ({ files: stagedFiles(), mapping: mapping(), ...loadChoices() });

/** Asks for a new preview, which takes the place of any that is under way. */
function check() {
  stopPreview();
  [isRefused, review.hidden] = [false, false];
  if (!isFollowing()) fill(outcome);
  fill(messages);
  pointAt([], form);
  if (stagedFiles()) {
    const job = new Job(newId(), () => job === preview?.job && showState());
    preview = { job, timer: setTimeout(() => runPreview(job), SETTLING_MILLISECONDS) };
  }
  showState();
}

function stopPreview() {
  clearTimeout(preview?.timer);
  preview?.job.abandon();
  preview = null;
}

async function runPreview(job) {
  const state = await job.outcome({ ...request(), dry_run: true }).catch(asFailedJob);
  if (job !== preview?.job) return;
  if (state.preview) showTables(state.preview);
  if (job !== preview?.job) return; // it has shown that the chosen sheets are gone
  preview = null;
  const refusals = [state.wording?.error, ...(state.wording?.refusals ?? [])].filter(Boolean);
  fill(
    messages,
    refusalOf(refusals, form),
    refusals.length > 0 && chooseAgain(),
    noticesOf(state, form),
    rejectedLines(state, form),
  );
  isRefused = refusals.length > 0;
  // The preview repeats why the load has failed, now with its fields.
  if (isRefused && outcome.querySelector(".failure .option")) fill(outcome);
  pointAt(refusals.flat(), form);
  showState();
}

const asFailedJob = (error) => ({
  status: "failed",
  wording: { error: error.problem?.parts ?? [error.message], notices: [] },
});

const chooseAgain = () =>
  hint(
    "If you mend a file, save it and ",
    h("button", { class: "option", type: "button", onclick: chooseFiles }, "choose it again"),
    ".",
  );

/** Keeps the focus, and what was open. */
function showTables(read) {
  const byId = (id) =>
    [...tables.querySelectorAll("[data-field]")].find(({ dataset }) => dataset.field === id);
  const focused = tables.contains(document.activeElement) && document.activeElement.dataset.field;
  const opened = [...tables.querySelectorAll("details[open]")].map(({ dataset }) => dataset.field);
  shownTables = read.first_rows;
  showHowRead(read.files);
  fill(tables, previewOf(read, check));
  for (const id of opened) byId(id)?.toggleAttribute("open", true);
  if (focused) byId(focused)?.focus();
}

function showState() {
  const isReady = stagedFiles() !== null && !preview && !isRefused;
  fill(checking, stateText(isReady));
  tables.classList.toggle("outdated", !stagedFiles() || preview !== null);
  fill(loadButton, preview ? "Load without a preview" : "Load").classList.toggle("primary", isReady);
  undo.hidden = !hasCorrections();
}

/** It stands beside the button, which may be in sight when the messages are not. */
function stateText(isReady) {
  const trouble = preview?.job.trouble;
  if (trouble && trouble.status !== 429) return `${causeOf(trouble)} Trying again.`;
  if (preview) return "Reading the files for a preview…";
  const notices = messages.querySelectorAll(".notices li, .rejected").length;
  const see = (text) =>
    h("button", { class: "option", type: "button", onclick: () => messages.focus() }, text);
  if (isRefused) return ["This cannot be loaded as it is. ", see("See why")];
  return (
    isReady && [
      "Nothing is stored until you press Load. ",
      notices > 0 && see(`See ${counted(notices, "notice")}`),
    ]
  );
}

async function load() {
  if ((await noticeChanges()) || !stagedFiles()) return focusOnFault();
  if (isRefused) return messages.focus();
  const asked = request();
  const warning = WARNINGS[asked.mode]?.(fileNames().join(", "));
  if (isFollowing() || (warning && !confirm(`${warning} This cannot be undone.`))) return;
  stopPreview();
  await follow({ id: newId() }, asked);
}

/** Without a request it is a load that is running already, and the user's own choices stay. */
async function follow({ id, isCancelling }, asked = null) {
  lastFollowed = id;
  fill(outcome);
  [fields.hidden, loadButton.disabled] = [asked !== null, true];
  const state = await followLoad({ id, isCancelling }, asked).catch(asFailedJob);
  const isAttended = asked !== null || [running, document.body].includes(document.activeElement);
  fields.hidden = loadButton.disabled = false;
  forgetForce();
  if (asked && state.status === "succeeded") clear();
  else if (fileNames().length) check();
  fill(outcome, outcomeOf(state, asked && form));
  if (isAttended) outcome.focus();
  onEnded();
}
