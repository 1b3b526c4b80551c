// A result's rows as a table. The server sorts and pages all of them, and writes the CSV.

import { change, wholeNumber } from "./address.js";
import { call, post } from "./api.js";
import { h } from "./dom.js";
import { toldApart } from "./namesakes.js";
import { kindsOf, writers } from "./numbers.js";
import { follow, following, PAGE_SIZE, pager } from "./paging.js";
import { card, downloadButton, itemLink, later, table } from "./parts.js";

/** `source` is what the server's routes take: a question with its context and reading, or a tree. */
export function rowsCard(reply, source) {
  return card("Rows", sortable("Rows", source, reply, evidenceButton));
}

/** The things behind a count, where listing them gives just as many. */
export function countedCard({ tree, answers: [count], question }) {
  if (tree?.op !== "Aggregate" || tree.function !== "count" || count.label === "0") return null;
  const source = { tree: tree.source };
  const render = ({ total, columns }) =>
    String(total) === count.label && card("Counted", sortable("Counted", source, { columns, question }));
  return later(post("v1/table", { ...source, limit: 1 }), render, () => null);
}

export function csvButton(source, question) {
  const name = `${(question.match(/[\p{L}\p{N}]+/gu) ?? ["rows"]).join("-").slice(0, 60).toLowerCase()}.csv`;
  const content = () => call("POST", "v1/table/csv", JSON.stringify(source), { responseType: "blob" });
  return downloadButton("Download CSV", name, content);
}

function sortable(name, source, { columns, question, tree }, extraCell) {
  return following(["offset", "sort"], async (parameters) => {
    const [order, offset] = [orderOf(parameters.sort, columns.length), wholeNumber(parameters.offset)];
    const page = await post("v1/table", { ...source, ...order, offset, limit: PAGE_SIZE });
    return [
      csvButton({ ...source, ...order }, question),
      pager("rows", { offset, total: page.total }),
      await toldApart(rowsTable(name, page, tree, order, extraCell)),
    ];
  });
}

/** The address counts columns from 1, and has a minus for a falling order. */
function orderOf(text, width) {
  const column = wholeNumber(text?.replace(/^-/, ""));
  return column >= 1 && column <= width ? { sort: column - 1, descending: text.startsWith("-") } : {};
}

function rowsTable(name, { columns, rows }, tree, order, extraCell) {
  const headings = columns.map(({ label }) => label);
  const [kinds, write] = [kindsOf(headings, rows, tree), writers(headings, rows, tree)];
  const cell = (item, at) => item && itemLink(item, write[at](item));
  const headers = headings.map((label, at) => header(label, at, order, kinds[at]));
  if (extraCell) headers.push({ content: h("span", { class: "unseen" }, "Evidence"), class: "action" });
  const body = rows.map((row) => [...row.cells.map(cell), ...(extraCell ? [extraCell(row)] : [])]);
  return table(name, headers, body);
}

/** Its button sorts upwards, then downwards, and then not at all. */
function header(label, at, { sort, descending }, kind) {
  const isSorted = sort === at;
  const next = isSorted ? (descending ? null : -(at + 1)) : at + 1;
  return {
    content: h(
      "button",
      { type: "button", dir: "auto", onclick: () => change({ sort: next, offset: null }) },
      label,
    ),
    class: kind === "quantity" && "quantity",
    "aria-sort": isSorted && (descending ? "descending" : "ascending"),
  };
}

function evidenceButton({ place, cells }) {
  function onclick() {
    change({ row: place, triples: null });
    const evidence = document.querySelector(".evidence");
    evidence.focus({ preventScroll: true });
    evidence.scrollIntoView();
  }
  const name = `Why ${cells[0]?.label ?? "this row"}`;
  const button = h("button", { class: "quiet", type: "button", "aria-label": name, onclick }, "Why");
  return follow(button, ({ row }) => (button.ariaPressed = String(wholeNumber(row) === place)));
}
