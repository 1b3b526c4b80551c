// Corrects a reply for good, and takes the correction back.

import { address, go } from "./address.js";
import { call, post } from "./api.js";
import { announce, fill, h } from "./dom.js";
import { attempt, hint, quietButton } from "./parts.js";
import { readingText } from "./readings.js";

/** What to say above the next reply. */
let lesson = null;

export function lastLesson() {
  const last = lesson;
  lesson = null;
  return last;
}

export const removeEntry = (id) => call("DELETE", `v1/glossary/${encodeURIComponent(id)}`);

/** The button, and the form that it opens. */
export function teaching(reply, asked) {
  const form = teachingForm(reply, asked, () => toggle(false));
  const button = quietButton("Teach", () => toggle(form.hidden));
  function toggle(opens) {
    form.hidden = !opens;
    button.ariaExpanded = String(opens);
    (opens ? (form.querySelector(":checked") ?? form.elements.how[0]) : button).focus();
  }
  button.ariaExpanded = "false";
  return { button, form };
}

function teachingForm({ reading, alternatives }, asked, close) {
  const answers = h("textarea", { name: "answers", rows: 3, dir: "auto", disabled: true, required: true });
  const wording = h("input", { type: "text", name: "wording", dir: "auto", disabled: true, required: true });
  const readings = h(
    "div",
    null,
    reading && readingOption("This reading is right", reading),
    alternatives.map((other) => readingOption("It means", other)),
  );
  const options = [
    readings,
    option("answers", "These are the answers"),
    h("label", { class: "field" }, "One to a line", answers),
    option("wording", "It means the same as another question"),
    h("label", { class: "field" }, "One that is answered rightly", wording),
    option("decline", "This should be declined"),
  ];
  const [save, outcome] = [h("button", { class: "primary" }, "Remember"), h("div", { class: "outcome" })];
  const onchange = () => {
    for (const field of [answers, wording]) field.disabled = form.elements.how.value !== field.name;
  };
  const form = h(
    "form",
    { class: "teach", hidden: true, onchange, onsubmit, onkeydown: ({ key }) => key === "Escape" && close() },
    h("fieldset", null, h("legend", null, "What is right?"), options),
    hint("It holds for everyone from now on, also for this wording about other names and values."),
    outcome,
    h("div", { class: "row" }, save, h("button", { type: "button", onclick: close }, "Cancel")),
  );

  function onsubmit(event) {
    event.preventDefault();
    attempt(save, outcome, () => teach(asked, correctionIn(form), form).catch(offerCandidates));
  }

  /** Several readings may give the same answers, or one by luck. */
  function offerCandidates(error) {
    const candidates = error.problem?.candidates;
    if (!candidates?.length) throw error;
    fill(
      readings,
      candidates.map((each) => readingOption("It means", each)),
    );
    readings.querySelector("input").focus();
    throw new Error("The answers do not settle the reading. Choose the one that you mean.");
  }

  return form;
}

function option(value, ...label) {
  const input = h("input", { type: "radio", name: "how", value, required: true });
  return h("label", { class: "option" }, input, h("div", null, label));
}

const readingOption = (label, reading) => option(`reading ${reading.id}`, label, readingText(reading));

function correctionIn({ elements: { how, answers, wording } }) {
  if (how.value === "wording") return { same_as: wording.value };
  if (how.value === "decline") return { decline: true };
  if (how.value !== "answers") return { reading: how.value.replace("reading ", "") };
  // Rows that are pasted from a spreadsheet have tabs between their cells.
  const lines = answers.value.split("\n").filter((line) => line.trim());
  const rows = lines.map((line) => line.split("\t").map((cell) => cell.trim() || null));
  return { answers: rows.some((row) => row.length > 1) ? rows : rows.flat() };
}

async function teach({ q, context }, correction, form) {
  const taught = await post("v1/teach", { question: q, context, ...correction });
  const askAgain = (told, from) => {
    announce(told.textContent);
    if (!from.isConnected) return;
    lesson = told;
    go(address("ask", { q, context }));
  };
  const outcome = h("div", { class: "outcome" });
  const undo = quietButton("Undo", () =>
    attempt(undo, outcome, async () => askAgain(await takeBack(taught), undo)),
  );
  askAgain(
    h(
      "div",
      { class: "notice success" },
      h("p", null, `Remembered: ${taught.correction.text}`, undo),
      taught.replaced.map(({ text }) => h("p", null, `It replaces: ${text}`)),
      outcome,
    ),
    form,
  );
}

async function takeBack({ correction, replaced }) {
  // It is gone already if an earlier try failed halfway.
  await removeEntry(correction.id).catch((error) => error.status === 404 || Promise.reject(error));
  if (replaced.length) await post("v1/glossary", { corrections: replaced });
  const back = replaced.map(({ text }) => ` Put back: ${text}`);
  return h("p", { class: "notice success" }, "The correction is removed.", back);
}
