// The triples behind a list of answers or behind one row, and the SPARQL.

import { wholeNumber } from "./address.js";
import { post } from "./api.js";
import { h } from "./dom.js";
import { drawing } from "./drawing.js";
import { toldApart } from "./namesakes.js";
import { following, PAGE_SIZE, pager } from "./paging.js";
import { card, copyButton, distinct, hint, triplesTable } from "./parts.js";

// Strings and IRIs are matched first, so that a keyword inside one is left alone.
const SPARQL_TOKEN = /("(?:[^"\\]|\\.)*"|<[^\s<>]*>|\?\w+|\b[A-Z][A-Z_]+\b)/;
const TOKEN_CLASSES = { '"': "string", "<": "iri", "?": "variable" };

/** A table's evidence is that of its chosen row. */
export function evidence(reply, source, isTable) {
  const element = following(["row", "triples"], async (parameters) => {
    const row = isTable ? Math.min(wholeNumber(parameters.row), reply.total - 1) : 0;
    const offset = isTable || reply.total === 1 ? wholeNumber(parameters.triples) : 0;
    const page = { limit: 1, offset: row, triples_limit: PAGE_SIZE, triples_offset: offset };
    const { answers } = row || offset ? await post("v1/ask", { ...source, ...page }) : reply;
    const shown = isTable ? answers.slice(0, 1) : answers;
    const whose = isTable && reply.total > 1 && shown.map(rowCaption);
    return toldApart(h("div", { class: "stack" }, cards(reply, shown, offset, whose)));
  });
  element.classList.add("evidence");
  return Object.assign(element, { tabIndex: -1 });
}

const rowCaption = ({ label }) =>
  hint("For the row ", h("strong", { dir: "auto" }, label || "with no value"));

function cards({ reading, sparql }, answers, offset, whose) {
  const groups = answers.map((answer) => answer.triples).filter((triples) => triples.length);
  const triples = distinct(groups.flat());
  const total = answers.length === 1 ? answers[0].triples_total : triples.length;
  const ends = answers.flatMap((answer) => answer.cells);
  const pages = triples.length < total && pager("triples", { offset, total }, "triples");
  return [
    groups.length > 0 && card("Evidence", whose, drawing(groups, { start: reading?.subject, ends, total })),
    h(
      "div",
      { class: "split" },
      total > 0 && card("Supporting triples", pages, triplesTable("Supporting triples", triples)),
      sparql && sparqlCard(sparql),
    ),
  ];
}

function sparqlCard(query) {
  // Splitting on a pattern with one group puts its matches at the odd places.
  const tokens = query
    .split(SPARQL_TOKEN)
    .map((text, at) => (at % 2 ? h("span", { class: TOKEN_CLASSES[text[0]] ?? "keyword" }, text) : text));
  const code = h("pre", { tabindex: 0 }, h("code", null, tokens));
  return card(
    "SPARQL",
    copyButton("Copy", () => query),
    code,
  );
}
