// An entity's page: what it is, its neighbourhood, its facts and the entities that are like it.

import { address, change, wholeNumber } from "./address.js";
import { get } from "./api.js";
import { announce, counted, h, number } from "./dom.js";
import { drawing } from "./drawing.js";
import { toldApart } from "./namesakes.js";
import { learnKeys } from "./numbers.js";
import { follow, following, PAGE_SIZE, pager } from "./paging.js";
import { card, entityList, failureOfView, hint, later, notice, triplesTable } from "./parts.js";

const DRAWN = 9;
const SIMILAR = 6;

export function entityView({ id }) {
  document.title = "kbqa";
  const refuse = (error) => [
    h("header", { class: "heading" }, h("h1", null, "Entity")),
    failureOfView(error),
  ];
  return later(Promise.all([get("v1/entity", { id, limit: PAGE_SIZE }), learnKeys()]), entityPage, refuse);
}

async function entityPage([first]) {
  const { entity, total, triples } = first;
  const { id, label } = entity;
  document.title = `${label} · kbqa`;
  announce(`${label}, ${counted(total, "fact")}`);
  return [
    heading(entity),
    h(
      "div",
      { class: "split wide-first" },
      triples.length > 0 &&
        card("Neighbourhood", await toldApart(drawing([varied(triples)], { start: entity, total }))),
      card("In words", optional(get("v1/describe", { entity: id }), paragraph)),
    ),
    h(
      "div",
      { class: "split wide-first top-aligned" },
      card("Facts", relationFilter(first.relations), facts(first)),
      card("Similar", optional(get("v1/similar", { entity: id, limit: SIMILAR }), neighbours)),
    ),
  ];
}

function relationFilter(relations) {
  if (relations.length < 2) return null;
  const option = ({ id, label, facts }) => h("option", { value: id }, `${label} (${number(facts)})`);
  const onchange = () => change({ relation: select.value, offset: null });
  const select = h(
    "select",
    { name: "relation", onchange },
    h("option", { value: "" }, "All"),
    relations.map(option),
  );
  follow(select, ({ relation = "" }) => (select.value = relation));
  return h("label", { class: "field inline" }, "Relation", select);
}

function facts(first) {
  return following(["offset", "relation"], async (parameters) => {
    const [offset, relation] = [wholeNumber(parameters.offset), parameters.relation];
    const wanted = { id: first.entity.id, limit: PAGE_SIZE, offset, relation };
    const { total, omitted, triples } = offset || relation ? await get("v1/entity", wanted) : first;
    return [
      pager("facts", { offset, total }),
      triples.length ? await toldApart(triplesTable("Facts", triples)) : hint("No facts to show."),
      omitted > 0 && hint(`Not listed: ${counted(omitted, "fact")} with nameless nodes.`),
    ];
  });
}

function heading({ id, label, description, types }) {
  return h(
    "header",
    { class: "heading" },
    h(
      "div",
      { class: "row" },
      h("h1", { dir: "auto" }, label),
      types.slice(0, 5).map((type) => h("span", { class: "tag" }, type)),
    ),
    description && h("p", { class: "lead", dir: "auto" }, description),
    hint(
      h("code", null, id),
      " · ",
      h("a", { href: address("explore", { tool: "connections", start: id }) }, "Connect to another entity"),
    ),
  );
}

const paragraph = ({ text }) => h("p", { dir: "auto" }, text);
const neighbours = ({ matches }) => toldApart(entityList(matches));

/** A few triples in their order, with one of each relation before a second of any. */
function varied(triples) {
  const turn = (triple) =>
    triples.filter(({ relation }) => relation.id === triple.relation.id).indexOf(triple);
  const chosen = triples.toSorted((a, b) => turn(a) - turn(b)).slice(0, DRAWN);
  return triples.filter((triple) => chosen.includes(triple));
}

/** A part that the page can do without: a missing or stale index is a plain notice, not an alarm. */
function optional(pending, render) {
  return later(pending, render, (error) => notice(error.message));
}
