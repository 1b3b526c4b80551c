// A load while it runs, and how it has ended. It may have been started in another tab, or by a program.

import { announce, counted, fill, h, number } from "./dom.js";
import { Job } from "./jobs.js";
import { worded } from "./load-fields.js";
import { hint, notice, table } from "./parts.js";
import { rowChanges } from "./preview.js";

const REMEMBERED = "kbqa-load";
const STAGES = {
  checking: "Checking the files",
  waiting: "Waiting for its turn",
  reading: "Reading",
  indexing: "Storing",
  done: "Finishing",
};

const stage = h("span");
const trouble = h("p", { class: "fault", role: "alert" });
const meter = h("progress", { "aria-label": "Progress of the load" });
const cancelButton = h("button", { type: "button", onclick: cancel }, "Cancel");
export const running = h(
  "div",
  { class: "job", hidden: true, tabindex: -1 },
  h("div", { class: "row" }, stage, cancelButton),
  meter,
  trouble,
);
let job = null;
let refusal = "";

export const isFollowing = () => job !== null;

/** The load that this tab was following when it was reloaded. */
export const remembered = () => JSON.parse(sessionStorage.getItem(REMEMBERED));

/** Shows the job until it has ended, and gives its last state. With a `request` it is started first. */
export async function followLoad({ id, isCancelling }, request = null) {
  [job, refusal] = [new Job(id, show), ""];
  show();
  running.hidden = false;
  // Not on Cancel, which a second press of Enter would set off.
  if (request) running.focus();
  if (isCancelling) cancel();
  try {
    return { ...(await job.outcome(request)), wasCancelling: job.isCancelling };
  } finally {
    [job, running.hidden] = [null, true];
    sessionStorage.removeItem(REMEMBERED);
  }
}

function cancel() {
  refusal = "";
  running.focus();
  job.cancel().catch((error) => {
    refusal = `The load is not cancelled. ${error.message}`;
    show();
  });
}

function show() {
  if (!job) return;
  const { id, isCancelling, progress } = job;
  sessionStorage.setItem(REMEMBERED, JSON.stringify({ id, isCancelling }));
  cancelButton.disabled = isCancelling;
  fill(
    stage,
    isCancelling ? "Cancelling. Until the server confirms it, the load may still finish." : stageOf(progress),
  );
  const fault = job.trouble ? `${causeOf(job.trouble)} Trying again.` : refusal;
  if (trouble.textContent !== fault) fill(trouble, fault);
  if (progress?.stage === "reading") meter.value = progress.bytes_read / progress.bytes_total;
  else meter.removeAttribute("value");
}

export const causeOf = (error) => (error.isUnanswered ? "The server cannot be reached." : error.message);

function stageOf(progress) {
  if (!progress) return "Starting the load";
  return STAGES[progress.stage] + (progress.triples ? `: ${counted(progress.triples, "triple")}` : "");
}

/** `form` holds the fields that a refusal may ask for. A reader without the write token gets no details. */
export function outcomeOf(state, form) {
  const { status, wording, result, wasCancelling } = state;
  if (status === "cancelled") return told("Cancelled. The graph is unchanged.");
  if (status === "unknown")
    return told("The server no longer knows how that load ended. Check what the graph holds.");
  if (status === "failed")
    return [
      refusalOf([wording?.error ?? [state.error ?? "The load has failed."]], form),
      rejectedLines(state, form),
    ];
  const late =
    wasCancelling &&
    h("p", { class: "notice failure", role: "alert" }, "It was too late to cancel: the load had finished.");
  return [late, result ? loaded(state) : told("The load has finished.")];
}

function told(text) {
  announce(text);
  return notice(text);
}

export function refusalOf(messages, form) {
  return messages.map((parts) => h("p", { class: "notice failure", role: "alert" }, worded(parts, form)));
}

export function noticesOf({ wording }, form) {
  if (!wording?.notices.length) return null;
  return h(
    "ul",
    { class: "notices", "aria-label": "Notices" },
    wording.notices.map((parts) => h("li", null, worded(parts, form))),
  );
}

function loaded(state) {
  const { filename, result } = state;
  const removed = result.removed ? `, and removed ${number(result.removed)} outdated` : "";
  const row = (each) =>
    h(
      "li",
      null,
      h("strong", { dir: "auto" }, each.table),
      " ",
      h("span", { class: "hint" }, rowChanges(each)),
    );
  announce(`Loaded ${filename}`);
  return [
    h(
      "div",
      { class: "notice success row" },
      h("span", null, `Loaded ${filename}.`),
      h("a", { class: "button", href: "#ask" }, "Ask a question"),
    ),
    result.tables.length > 0 &&
      h("ul", { class: "loaded", "aria-label": "Loaded tables" }, result.tables.map(row)),
    hint(`Read ${counted(result.triples, "triple")}, ${number(result.added)} of them new${removed}.`),
    noticesOf(state),
    rejectedLines(state),
  ];
}

export function rejectedLines({ rejected, rejected_lines: lines, wording }, form) {
  if (!rejected) return null;
  const row = ({ file, line, cause, text }, at) => [
    `${file}, line ${number(line)}`,
    [h("code", { class: "as-written" }, text), hint(worded(wording.causes[at] ?? [cause], form))],
  ];
  const some = lines.length < rejected ? ` The first ${lines.length}:` : "";
  return h(
    "div",
    { class: "rejected" },
    h(
      "p",
      null,
      `${counted(rejected, "line")} cannot be read, and ${rejected === 1 ? "is" : "are"} left out.${some}`,
    ),
    table("Rejected lines", ["Where", "As written"], lines.map(row)),
  );
}
