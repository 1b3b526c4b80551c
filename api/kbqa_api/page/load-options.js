// What the page calls each option of a load. The keys are the names that the server's messages give them.

export const MODES = {
  add: { label: "Add", about: "Add what is new, and update rows that have a key." },
  append: { label: "Append", about: "These are further rows. Keep those that are stored." },
  refresh: {
    label: "Refresh",
    about: "Make these tables match the files. Other rows of theirs are deleted.",
  },
  replace: { label: "Replace", about: "Delete all the stored data, and keep only these files." },
};

export const FORMATS = {
  table: "A table",
  triples: "Triples in three columns",
  csv: "CSV",
  tsv: "Tab-separated text",
  xlsx: "Excel workbook",
  sqlite: "SQLite database",
  json: "JSON",
  jsonl: "JSON Lines",
  parquet: "Parquet",
  turtle: "Turtle",
  ntriples: "N-Triples",
  nquads: "N-Quads",
  trig: "TriG",
  rdfxml: "RDF/XML",
  jsonld: "JSON-LD",
  ndjsonld: "JSON-LD, one a line",
  graphml: "GraphML",
};

/** `reshapes` marks those that can change which tables and columns there are. */
export const FILE_OPTIONS = {
  encoding: {
    label: "Encoding",
    reshapes: true,
    choices: {
      cp1252: "Western (Windows)",
      "utf-16": "UTF-16",
      cp1250: "Central Europe (Windows)",
      cp1251: "Cyrillic (Windows)",
      cp1253: "Greek (Windows)",
      cp1254: "Turkish (Windows)",
      cp1255: "Hebrew (Windows)",
      cp1256: "Arabic (Windows)",
      cp1257: "Baltic (Windows)",
      cp1258: "Vietnamese (Windows)",
      cp874: "Thai (Windows)",
      mac_roman: "Western (Mac)",
      cp850: "Western (DOS)",
      iso8859_15: "Latin-9",
      iso8859_2: "Latin-2",
      cp932: "Japanese (Shift JIS)",
      gb18030: "Simplified Chinese",
      cp950: "Traditional Chinese",
      cp949: "Korean",
    },
    unset: "UTF-8",
  },
  separator: {
    label: "Separator",
    reshapes: true,
    choices: {
      ",": "Comma",
      ";": "Semicolon",
      "\t": "Tab",
      "|": "Bar",
      ":": "Colon",
      " ": "Space",
      "~": "Tilde",
      "^": "Caret",
    },
  },
  date_order: { label: "Date order", choices: { dmy: "Day first (31/12)", mdy: "Month first (12/31)" } },
  decimal: { label: "Decimals", choices: { point: "Point (1,234.5)", comma: "Comma (1.234,5)" } },
  format: { label: "Format", reshapes: true, choices: FORMATS },
  sheet: { label: "Sheets or tables", reshapes: true },
};

export const TABLE_OPTIONS = {
  name: { label: "Name", about: "What you call a row in a question." },
  key: { label: "Key", about: "What tells one row from another. With none, all its cells do." },
  lists: { label: "Lists", about: "The columns with several values in a cell, such as red; green." },
};

/** `list` is the field of a request that takes several, which are typed with commas between. */
export const LOAD_OPTIONS = {
  force: { label: "Load anyway", about: "Even if much of the stored data would be lost.", isSwitch: true },
  strict: { label: "Stop at a bad line", about: "Otherwise it is left out, and listed.", isSwitch: true },
  forget_name_predicates: {
    label: "Forget naming relations",
    about: "On replacing, drop those that earlier loads gave.",
    isSwitch: true,
  },
  value_predicate: { label: "Relations that give values", list: "value_predicates" },
  name_predicate: { label: "Relations that give names", list: "name_predicates" },
  language: { label: "Only these languages, such as en", list: "languages" },
  skip_predicate: { label: "Relations to leave out", list: "skip_predicates" },
  base: { label: "Base address of relative ids" },
};

const ALL = { ...MODES, ...FILE_OPTIONS, ...TABLE_OPTIONS, ...LOAD_OPTIONS };

export function labelOf({ name, value }) {
  if (name === "link") return `Link to ${value}`;
  const { label, choices } = ALL[name] ?? { label: name.replaceAll("_", " ") };
  return value ? (choices?.[value] ?? `${label}: ${value}`) : label;
}
