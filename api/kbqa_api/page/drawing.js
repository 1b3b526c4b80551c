// Draws triples. Nodes are HTML, so they wrap and take the keyboard; the lines follow where they landed.

import { counted, fill, h, svg } from "./dom.js";
import { arrange, fewEnough, keyOf } from "./layout.js";
import { distinct, hint, itemLink } from "./parts.js";
import { across, around, BEND, down } from "./routes.js";

const COLUMN_WIDTH = 250;
const GAP = 3;
const INDENT = 36;

/** `groups` are lists of triples that belong together. `start` and `answers` are items to set off in colour. */
export function drawing(groups, start, answers = []) {
  const triples = distinct(fewEnough(groups));
  const total = distinct(groups.flat()).length;
  const { nodes, links } = arrange(triples, start);
  for (const node of nodes) node.element = nodeElement(node.item, start, answers);
  const canvas = h("div");
  const figure = h(
    "figure",
    { class: "drawing", "aria-label": "The triples as a graph" },
    canvas,
    triples.length < total && hint(`Drawn: ${triples.length} of ${counted(total, "triple")}.`),
  );
  let width = 0;
  new ResizeObserver(() => {
    if (figure.clientWidth === width) return;
    width = figure.clientWidth;
    // A frame later, since drawing changes the size that is being observed.
    requestAnimationFrame(() => draw(canvas, nodes, links, width));
  }).observe(figure);
  return figure;
}

function nodeElement(item, start, answers) {
  const is = (other) => other && keyOf(other) === keyOf(item);
  const role = is(start) ? "start" : answers.some(is) ? "end" : "";
  const shape = item.id === null ? "value" : "";
  return h("div", { class: `node ${role} ${shape}`, title: item.label }, itemLink(item));
}

function draw(canvas, nodes, links, width) {
  const depths = [...new Set(nodes.map((node) => node.depth))];
  const wide = depths.length * COLUMN_WIDTH - 2 * BEND <= width;
  const columns = depths.map((depth) => nodes.filter((node) => node.depth === depth));
  canvas.className = wide ? "columns" : "outline";
  canvas.style.setProperty("--columns", depths.length);
  canvas.classList.toggle(
    "crossed",
    links.some(({ ends }) => !isBranch(...ends)),
  );
  canvas.classList.toggle(
    "looped",
    links.some(({ ends }) => ends.every((end) => end.depth === depths.at(-1))),
  );
  for (const { element, depth } of nodes) element.style.marginLeft = wide ? "" : `${depth * INDENT}px`;
  const elements = (some) => some.map((node) => node.element);
  fill(
    canvas,
    wide ? columns.map((column) => h("div", { class: "column" }, elements(column))) : elements(nodes),
  );

  for (const node of nodes) node.box = boxOf(node.element);
  const routes = links.map((link) => {
    const [from, to] = link.ends.toSorted((a, b) => a.depth - b.depth || a.box.y - b.box.y);
    return {
      link,
      from,
      ...(wide ? acrossColumns(from, to, columns) : downOutline(from, to, canvas.clientWidth)),
    };
  });
  canvas.append(svg("svg", { "aria-hidden": "true" }, routes.map(line)), ...routes.map(label));
}

const isBranch = (a, b) => a.parent === b || b.parent === a;

function boxOf({ offsetLeft, offsetTop, offsetWidth, offsetHeight }) {
  const right = offsetLeft + offsetWidth + GAP;
  const bottom = offsetTop + offsetHeight + GAP;
  return { left: offsetLeft - GAP, right, top: offsetTop, bottom, y: offsetTop + offsetHeight / 2 };
}

function acrossColumns(from, to, columns) {
  if (from.depth === to.depth) return around(from.box, to.box, from.box.right + 2 * BEND);
  return across(from.box, to.box, columns[from.depth].length, columns[to.depth].length);
}

function downOutline(from, to, width) {
  return isBranch(from, to) ? down(from.box, to.box, width) : around(from.box, to.box, width);
}

function line({ link, from, path, left, right, y }) {
  const arrowhead = (tip, back) => svg("path", { class: "head", d: `M${tip},${y} l${back},-4 v8z` });
  return [
    svg("path", { class: "line", d: path }),
    [...allHeads(link)].map((head) => (head === from ? arrowhead(left - 1, 8) : arrowhead(right + 1, -8))),
  ];
}

const allHeads = (link) => new Set([...link.heads.values()].flatMap((heads) => [...heads]));

function label({ link, from, label: { left, right, y, beside } }) {
  // Where a line has two arrowheads, a relation that goes one way says which.
  const pointed = ([name, heads]) =>
    heads.size === allHeads(link).size ? name : heads.has(from) ? `← ${name}` : `${name} →`;
  const text = [...link.heads].map(pointed).join(", ");
  const element = h("span", { class: beside ? "label beside" : "label", title: text }, text);
  Object.assign(element.style, { left: `${left}px`, width: `${right - left}px`, top: `${y}px` });
  return element;
}
