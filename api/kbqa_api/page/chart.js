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
  const places = [...columns.keys()];
  const kinds = kindsOf(
    columns.map(({ label }) => label),
    rows,
    tree,
  );
  const operator = (at) => tree?.columns?.[at]?.op;
  const measures = places.filter((at) => columns[at].kind === "number" && kinds[at] === "quantity");
  const others = places.filter((at) => !measures.includes(at));
  const time = others.find(
    (at) => columns[at].kind === "date" || (kinds[at] === "year" && columns[at].kind === "number"),
  );
  const groupKeys = others.filter((at) => operator(at) === "GroupKey");
  const keys = groupKeys.length ? groupKeys : others.slice(0, 1);
  const isGrouped = groupKeys.length > 0 || measures.some((at) => operator(at) === "Aggregate");
  if (!measures.length || !keys.length || !(isGrouped || (time !== undefined && others.length <= 2)))
    return null;
  const hasOwnOrder = tree?.order?.length > 0 || keys.every((at) => columns[at].kind !== "text");
  return { measures, keys, time, hasOwnOrder, series: groupKeys.filter((at) => at !== time) };
}

/** Of a result that is too large to draw, the server picks the latest rows or the highest. */
async function chart(table, { keys, time, hasOwnOrder, series }, measure, source) {
  const isWhole = table.rows.length === table.total;
  const top = (sort, limit) => post("v1/table", { ...source, sort, descending: true, limit });
  if (time !== undefined) {
    const latest = isWhole ? table : await top(time, MOST_POINTS);
    const lines = seriesOf(latest.rows, time, measure, series);
    if (lines) return lineChart(latest, lines, time, measure);
  }
  const { rows } = hasOwnOrder ? table : await top(measure, MOST_BARS);
  return barChart(
    { ...table, rows: rows.slice(0, MOST_BARS) },
    keys,
    measure,
    hasOwnOrder ? "first" : "highest",
  );
}

function measurePicker(columns, measures, show) {
  const options = measures.map((at) => h("option", { value: at }, columns[at].label));
  const select = h("select", { onchange: () => show(Number(select.value)) }, options);
  return h("label", { class: "field inline" }, "Show", select);
}
