// Draws the foreign keys among tables. The boxes stand in one column, so the drawing fits any screen, and
// the lines to each table share one lane beside it.

import { h, svg } from "./dom.js";

const [BOX, LINE, GAP, LANE, CORNER, PAD] = [176, 24, 12, 13, 6, 10];
const COLOURS = 4;

export function linksDrawing(tables) {
  const boxes = placed(linked(tables));
  if (!boxes.length) return null;
  const bundles = inLanes(boxes);
  const width = BOX + LANE * (2 + Math.max(...bundles.map(({ lane }) => lane))) + 2;
  const height = boxes.at(-1).bottom + 2;
  const told = boxes.flatMap(({ table, links }) =>
    links.map((link) => `${link.columns.join(" and ")} of ${table} links to ${link.table}.`),
  );
  return h(
    "figure",
    { class: "table-links" },
    h("figcaption", null, "Links"),
    svg(
      "svg",
      { viewBox: `-1 -1 ${width} ${height}`, width, role: "img", "aria-label": told.join(" ") },
      bundles.map(lines),
      boxes.map(box),
    ),
  );
}

/** Each next to those that it is linked with. A link may lead to a table of an earlier load. */
function linked(tables) {
  const byName = new Map(tables.map((each) => [each.table, each]));
  const ordered = new Map();
  function visit(table) {
    if (ordered.has(table)) return;
    const links = byName.get(table)?.links ?? [];
    const sources = tables.filter((each) => each.links.some((link) => link.table === table));
    if (links.length || sources.length) ordered.set(table, { table, links, isStored: !byName.has(table) });
    for (const other of [...links, ...sources]) visit(other.table);
  }
  for (const { table } of tables) visit(table);
  return [...ordered.values()];
}

function placed(boxes) {
  let bottom = -GAP;
  return boxes.map((each) => {
    const top = bottom + GAP;
    bottom = top + LINE * (1 + each.links.length + each.isStored) + 4;
    return { ...each, top, bottom };
  });
}

const middleOf = ({ top }, line) => top + 2 + LINE * (line + 0.5);

/** For each table that is linked to, where its lines start and end. Short ones get the inner lanes. */
function inLanes(boxes) {
  const bundles = boxes.flatMap((target) => {
    const starts = boxes.flatMap((each) =>
      each.links.flatMap(({ table }, at) => (table === target.table ? middleOf(each, at + 1) : [])),
    );
    const end = middleOf(target, 0);
    return starts.length
      ? { starts, end, low: Math.min(end, ...starts), high: Math.max(end, ...starts) }
      : [];
  });
  bundles.sort((a, b) => a.high - a.low - (b.high - b.low));
  for (const bundle of bundles) {
    const taken = bundles
      .filter(({ low, high }) => low <= bundle.high && bundle.low <= high)
      .map(({ lane }) => lane);
    for (bundle.lane = 0; taken.includes(bundle.lane);) bundle.lane++;
  }
  return bundles;
}

function lines({ starts, end, lane }) {
  const x = BOX + LANE * (lane + 2) - 4;
  function line(start) {
    const turn = Math.sign(end - start) * CORNER;
    const d = `M${BOX},${start} H${x - CORNER} q${CORNER},0 ${CORNER},${turn} V${end - turn} q0,${turn} ${-CORNER},${turn} H${BOX + 6}`;
    return svg("path", { class: "line", d });
  }
  return svg(
    "g",
    { class: `lane-${lane % COLOURS}` },
    starts.map(line),
    svg("path", { class: "head", d: `M${BOX + 1},${end} l8,-4.5 v9 z` }),
  );
}

function box(each) {
  const { table, links, isStored, top, bottom } = each;
  const text = (content, line) =>
    svg(
      "text",
      { class: line ? null : "title", x: PAD, y: middleOf(each, line) },
      svg("title", null, content),
      content.length > 21 ? `${content.slice(0, 20)}…` : content,
    );
  const contents = [
    table,
    ...(isStored ? ["already loaded"] : links.map(({ columns }) => columns.join(", "))),
  ];
  return [
    svg("rect", { class: isStored && "stored", y: top, width: BOX, height: bottom - top, rx: 8 }),
    contents.map(text),
  ];
}
