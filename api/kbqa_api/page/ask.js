// The question form, the first page with its examples, and the thread of follow-ups.

import { address, go } from "./address.js";
import { get, post } from "./api.js";
import { announce, counted, h } from "./dom.js";
import { failureOfView, hint, later, questionChips } from "./parts.js";
import { PAGE_SIZE, TRIPLES_PAGE_SIZE, replyView } from "./reply.js";

const EXAMPLES = 6;
const EARLIER_SHOWN = 3;

/** For each context that a reply gave, the question that was asked. It lasts until the page is reloaded. */
const askedBefore = new Map();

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
    form("Ask a question").element,
    // Both calls fail for the same reasons, and one message is enough.
    later(
      examples,
      ({ suggestions }) => questionChips(suggestions.map((each) => each.question)),
      () => null,
    ),
    later(get("v1/stats"), size, (error) => [failureOfView(error), error.status === 503 && invitation()]),
  );
}

function size({ facts, entities }) {
  const text = `${counted(facts, "fact")} about ${counted(entities, "entity", "entities")}`;
  return facts ? hint("Answering from ", h("a", { href: "#data" }, text)) : invitation();
}

const invitation = () => hint("No graph yet? ", h("a", { href: "#data" }, "Upload a file"), " to begin.");

function result(parameters) {
  let next = parameters.context;
  const { element, input } = form("Follow up, or ask anew", () => next);
  const offerAgain = () => (input.value ||= parameters.q);

  function show({ reply, asked }) {
    if (reply.reason) offerAgain();
    next = reply.reason ? (reply.context ?? next) : reply.context;
    if (reply.context && reply.context !== asked.context) askedBefore.set(reply.context, asked);
    if (element.isConnected) {
      history.replaceState(null, "", address("ask", asked));
      announce(reply.text);
    }
    return [earlier(asked.context), replyView(reply, asked)];
  }

  function refuse(error) {
    offerAgain();
    return failureOfView(error);
  }

  return [element, later(answer(parameters), show, refuse)];
}

/** Drops a context that makes no difference, since a shared link would give away the question before. */
async function answer(asked) {
  const reply = await send(asked);
  // A subject that the question does not name has come from the context.
  if (!asked.context || (reply.reading && !asked.q.includes(reply.reading.mention))) return { reply, asked };
  const alone = { ...asked, context: null };
  const other = await send(alone).catch(() => null);
  return { reply, asked: JSON.stringify(reply) === JSON.stringify(other) ? alone : asked };
}

function send({ q, context, reading, offset = 0, triples = 0 }) {
  const answers = { limit: PAGE_SIZE, offset: Number(offset) };
  const evidence = Number(triples) ? { triples_limit: TRIPLES_PAGE_SIZE, triples_offset: Number(triples) } : {};
  return post("v1/ask", { question: q, context, reading, ...answers, ...evidence });
}

function form(placeholder, contextNow = () => null) {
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
    if (q) go(address("ask", { q, context: contextNow() }));
  }
  const button = h("button", { class: "primary" }, "Ask");
  return { input, element: h("form", { class: "ask", role: "search", onsubmit }, input, button) };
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
