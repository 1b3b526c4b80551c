// A reply: how the question was read, beside its answers.

import { address } from "./address.js";
import { chartCard } from "./chart.js";
import { counted, h, percent } from "./dom.js";
import { evidence } from "./evidence.js";
import { toldApart } from "./namesakes.js";
import { writers } from "./numbers.js";
import { bar, copyButton, hint, itemLink } from "./parts.js";
import { choice, readingText } from "./readings.js";
import { countedCard, csvButton, rowsCard } from "./rows.js";
import { teaching } from "./teaching.js";

/** More answers than these are a table. A follow-up's "they" can stand for this many. */
export const LISTED = 20;
const SURE = 0.7;

/** `asked` holds the parameters of the address that gave this reply. `edit` is a button. */
export async function replyView(reply, asked, edit) {
  const source = { question: asked.q, context: asked.context, reading: asked.reading };
  const summary = await toldApart(summaryCard(reply, asked, source, edit));
  if (reply.reason) return summary;
  const isTable = isTabular(reply);
  return [
    summary,
    isTable &&
      h(
        "div",
        { class: reply.columns.length > 3 ? "stack" : "split results" },
        rowsCard(reply, source),
        chartCard(reply, source),
      ),
    countedCard(reply),
    evidence(reply, source, isTable),
  ];
}

/** A list shows the triples of all its answers together, so they must all be there. */
function isTabular({ columns, answers, total }) {
  const isCut = answers.some((answer) => answer.triples.length < answer.triples_total);
  return columns.length > 1 || total > LISTED || (total > 1 && isCut);
}

function summaryCard(reply, asked, source, edit) {
  const mention = (reply.reading ?? reply.alternatives[0])?.mention;
  const question = h("h1", { class: "question", dir: "auto" }, highlighted(reply.question, mention));
  const teach = teaching(reply, asked);
  const csv = reply.total > 1 && !isTabular(reply) && csvButton(source, reply.question);
  return h(
    "div",
    { class: "card summary" },
    h("header", null, question, edit),
    h("div", { class: "sides" }, readingSide(reply), answerSide(reply)),
    otherReadings(reply, asked),
    h(
      "footer",
      null,
      certainty(reply),
      h(
        "div",
        { class: "row" },
        teach.button,
        csv,
        copyButton("Copy link", () => location.href),
      ),
    ),
    teach.form,
  );
}

function highlighted(question, mention) {
  if (!mention) return question;
  // A whole word comes first: the "Ulm" that was linked is not the start of "Ulmer".
  const literal = mention.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const whole = question.search(new RegExp(`(?<![\\p{L}\\p{N}])${literal}(?![\\p{L}\\p{N}])`, "u"));
  const at = whole >= 0 ? whole : question.indexOf(mention);
  if (at < 0) return question;
  return [question.slice(0, at), h("mark", null, mention), question.slice(at + mention.length)];
}

const side = (name, ...content) => h("section", { "aria-label": name }, h("h2", null, name), content);

function readingSide({ reading }) {
  return reading && side("Read as", readingText(reading, itemLink));
}

function answerSide(reply) {
  if (reply.reason) {
    return side(
      "Answer",
      h("p", { class: "declined" }, "No answer"),
      h("p", { class: "sentence" }, reply.reason),
    );
  }
  if (!isTabular(reply)) return side("Answer", list(reply), sentence(reply));
  const count = h("p", { class: "answers" }, counted(reply.total, "row"));
  return side(
    "Answer",
    count,
    reply.total > 1 && reply.columns.length > 1 ? caveats(reply) : sentence(reply),
  );
}

/** The rest of such a sentence only repeats the first rows. */
function caveats({ text }) {
  const [ties, unknown] = [
    /\((with ties|tied at .*)\)\.( This|$)/.test(text),
    text.match(/This leaves out .*$/),
  ];
  const told = [ties && "Some rows tie for a place.", unknown?.[0]].filter(Boolean).join(" ");
  return told && h("p", { class: "sentence" }, told);
}

function list({ columns, answers, tree }) {
  const [write] = writers(columns, answers, tree);
  const length = answers.reduce((sum, answer) => sum + answer.label.length + 4, 0);
  const hasNamesakes = new Set(answers.map(({ label }) => label.toLowerCase())).size < answers.length;
  return h(
    "ul",
    { class: length > 60 || hasNamesakes ? "answers many" : "answers" },
    answers.map((answer) => h("li", null, itemLink(answer, write(answer) || "no value"))),
  );
}

/** With each number as its column has it. */
function sentence({ text, columns, answers, tree }) {
  const write = writers(columns, answers, tree);
  const pairs = answers.flatMap(({ cells }) =>
    cells.map((cell, at) => cell && [cell.label, write[at]({ label: cell.label })]),
  );
  const written = new Map(pairs.filter(Boolean));
  const told = text.replace(/[^\s(),;:]*\d/g, (number) => written.get(number) ?? number);
  return text && h("p", { class: "sentence", dir: "auto" }, told);
}

function certainty({ reason, confidence, taught }) {
  // A declined question may only have a defined word in it.
  const how = reason ? "Read with the " : "As taught in the ";
  const origin = taught.length > 0 && hint(how, h("a", { href: "#glossary" }, "glossary"));
  if (reason) return origin;
  const classes = confidence < SURE ? "confidence unsure" : "confidence";
  return [
    h("p", { class: classes }, "Confidence", bar(confidence), h("strong", null, percent(confidence))),
    origin,
  ];
}

function otherReadings({ reading, alternatives }, { q, context }) {
  const title = reading ? "Other readings" : "Did you mean";
  const link = (other) =>
    h(
      "li",
      null,
      h("a", { class: "other", href: address("ask", { q, context, reading: other.id }) }, choice(other)),
    );
  return alternatives.length > 0 && side(title, h("ul", { class: "others" }, alternatives.map(link)));
}
