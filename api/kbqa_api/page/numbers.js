// Which numbers are quantities, and so get separators. Years, ids, codes and keys stay as they are written.

import { get } from "./api.js";

const AMOUNT =
  /^([-+−]?\p{Sc}?-?)(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?([%\p{Sc}]| [^\d\s]\S{0,2}| \p{Ll}\S*)?$/u;
const CODE_TYPE = /#(token|gYear|anyURI)$/;
const CODE =
  /\b(ids?|identifiers?|codes?|keys?|no|nr|num|numbers?|refs?|zip|postal|postcode|(tele)?phone|mobile|fax|account|serial|barcode|isbn|issn|ean|upc|sku|ssn|pin)( \d+)?$/;
const YEAR = /\b(years?|decade)\b/;
const COUNT_OR_SUM = /^(number of|total|overall) /;

let keys = [];

/** A table's keys may be called anything. A view that shows values waits for this beside its own call. */
export async function learnKeys() {
  const { labels } = await get("v1/identifiers").catch(() => ({ labels: keys }));
  keys = labels.map(inWords);
}

/** For each column of these rows "quantity", "year" or "other". What they are grouped by is no quantity. */
export function kindsOf(headings, rows, tree) {
  return headings.map((heading, at) => {
    const kind = kindOf(
      heading,
      rows.map(({ cells }) => cells[at]),
    );
    return kind === "quantity" && tree?.columns?.[at].op === "GroupKey" ? "other" : kind;
  });
}

/** For each column a function from an item to its text, which treats all of the column's items alike. */
export const writers = (headings, rows, tree) => kindsOf(headings, rows, tree).map(writer);

export const objectText = ({ relation, object }) => writer(kindOf(relation.label, [object]))(object);

function writer(kind) {
  return ({ label, unit }) => withUnit(kind === "quantity" ? separated(label) : label, unit);
}

function kindOf(heading, items) {
  const words = inWords(heading);
  const values = items.filter((item) => item && (item.id !== null || /\d/.test(item.label)));
  const all = (test) => values.length > 0 && values.every(test);
  const isAmount = ({ id, label }) => id === null && AMOUNT.test(label.replace(/,(?=\d{3})/g, ""));
  if (!all((item) => isAmount(item) && !CODE_TYPE.test(item.datatype))) return "other";
  if (COUNT_OR_SUM.test(words)) return "quantity";
  if (CODE.test(words) || keys.some((key) => ` ${words}`.endsWith(` ${key}`))) return "other";
  const year = YEAR.test(words) ? /^\d{4}(\.\d+)?$/ : /^(1\d|20)\d\d$/;
  return all(({ label, unit }) => year.test(label) && !unit) ? "year" : "quantity";
}

export const withUnit = (text, unit) => (unit ? `${text}${unit === "%" ? "" : " "}${unit}` : text);

/** On the text, since a number would lose digits. */
export function separated(text) {
  const [, before, whole, , exponent] = text.match(AMOUNT) ?? [];
  if (!whole || exponent) return text;
  return before + BigInt(whole).toLocaleString("en") + text.slice(before.length + whole.length);
}

/** "CustomerID" and "customer_id" both give "customer id". */
function inWords(heading) {
  const parted = heading.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").replace(/#$/, " no");
  return (parted.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
}
