// Lines over time. The lines stretch with the page, and the labels are HTML, so they keep their size.

import { amountOf, titleOf } from "./bar-chart.js";
import { fill, h, number, styled, svg } from "./dom.js";
import { keyOf } from "./layout.js";
import { toldApart } from "./namesakes.js";
import { hint, itemLink } from "./parts.js";

const MOST_LINES = 6;
const MOST_DOTS = 60;
const TICKS = 4;

/** Each line has the `cells` that name it, and its `points` by time. Null unless lines would show the rows well. */
export function seriesOf(rows, time, measure, keys) {
  const lines = new Map();
  for (const { cells, values } of rows.filter((row) => row.values[time] !== null)) {
    const own = keys.map((key) => cells[key]);
    const name = JSON.stringify(own.map((cell) => cell && keyOf(cell)));
    if (!lines.has(name)) lines.set(name, { cells: own, points: [] });
    lines
      .get(name)
      .points.push({ x: values[time], y: values[measure], when: cells[time], cell: cells[measure] });
  }
  const all = [...lines.values()].filter(({ points }) => points.some(hasValue));
  for (const { points } of all) points.sort((a, b) => a.x - b.x);
  const hasTwoAtOnce = all.some(({ points }) => new Set(points.map(({ x }) => x)).size < points.length);
  const hasLine = all.some(({ points }) => points.filter(hasValue).length > 1);
  return hasLine && !hasTwoAtOnce && all.length <= MOST_LINES ? all : null;
}

export function lineChart({ columns, rows, total }, lines, time, measure) {
  const points = lines.flatMap((line) => line.points).sort((a, b) => a.x - b.x);
  const [first, last] = [points[0], points.at(-1)];
  const ticks = ticksOf(points.filter(hasValue).map(({ y }) => y));
  const across = ({ x }) => (100 * (x - first.x)) / (last.x - first.x);
  const down = (y) => (100 * (ticks.at(-1) - y)) / (ticks.at(-1) - ticks[0]);
  const told = summary(lines);
  const plot = h(
    "div",
    {
      class: "plot",
      role: "img",
      "aria-label": `A line chart from ${first.when.label} to ${last.when.label}`,
    },
    ticks.map((y) =>
      styled(h("span", { class: y ? "tick" : "tick base" }, short(y, ticks)), { top: `${down(y)}%` }),
    ),
    svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      lines.map((line, at) => paths(line.points, at, (point) => `${across(point)},${down(point.y)}`)),
    ),
    dates(points, across).map((point) =>
      styled(h("span", { class: "date" }, day(point)), { left: `${across(point)}%` }),
    ),
  );
  const readout = hint(told);
  followPointer(plot, points, across, (near) => fill(readout, near ? valuesAt(near, lines) : told));
  const undated = rows.filter(({ values }) => values[time] === null).length;
  const caption = h(
    "figcaption",
    { dir: "auto" },
    titleOf(columns, measure, [time]),
    columns[measure].unit && `, in ${columns[measure].unit}`,
    rows.length < total && `: the latest ${number(rows.length)} of ${number(total)}`,
    undated > 0 && ` (without ${number(undated)} undated)`,
  );
  return toldApart(h("figure", { class: "chart" }, caption, legend(lines), plot, readout));
}

const hasValue = ({ y }) => y !== null;
const day = ({ when }) => when.label.replace(/T.*/, "");

/** A missing value breaks the line. A stroke of no length is a dot, which no stretching deforms. */
function paths(points, at, placeOf) {
  const isDrawn = (place) => points[place] && hasValue(points[place]);
  const line = points.map((point, place) =>
    isDrawn(place) ? (isDrawn(place - 1) ? "L" : "M") + placeOf(point) : "",
  );
  const dots = points.filter(
    (_, place) =>
      isDrawn(place) && (points.length <= MOST_DOTS || !(isDrawn(place - 1) || isDrawn(place + 1))),
  );
  return svg(
    "g",
    { class: `series-${at}` },
    svg("path", { class: "stroke", d: line.join("") }),
    svg("path", { class: "dots", d: dots.map((point) => `M${placeOf(point)}h0`).join("") }),
  );
}

/** Round numbers that take in zero and all the values. */
function ticksOf(values) {
  const [least, most] = [Math.min(0, ...values), Math.max(0, ...values)];
  const rough = (most - least || 1) / TICKS;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 2.5, 5, 10].find((factor) => factor * power >= rough);
  const [low, high] = [Math.floor(least / step), Math.ceil(most / step)];
  return Array.from({ length: Math.max(high - low, 1) + 1 }, (_, at) => (low + at) * step);
}

function short(value, ticks) {
  const isTiny = Math.abs(ticks[1] - ticks[0]) < 0.001;
  return value.toLocaleString("en", {
    notation: isTiny ? "scientific" : "compact",
    maximumSignificantDigits: 3,
  });
}

/** Those to name on the axis: both ends, and others that are far enough apart for a phone. */
function dates(points, across) {
  const gap = Math.max(...points.map((point) => day(point).length)) > 4 ? 36 : 18;
  const chosen = [points[0]];
  for (const point of points) {
    if (across(point) - across(chosen.at(-1)) >= gap && across(point) <= 100 - gap) chosen.push(point);
  }
  return [...chosen, points.at(-1)];
}

function summary(lines) {
  const points = lines.flatMap((line) => line.points.filter(hasValue).map((point) => ({ ...point, line })));
  points.sort((a, b) => a.y - b.y);
  const told = ({ cell, when, line }) =>
    `${amountOf(cell)} (${[nameOf(line), when.label].filter(Boolean).join(", ")})`;
  return `Highest: ${told(points.at(-1))}. Lowest: ${told(points[0])}.`;
}

const nameOf = ({ cells }) => cells.map((cell) => cell?.label ?? "no value").join(" · ");

function valuesAt({ x, when }, lines) {
  const told = lines.map((line) => [
    nameOf(line),
    amountOf(line.points.find((point) => point.x === x)?.cell),
  ]);
  return `${when.label}: ${told.map((parts) => parts.join(" ").trim()).join("; ")}`;
}

function followPointer(plot, points, across, show) {
  const cursor = plot.appendChild(h("span", { class: "cursor", hidden: true }));
  function point({ clientX }) {
    const { left, width } = plot.getBoundingClientRect();
    const distance = (each) => Math.abs(across(each) - (100 * (clientX - left)) / width);
    const near = points.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    styled(cursor, { left: `${across(near)}%` }).hidden = false;
    show(near);
  }
  plot.addEventListener("pointerdown", point);
  plot.addEventListener("pointermove", point);
  plot.addEventListener("mouseleave", () => ((cursor.hidden = true), show(null)));
}

/** Each line has its own dashes as well as its colour. */
function legend(lines) {
  const sample = (at) =>
    svg(
      "svg",
      { class: `series-${at}`, "aria-hidden": "true" },
      svg("path", { class: "stroke", d: "M1,6h26" }),
    );
  const name = (line) => (line.cells.length === 1 && line.cells[0] ? itemLink(line.cells[0]) : nameOf(line));
  const entry = (line, at) => h("li", null, sample(at), h("span", null, name(line)));
  return lines[0].cells.length > 0 && h("ul", { class: "legend" }, lines.map(entry));
}
