// Chooses a chart for a grouped or dated result: lines over time, and otherwise bars.

import { post } from "./api.js";
import { barChart } from "./bar-chart.js";
import { fill, h } from "./dom.js";
import { lineChart, seriesOf } from "./line-chart.js";
import { kindsOf } from "./numbers.js";
import { card, later } from "./parts.js";

const MOST_BARS = 15;
const MOST_POINTS = 2000;
/** The server would sort them all, for a chart that nobody asked for. */
const MOST_ROWS = 20_000;

export function chartCard({ columns, answers, total, tree }, source) {
  const hasNumbers = kindsOf(columns, answers, tree).includes("quantity");
  if (columns.length < 2 || !hasNumbers || total < 2 || total > MOST_ROWS) return null;
  return later(post("v1/table", { ...source, limit: MOST_POINTS }), (table) => {
    const plan = planOf(table, tree);
    if (!plan) return null;
    const place = h("div");
    const show = (measure) =>
      fill(
        place,
        later(chart(table, plan, measure, source), (figure) => figure),
      );
    show(plan.measures[0]);
    return card(
      "Chart",
      plan.measures.length > 1 && measurePicker(table.columns, plan.measures, show),
      place,
    );
  });
}

/** The places of the columns: the `measures` to draw, the `keys` that name a row, and perhaps the `time`. */
function planOf({ columns, rows }, tree) {
  const [places, headings] = [[...columns.keys()], columns.map(({ label }) => label)];
  const kinds = kindsOf(headings, rows, tree);
  const is = (op) => (at) => tree?.columns?.[at].op === op;
  const isNumber = (kind) => (at) => columns[at].kind === "number" && kinds[at] === kind;
  const measures = places.filter(isNumber("quantity"));
  const others = places.filter((at) => !measures.includes(at));
  const groupKeys = others.filter(is("GroupKey"));
  const keys = groupKeys.length ? groupKeys : others.slice(0, 1);
  const isGrouped = groupKeys.length > 0 || measures.some(is("Aggregate"));
  const time = (isGrouped ? keys : others).find((at) => columns[at].kind === "date" || isNumber("year")(at));
  const isDated = time !== undefined && others.length <= 2;
  if (!measures.length || !keys.length || !(isGrouped || isDated)) return null;
  return {
    measures,
    keys,
    time,
    series: groupKeys.filter((at) => at !== time),
    isOrdered: !!tree?.order?.length,
  };
}

/** Of a result that is too large to draw, the server picks the latest rows or the highest. */
async function chart(table, { keys, time, series, isOrdered }, measure, source) {
  const sorted = (sort, descending, limit) => post("v1/table", { ...source, sort, descending, limit });
  if (time !== undefined) {
    const latest = table.total <= MOST_POINTS ? table : await sorted(time, true, MOST_POINTS);
    const lines = seriesOf(latest.rows, time, measure, series);
    if (lines) return lineChart(latest, lines, time, measure);
  }
  if (isOrdered) return barChart({ ...table, rows: table.rows.slice(0, MOST_BARS) }, keys, measure, "first");
  // A few groups that are numbers, such as ratings, keep their own order.
  const isByKey = table.total <= MOST_BARS && table.columns[keys[0]].kind !== "text";
  return barChart(await sorted(isByKey ? keys[0] : measure, !isByKey, MOST_BARS), keys, measure, "highest");
}

function measurePicker(columns, measures, show) {
  const options = measures.map((at) => h("option", { value: at }, columns[at].label));
  const select = h("select", { onchange: () => show(Number(select.value)) }, options);
  return h("label", { class: "field inline" }, "Show", select);
}
