// Bars that lie on their side, so that long names have room. The chart is a list, and reads as one.

import { h, number, styled } from "./dom.js";
import { toldApart } from "./namesakes.js";
import { separated, withUnit } from "./numbers.js";
import { itemLink } from "./parts.js";

/** `which` is a word for the rows, if they are not all that there are. */
export function barChart({ columns, rows, total }, keys, measure, which) {
  const values = rows.map((row) => row.values[measure] ?? 0);
  const [least, most] = [Math.min(0, ...values), Math.max(0, ...values)];
  const share = (value) => `${(100 * value) / (most - least || 1)}%`;
  const bar = (value) =>
    styled(h("span", { class: value < 0 ? "fill negative" : "fill" }), {
      left: share(Math.min(value, 0) - least),
      width: share(Math.abs(value)),
    });
  const item = ({ cells }, at) =>
    h(
      "li",
      null,
      h(
        "span",
        { class: "name" },
        keys.map((key, place) => [place > 0 && " · ", nameOf(cells[key])]),
      ),
      h(
        "span",
        { class: "track" },
        values[at] !== 0 && bar(values[at]),
        styled(h("span", { class: "zero" }), { left: share(-least) }),
      ),
      h("span", { class: "amount" }, amountOf(cells[measure])),
    );
  const title = titleOf(columns, measure, keys);
  const part = rows.length < total && `: the ${which} ${rows.length} of ${number(total)}`;
  const caption = h("figcaption", { dir: "auto" }, title, part);
  return toldApart(h("figure", { class: "chart" }, caption, h("ul", { class: "bars" }, rows.map(item))));
}

export function titleOf(columns, measure, keys) {
  return `${columns[measure].label} by ${keys.map((key) => columns[key].label).join(" and ")}`;
}

/** The table has every digit. */
export function amountOf(cell) {
  if (!cell) return "no value";
  const isLong = /^-?\d{1,12}\.\d{5,}$/.test(cell.label);
  const digits = Math.abs(cell.label) < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 };
  return withUnit(
    isLong ? Number(cell.label).toLocaleString("en", digits) : separated(cell.label),
    cell.unit,
  );
}

const nameOf = (cell) => (cell ? itemLink(cell) : h("em", null, "no value"));
