// The graph's size and relations, beside the upload form.

import { get } from "./api.js";
import { fill, h, number } from "./dom.js";
import { bar, card, hint, later, notice, table } from "./parts.js";
import { uploadCard } from "./upload.js";

const FIGURES = { triples: "Triples", facts: "Facts", entities: "Entities", relations: "Relations" };

export function dataView() {
  document.title = "Data · kbqa";
  const sizes = h("div");
  const relations = h("div");
  function refresh() {
    const stats = get("v1/stats");
    fill(
      sizes,
      later(stats, figures, (error) => notice(error.message)),
    );
    fill(
      relations,
      later(stats, relationsTable, () => hint("None to show.")),
    );
  }
  refresh();
  return [
    h("header", { class: "heading" }, h("h1", null, "Data")),
    sizes,
    h(
      "div",
      { class: "split top-aligned data" },
      uploadCard(refresh),
      card("Commonest relations", relations),
    ),
  ];
}

function figures(stats) {
  const figure = ([key, name]) =>
    h("div", { class: "card" }, h("dt", null, name), h("dd", null, number(stats[key])));
  return h("dl", { class: "figures" }, Object.entries(FIGURES).map(figure));
}

function relationsTable({ top_relations: relations }) {
  const row = ({ id, label, facts }) => [
    h("span", { dir: "auto", title: id }, label),
    number(facts),
    bar(facts / relations[0].facts),
  ];
  return table("Commonest relations", ["Relation", "Facts", "Compared"], relations.map(row));
}
