// An entity's page: what it is, its neighbourhood, its facts and the entities that are like it.

import { address } from "./address.js";
import { get } from "./api.js";
import { announce, counted, h } from "./dom.js";
import { drawing } from "./drawing.js";
import { card, entityList, hint, later, notice, pager, triplesTable } from "./parts.js";

const PAGE_SIZE = 50;
const DRAWN = 9;
const SIMILAR = 6;

export function entityView({ id, offset = 0 }) {
  document.title = "kbqa";
  const facts = get("v1/entity", { id, limit: PAGE_SIZE, offset });
  return later(facts, (page) => entityPage(page, Number(offset)));
}

function entityPage({ entity, total, omitted, triples }, offset) {
  const { id, label } = entity;
  document.title = `${label} · kbqa`;
  announce(`${label}, ${counted(total, "fact")}`);
  return [
    heading(entity),
    h(
      "div",
      { class: "split wide-first" },
      triples.length > 0 && card("Neighbourhood", drawing([varied(triples)], entity)),
      card("In words", optional(get("v1/describe", { entity: id }), paragraph)),
    ),
    h(
      "div",
      { class: "split wide-first top-aligned" },
      card(
        "Facts",
        triples.length ? triplesTable("Facts", triples) : hint("No facts to show."),
        pager({ offset, size: PAGE_SIZE, total }, (at) => address("entity", { id, offset: at })),
        omitted > 0 && hint(`Not listed: ${counted(omitted, "fact")} with nameless nodes.`),
      ),
      card("Similar", optional(get("v1/similar", { entity: id, limit: SIMILAR }), neighbours)),
    ),
  ];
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
const neighbours = ({ matches }) => entityList(matches);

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
