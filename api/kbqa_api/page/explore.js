// The ways to look around a graph without a question. Each is a form over one route.

import { address, go } from "./address.js";
import { get } from "./api.js";
import { announce, counted, h } from "./dom.js";
import { drawing } from "./drawing.js";
import { entityInput } from "./entity-input.js";
import { card, distinct, entityList, hint, itemLink, later, notice, triplesTable } from "./parts.js";

const RESULTS = 20;

/** `fields` maps the route's parameters to their labels. */
const TOOLS = [
  {
    tool: "entities",
    title: "By name",
    about: "Search for a name, part of one, or an id. Typos are forgiven.",
    fields: { q: "Name" },
    render: ({ entities }) => matches("Entities", entities, (entity) => counted(entity.facts, "fact")),
  },
  {
    tool: "find",
    title: "By description",
    about: "Say what it is, when you do not know what it is called.",
    fields: { description: "Description" },
    render: (found) => [found.notice && notice(found.notice), matches("Closest matches", found.matches)],
  },
  {
    tool: "similar",
    title: "Similar",
    about: "The entities whose facts are most like this one's.",
    fields: { entity: "Entity" },
    takesEntities: true,
    render: (found) => matches(`Like ${found.entity.label}`, found.matches),
  },
  {
    tool: "analogy",
    title: "Analogy",
    about: "A is to B as what is to C? Paris is to France as Warsaw is to Poland.",
    fields: { a: "A", b: "B", c: "C" },
    takesEntities: true,
    render: analogy,
  },
  {
    tool: "connections",
    title: "Connections",
    about: "The shortest chains of facts between two entities.",
    fields: { start: "From", end: "To" },
    takesEntities: true,
    render: connections,
  },
];

export function exploreView(parameters) {
  const chosen = TOOLS.find(({ tool }) => tool === parameters.tool) ?? TOOLS[0];
  const values = Object.fromEntries(Object.keys(chosen.fields).map((name) => [name, parameters[name]]));
  const tab = ({ tool, title }) =>
    h("a", { href: address("explore", { tool }), "aria-current": tool === chosen.tool && "page" }, title);
  document.title = `${chosen.title} · kbqa`;
  return [
    h("header", { class: "heading" }, h("h1", null, "Explore")),
    h("nav", { class: "tabs", "aria-label": "Ways to explore" }, TOOLS.map(tab)),
    h("div", { class: "card" }, hint(chosen.about), form(chosen, values)),
    Object.values(values).every(Boolean) &&
      later(get(`v1/${chosen.tool}`, { ...values, limit: RESULTS }), chosen.render),
  ];
}

function form({ tool, fields, takesEntities }, values) {
  const input = takesEntities ? entityInput : (attributes) => h("input", attributes);
  const names = Object.keys(fields);
  const first = names.find((name) => !values[name]) ?? names[0];
  const field = (name) =>
    h(
      "label",
      { class: "field" },
      fields[name],
      input({ name, value: values[name], required: true, autocomplete: "off", "data-focus": name === first }),
    );
  function onsubmit(event) {
    event.preventDefault();
    go(address("explore", { tool, ...Object.fromEntries(new FormData(event.target)) }));
  }
  return h(
    "form",
    { class: "tool", onsubmit },
    names.map(field),
    h("button", { class: "primary" }, "Search"),
  );
}

function matches(title, entities, aside) {
  announce(counted(entities.length, "result"));
  return card(title, entities.length ? entityList(entities, aside) : hint("Nothing was found."));
}

function analogy({ a, b, c, answers, guesses }) {
  const question = h(
    "p",
    { class: "lead" },
    itemLink(a),
    " is to ",
    itemLink(b),
    " as what is to ",
    itemLink(c),
    "?",
  );
  if (!answers.length) {
    return [question, notice("No stored fact answers this."), matches("Guesses, not facts", guesses)];
  }
  return [question, matches("Answers", answers), evidence(answers, a, answers)];
}

function connections({ start, end, chains }) {
  announce(counted(chains.length, "chain"));
  if (!chains.length)
    return notice(`No short chain of facts was found between ${start.label} and ${end.label}.`);
  return [
    card(
      "Chains",
      h(
        "ul",
        { class: "entities" },
        chains.map(({ text }) => h("li", { dir: "auto" }, text)),
      ),
    ),
    evidence(chains, start, [end]),
  ];
}

function evidence(results, start, ends) {
  const groups = results.map(({ triples }) => triples);
  return card(
    "Evidence",
    drawing(groups, start, ends),
    triplesTable("Supporting triples", distinct(groups.flat())),
  );
}
