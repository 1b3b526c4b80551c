// The question form, the first page with its examples, and the thread of follow-ups.

import { address, go, withQuery } from "./address.js";
import { call, get, post } from "./api.js";
import { combobox } from "./combobox.js";
import { announce, counted, h } from "./dom.js";
import { invitation } from "./not-yet.js";
import { learnKeys } from "./numbers.js";
import { PAGE_SIZE } from "./paging.js";
import { failureOfView, hint, later, notice, questionChips, quietButton } from "./parts.js";
import { LISTED, replyView } from "./reply.js";
import { lastLesson } from "./teaching.js";

const EXAMPLES = 6;
const OFFERS = 7;
const EARLIER_SHOWN = 3;
const LONGEST_QUESTION = 500;
/** The parts of a link that the server may no longer take, and what to say of going on without one. */
const DISPENSABLE = {
  reading: "The reading that this link names is no longer on offer, so this is the likeliest one.",
  context: "The earlier question in this link is cut off, so this one was read by itself.",
};

/** For each context that a reply gave, the question that was asked. It lasts until the page is reloaded. */
const askedBefore = new Map();
/** From a form to the view that it opens: a promise of the context, whose reply may be on its way yet. */
let handedOver = null;

export function askView(parameters) {
  document.title = parameters.q ? `${parameters.q} · kbqa` : "kbqa";
  return parameters.q ? result(parameters) : welcome();
}

function welcome() {
  const examples = get("v1/suggestions", { count: EXAMPLES });
  return h(
    "div",
    { class: "hero" },
    h("h1", null, "Ask your graph"),
    h("p", { class: "lead" }, "Plain English in. Answers out, with the facts behind them."),
    form("Ask a question", null).element,
    // Both calls fail for the same reasons, and one message is enough.
    later(
      examples,
      ({ suggestions }) => questionChips(suggestions.map((each) => each.question)),
      () => null,
    ),
    later(get("v1/stats"), size),
  );
}

function size({ facts, entities }) {
  const text = `${counted(facts, "fact")} about ${counted(entities, "entity", "entities")}`;
  return facts ? hint("Answering from ", h("a", { href: "#data" }, text)) : invitation();
}

function result({ q, context, reading, ...paging }) {
  const answered = Promise.resolve(handedOver ?? context).then((context) => answer({ q, context, reading }));
  // A question that fails has changed the topic too, so no older one stands in for it.
  const next = answered.then(
    ({ reply }) => reply.context,
    () => null,
  );
  const { element, input } = form("Follow up, or ask anew", next);
  const edit = quietButton("Edit", () => Object.assign(input, { value: q }).focus());

  async function show({ reply, asked, dropped }) {
    if (reply.context && reply.context !== asked.context) askedBefore.set(reply.context, asked);
    if (!element.isConnected) return null;
    history.replaceState(history.state, "", address("ask", { ...asked, ...paging }));
    announce(reply.text);
    return [earlier(asked.context), dropped.map(notice), await replyView(reply, asked, edit)];
  }

  function refuse(error) {
    const heading = h("h1", { class: "question", dir: "auto" }, q);
    return h("section", { class: "card" }, h("header", null, heading, edit), failureOfView(error));
  }

  return [element, lastLesson(), later(answered, show, refuse)];
}

/** Drops a context that makes no difference, since a shared link would give away the question before. */
async function answer(wanted) {
  if ([...wanted.q].length > LONGEST_QUESTION) {
    throw Object.assign(new Error(`Shorten the question to ${LONGEST_QUESTION} characters.`), {
      status: 422,
    });
  }
  const [found] = await Promise.all([withoutStaleParts(wanted), learnKeys()]);
  const { reply, asked } = found;
  // A subject that the question does not name has come from the context.
  if (!asked.context || (reply.reading && !asked.q.includes(reply.reading.mention))) return found;
  const alone = { ...asked, context: null };
  const other = await send(alone).catch(() => null);
  return JSON.stringify(reply) === JSON.stringify(other) ? { ...found, asked: alone } : found;
}

async function withoutStaleParts(asked, dropped = []) {
  try {
    return { reply: await send(asked), asked, dropped };
  } catch (error) {
    const part = Object.keys(DISPENSABLE).find((name) => asked[name] && blames(error, name));
    if (!part) throw error;
    return withoutStaleParts({ ...asked, [part]: null }, [...dropped, DISPENSABLE[part]]);
  }
}

const blames = ({ status, problem }, name) => status === 422 && problem?.detail.includes(name);

function send({ q, context, reading }) {
  return post("v1/ask", { question: q, context, reading, limit: LISTED, triples_limit: PAGE_SIZE });
}

function form(placeholder, context) {
  const input = h("input", {
    name: "q",
    "aria-label": "Question",
    placeholder,
    required: true,
    autocomplete: "off",
    enterkeyhint: "go",
    "data-focus": true,
  });
  function onsubmit(event) {
    event.preventDefault();
    const q = input.value.trim();
    if (!q) return;
    handedOver = context;
    go(address("ask", { q }));
    handedOver = null;
  }
  const take = ({ kind }) => kind === "question" && input.form.requestSubmit();
  const parts = [input, combobox(input, completions, take), h("button", { class: "primary" }, "Ask")];
  return { input, element: h("form", { class: "ask", role: "search", onsubmit }, parts) };
}

async function completions(q, signal) {
  const path = withQuery("v1/completions", { q, limit: OFFERS });
  return (await call("GET", path, null, { signal, quiet: true })).completions;
}

function earlier(context) {
  if (!context) return null;
  const turns = [];
  for (
    let turn = askedBefore.get(context);
    turn && !turns.includes(turn);
    turn = askedBefore.get(turn.context)
  ) {
    turns.unshift(turn);
  }
  return h(
    "nav",
    { class: "earlier hint", "aria-label": "Earlier questions" },
    turns.length ? "After:" : "After an earlier question",
    turns.slice(-EARLIER_SHOWN).map((turn) => h("a", { dir: "auto", href: address("ask", turn) }, turn.q)),
    h("a", { href: "#ask" }, "New topic"),
  );
}
