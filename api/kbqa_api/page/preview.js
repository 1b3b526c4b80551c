// How each table is read, with the fields that correct it.

import { correct, correctionsOf } from "./corrections.js";
import { counted, h, number } from "./dom.js";
import { choice, fieldOf, select, ticked } from "./load-fields.js";
import { labelOf, TABLE_OPTIONS } from "./load-options.js";
import { hint, table } from "./parts.js";
import { linksDrawing } from "./table-links.js";

const KINDS = {
  text: "Text",
  number: "Number",
  date: "Date",
  time: "Time",
  duration: "Duration",
  boolean: "Yes or no",
  identifier: "Identifier",
};

/** A refused load may have the first rows of a table and no schema. `changed` is called after a correction. */
export function previewOf({ tables, first_rows: samples, triples, sample }, changed) {
  if (!samples.length) return triples > 0 && firstTriples(triples, sample);
  const section = (rows) =>
    tableSection(
      rows,
      tables.find(({ table }) => table === rows.table),
      tables,
      changed,
    );
  return h(
    "div",
    { class: "preview" },
    linksDrawing(tables),
    h("div", { class: "stack" }, samples.map(section)),
  );
}

/** How many rows a load adds, updates and deletes. */
export function rowChanges({ rows, new: added, updated, deleted }) {
  if (added === rows && !deleted) return counted(rows, "row");
  const changes = Object.entries({ new: added, updated, deleted }).filter(([, count]) => count);
  return `${counted(rows, "row")}: ${changes.map(([what, count]) => `${number(count)} ${what}`).join(", ") || "all as stored"}`;
}

function firstTriples(triples, sample) {
  return [
    hint(`${counted(triples, "triple")} read. The first:`),
    h("pre", { class: "as-written", tabindex: 0 }, sample.slice(0, 5).join("\n")),
  ];
}

function tableSection({ table: name, headers, rows }, schema, all, changed) {
  function say(said) {
    correct(name, said);
    changed();
  }
  const column = (header) => [
    h("span", { dir: "auto" }, header),
    schema?.key.includes(header) && h("span", { class: "tag" }, "key"),
    schema?.name.includes(header) && h("span", { class: "tag" }, "name"),
    schema && kindField(header, schema, all, say),
  ];
  const now = { ...schema, ...correctionsOf(name) };
  const separatorOf = (header) =>
    now.lists?.[header] ?? likelySeparator(rows.map((row) => row[headers.indexOf(header)]));
  const pickers = [
    columnPicker("name", name, headers, now.name, (columns) => say({ name: columns })),
    columnPicker("key", name, headers, now.key, (columns) => say({ key: columns })),
    columnPicker("lists", name, headers, now.lists && Object.keys(now.lists), (columns) =>
      say({ lists: Object.fromEntries(columns.map((header) => [header, separatorOf(header)])) }),
    ),
  ];
  return h(
    "section",
    { class: "read-table", "aria-label": `Table ${name}` },
    h(
      "div",
      { class: "row" },
      h("h3", { dir: "auto" }, name),
      schema && hint(counted(headers.length, "column"), " · ", rowChanges(schema), roles(schema)),
    ),
    table(`First rows of ${name}`, headers.map(column), rows),
    h("details", { "data-field": name }, h("summary", null, "Change its name, key or lists"), pickers),
  );
}

const likelySeparator = (cells) =>
  [";", "|", "\n", "/", ","].find((mark) => cells.join("").includes(mark)) ?? ",";

function roles({ name, key, junction }) {
  if (junction) return " · joins the rows of other tables";
  return [
    name.length ? ` · named by ${name.join(" and ")}` : " · no name",
    key.length ? ` · told apart by ${key.join(" and ")}` : " · no key",
  ];
}

/** One list gives a column's kind of value, or what it links to. */
function kindField(header, schema, all, say) {
  const { kind, unit } = schema.columns.find((column) => column.header === header);
  if (kind === "name") return h("span", { class: "kind" }, KINDS.text);
  const link = schema.links.find(({ columns }) => columns.includes(header));
  const links = new Map(
    [...all.flatMap((target) => linksTo(target, header)), ...(link ? [link] : [])].map((each) => [
      idOf(each),
      each,
    ]),
  );
  const isByName = ({ table, references }) =>
    all.some((each) => each.table === table && String(each.name) === String(references));
  const linkLabel = (each) =>
    labelOf({ name: "link", value: each.table }) + (isByName(each) ? ", by name" : "");
  const choices = {
    ...(kind === "empty" && { empty: "Empty" }),
    ...KINDS,
    ...(unit && { [kind]: `${KINDS[kind]} (${unit})` }),
    ...Object.fromEntries([...links].map(([id, each]) => [id, linkLabel(each)])),
  };
  const onchange = ({ target: { value } }) => say(kindCorrection(header, value, links.get(value), schema));
  const label = `Kind of ${header} in ${schema.table}`;
  const list = select(
    { class: "kind", "aria-label": label, "data-field": label, onchange },
    choices,
    link ? idOf(link) : kind,
  );
  return h("div", { ...fieldOf("link", schema.table), "data-column": header }, list);
}

/** A column can hold a row's key, or its name. */
function linksTo({ table, key, name }, header) {
  const ways = [key.length === 1 && key, name.length > 0 && name].filter(Boolean);
  return ways.map((references) => ({ columns: [header], table, references }));
}

const idOf = ({ table, references }) => JSON.stringify([table, references]);
const asSaid = ({ columns, table, references, label }) => ({ columns, table, references, label });

function kindCorrection(header, kind, link, schema) {
  const said = correctionsOf(schema.table);
  const kinds = Object.entries(said.kinds ?? {}).filter(([other]) => other !== header);
  const before = said.links ?? schema.links;
  const links = before.filter(({ columns }) => !columns.includes(header));
  // A list of links stands for all of them, so without a change the server goes on inferring.
  const relinks = link || links.length < before.length;
  if (link) links.push(link);
  if (kind in KINDS) kinds.push([header, kind]);
  return { kinds: Object.fromEntries(kinds), ...(relinks && { links: links.map(asSaid) }) };
}

function columnPicker(option, name, headers, chosen, pick) {
  const { label, about } = TABLE_OPTIONS[option];
  const box = (value, text, checked) =>
    choice({ value, checked, "data-field": `${option} ${name} ${value}` }, text);
  function onchange({ target, currentTarget: group }) {
    const columns = target.value ? ticked(group).filter(Boolean) : [];
    for (const input of group.elements)
      input.checked = input.value ? columns.includes(input.value) : !columns.length;
    pick(columns);
  }
  return h(
    "fieldset",
    { class: "ticks", onchange, ...fieldOf(option, name) },
    h("legend", null, label, " ", h("span", { class: "hint" }, about)),
    headers.map((header) => box(header, header, chosen?.includes(header) ?? false)),
    box("", h("em", null, "None"), chosen?.length === 0),
  );
}
