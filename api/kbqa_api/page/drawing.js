// Draws triples as nested lists. The browser lays them out, so names wrap and nothing lies on anything else.

import { counted, h } from "./dom.js";
import { depthOf, keyOf, unfold } from "./layout.js";
import { objectText } from "./numbers.js";
import { distinct, hint, itemLink } from "./parts.js";

const MOST_TRIPLES = 12;
const NODE_WIDTH = 130;
const LINK_WIDTH = 165;

/**
 * `groups` are lists of triples that belong together. `start` and `ends` are items to set off in colour.
 * `total` is the number of triples that there are, where these are only a page.
 */
export function drawing(groups, { start, ends = [], total = distinct(groups.flat()).length } = {}) {
  const triples = fewEnough(groups);
  const roots = unfold(triples, start, ends);
  const is = (item) => (other) => other && keyOf(other) === keyOf(item);
  const roleOf = (item) => (is(item)(start) ? "start" : ends.some(is(item)) ? "end" : "");
  const trees = h(
    "div",
    { class: "trees" },
    roots.map((root) => tree(root, roleOf)),
  );
  // It has no height, since an observer must not change the size that it observes.
  const ruler = h("div");
  const width = NODE_WIDTH + Math.max(...roots.map(depthOf)) * (LINK_WIDTH + NODE_WIDTH);
  new ResizeObserver(() => trees.classList.toggle("across", width <= ruler.clientWidth)).observe(ruler);
  const notes = [
    triples.length < total && `Drawn: ${triples.length} of the ${counted(total, "triple")}.`,
    trees.querySelector(".repeat") && "A dashed box repeats one that is drawn elsewhere.",
  ].filter(Boolean);
  return h(
    "figure",
    { class: "drawing", "aria-label": "The triples as a graph" },
    ruler,
    trees,
    notes.length > 0 && hint(notes.join(" ")),
  );
}

/** As many whole groups as can be taken in at a glance. A first group that is too large is cut. */
function fewEnough([first, ...others]) {
  let chosen = distinct(first).slice(0, MOST_TRIPLES);
  for (const group of others) {
    const more = distinct([...chosen, ...group]);
    if (more.length > MOST_TRIPLES) break;
    chosen = more;
  }
  return chosen;
}

function tree({ item, branches, isRepeat, relations }, roleOf) {
  const classes = ["node", roleOf(item), item.id === null && "value", isRepeat && "repeat"].filter(Boolean);
  const text = relations && objectText({ relation: relations[0], object: item });
  const branch = (each) => h("li", null, link(each), tree(each, roleOf));
  return h(
    "div",
    { class: "tree" },
    h("div", { class: classes.join(" "), title: item.label }, itemLink(item, text)),
    branches.length > 0 && h("ul", null, branches.map(branch)),
  );
}

function link({ relations, outward, inward }) {
  const classes = ["link", outward && "outward", inward && "inward"].filter(Boolean);
  return h(
    "div",
    { class: classes.join(" ") },
    h("span", { class: "label", dir: "auto" }, relations.map(({ label }) => label).join(", ")),
    inward && h("span", { class: "unseen" }, outward ? "(both ways)" : "(reversed)"),
    h("span", { class: "line" }),
  );
}
