// The ways to look around a graph without a question. Each is a form over one route.

import { address, go } from "./address.js";
import { get } from "./api.js";
import { announce, counted, h } from "./dom.js";
import { drawing } from "./drawing.js";
import { entitiesCalled, entityField } from "./entity-input.js";
import { toldApart } from "./namesakes.js";
import { invitation, isNoGraph } from "./not-yet.js";
import { learnKeys } from "./numbers.js";
import {
  card,
  distinct,
  entityList,
  failureOfView,
  hint,
  itemLink,
  later,
  notice,
  triplesTable,
} from "./parts.js";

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
    render: async (found) => [
      found.notice && notice(found.notice),
      await matches("Closest matches", found.matches),
    ],
  },
  {
    tool: "similar",
    title: "Similar",
    about: "The entities whose facts are most like this one's.",
    fields: { entity: "Entity" },
    takesEntities: true,
    render: async (found) => [
      taken(found.entity),
      lead("Compared with ", named(found.entity)),
      await matches(`Like ${found.entity.label}`, found.matches),
    ],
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
    Object.values(values).every(Boolean) ? results(chosen, values) : invitationIfEmpty(),
  ];
}

function results({ tool, render, takesEntities }, values) {
  const pending = Promise.all([get(`v1/${tool}`, { ...values, limit: RESULTS }), learnKeys()]);
  const refuse = async (error) => [
    failureOfView(error),
    takesEntities && (await choices(error, tool, values)),
  ];
  return later(
    pending.then(([found]) => found),
    render,
    refuse,
  );
}

/** The entities that a refused name may stand for. Each leads to the same search, with it in that field. */
async function choices({ message }, tool, values) {
  const name = Object.keys(values).find((each) => message.includes(`"${values[each]}"`));
  const entities = name ? await entitiesCalled(values[name]).catch(() => []) : [];
  const link = ({ id, label }) =>
    h("a", { dir: "auto", href: address("explore", { tool, ...values, [name]: id }) }, label);
  return entities.length > 1 || (entities.length === 1 && !["id", "name"].includes(entities[0].match))
    ? card("Did you mean", entityList(entities, undefined, link))
    : null;
}

function invitationIfEmpty() {
  const render = ({ facts }) => !facts && invitation();
  return later(get("v1/stats"), render, (error) => isNoGraph(error) && invitation());
}

function form({ tool, fields, takesEntities }, values) {
  const names = Object.keys(fields);
  const first = names.find((name) => !values[name]) ?? names[0];
  const field = (name) =>
    (takesEntities ? entityField : plainField)(fields[name], {
      name,
      value: values[name],
      required: true,
      autocomplete: "off",
      "data-focus": name === first,
    });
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

const plainField = (label, attributes) => h("label", { class: "field" }, label, h("input", attributes));

function matches(title, entities, aside) {
  announce(counted(entities.length, "result"));
  return toldApart(card(title, entities.length ? entityList(entities, aside) : hint("Nothing was found.")));
}

/** Says so, where only part of an entity's name was given. */
const taken = (...entities) =>
  entities.map(
    (entity) => entity.notice && h("p", { class: "notice warning", role: "alert" }, entity.notice),
  );

const named = (entity) => [itemLink(entity), entity.about && ` (${entity.about})`];
const lead = (...parts) => h("p", { class: "lead taken" }, parts);

async function analogy({ a, b, c, answers, guesses }) {
  const question = [
    taken(a, b, c),
    lead(itemLink(a), " is to ", itemLink(b), " as what is to ", itemLink(c), "?"),
  ];
  if (!answers.length) {
    return [question, notice("No stored fact answers this."), await matches("Guesses, not facts", guesses)];
  }
  return [question, await matches("Answers", answers), await evidence(answers, a, answers)];
}

async function connections({ start, end, chains }) {
  announce(counted(chains.length, "chain"));
  const question = [taken(start, end), lead("From ", named(start), " to ", named(end))];
  if (!chains.length) return [question, notice("No short chain of facts was found between them.")];
  const list = h(
    "ul",
    { class: "entities" },
    chains.map(({ text }) => h("li", { dir: "auto" }, text)),
  );
  return [question, card("Chains", list), await evidence(chains, start, [end])];
}

function evidence(results, start, ends) {
  const groups = results.map(({ triples }) => triples);
  const triples = triplesTable("Supporting triples", distinct(groups.flat()));
  return toldApart(card("Evidence", drawing(groups, { start, ends }), triples));
}
