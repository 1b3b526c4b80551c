// What this knowledge base has been taught: its corrections, defined words and aliases.

import { call, get, post } from "./api.js";
import { announce, fill, h, number } from "./dom.js";
import { select } from "./load-fields.js";
import { toldApart } from "./namesakes.js";
import { attempt, card, downloadButton, hint, later, quietButton } from "./parts.js";
import { removeEntry } from "./teaching.js";

const SECTIONS = {
  corrections: ["Corrections", "None yet. Press Teach under a reply to put it right."],
  definitions: ["Defined words", "None yet."],
  aliases: ["Aliases", "None yet."],
};
const MEANINGS = 'A formula over columns, or a question such as "orders shipped after their required date".';
const ALIAS_KINDS = {
  any: "Whatever has that name",
  value: "A value in a column",
  reverse: "A link, read backwards",
};

export function glossaryView() {
  document.title = "Glossary · kbqa";
  const lead = h(
    "p",
    { class: "lead" },
    "Your own words and corrections. They hold for everyone who asks here.",
  );
  return [
    h("header", { class: "heading" }, h("h1", null, "Glossary"), lead),
    later(get("v1/glossary"), editor),
  ];
}

function editor(glossary) {
  const [lists, outcome] = [h("div", { class: "stack" }), h("div", { class: "outcome", tabindex: -1 })];
  const show = (all) =>
    fill(
      lists,
      Object.keys(SECTIONS).map((name) => section(name, all[name], removeButton)),
    );

  async function changed(...told) {
    show(await get("v1/glossary"));
    announce(told[0]);
    fill(outcome, h("p", { class: "notice success" }, told)).focus();
  }

  function removeButton(entry, name) {
    const undo = quietButton("Undo", () => attempt(undo, outcome, putBack));
    const putBack = () =>
      post("v1/glossary", { [name]: [entry] }).then(() => changed(`Put back: ${entry.text}`));
    const remove = () => removeEntry(entry.id).then(() => changed(`Removed: ${entry.text}`, undo));
    const button = quietButton("Remove", () => attempt(button, outcome, remove));
    button.ariaLabel = `Remove ${entry.text}`;
    return button;
  }

  show(glossary);
  const tools = h("div", { class: "stack" }, defineCard(changed), aliasCard(changed), fileCard(changed));
  return [outcome, h("div", { class: "split wide-first top-aligned" }, lists, tools)];
}

function section(name, entries, removeButton) {
  const [title, none] = SECTIONS[name];
  const row = (entry) =>
    h(
      "li",
      null,
      h(
        "div",
        { dir: "auto" },
        entry.text,
        entry.problem && h("p", { class: "misfit" }, `Not in use: ${entry.problem}`),
      ),
      removeButton(entry, name),
    );
  const count = entries.length > 0 && ` (${number(entries.length)})`;
  const list = entries.length ? h("ul", { class: "entities glossary" }, entries.map(row)) : hint(none);
  return h("section", { class: "card", "aria-label": title }, h("h2", null, title, count), list);
}

function field(label, name, placeholder) {
  const input = h("input", { name, placeholder, required: true, autocomplete: "off" });
  return h("label", { class: "field" }, label, input);
}

/** `send` gets the values of the fields, and gives what to say. */
function entryForm(fields, action, send, changed) {
  const [save, outcome] = [h("button", { class: "primary" }, action), h("div", { class: "outcome" })];
  async function submit() {
    const told = await send(Object.fromEntries(new FormData(form)));
    form.reset();
    await changed(told);
  }
  function onsubmit(event) {
    event.preventDefault();
    attempt(save, outcome, submit);
  }
  const form = h("form", { class: "stack", onsubmit }, fields, outcome, h("div", null, save));
  return form;
}

function defineCard(changed) {
  const fields = [field("Word", "name", "revenue"), field("Means", "expression", "unit price * quantity")];
  const define = (definition) => post("v1/define", definition).then(() => `Defined: ${definition.name}`);
  return card("Define a word", entryForm([fields, hint(MEANINGS)], "Define", define, changed));
}

function aliasCard(changed) {
  const [target, choices] = [field("Stands for", "target", "UK"), h("div", { class: "stack", hidden: true })];
  const kind = h("label", { class: "field" }, "It is", select({ name: "kind" }, ALIAS_KINDS, "any"));
  const offer = (candidates) => (fill(choices, candidates.map(candidate)).hidden = !candidates.length);
  for (const each of [target, kind]) each.addEventListener("input", () => offer([]));
  async function add({ chosen, ...alias }) {
    try {
      await post("v1/glossary/aliases", { ...alias, target: chosen ?? alias.target });
    } catch (error) {
      offer(error.problem?.candidates ?? []);
      await toldApart(choices);
      throw error;
    }
    offer([]);
    return `Added: ${alias.name}`;
  }
  const fields = [field("Your word", "name", "Britain"), target, kind, choices];
  return card("Add an alias", entryForm(fields, "Add", add, changed));
}

function candidate({ id, label, about }) {
  const input = h("input", { type: "radio", name: "chosen", value: id, required: true });
  const name = h("span", { dir: "auto", "data-id": id }, label);
  return h(
    "label",
    { class: "choice" },
    input,
    h("span", null, name, " ", h("span", { class: "about" }, about)),
  );
}

function fileCard(changed) {
  const content = () => get("v1/glossary").then((all) => new Blob([`${JSON.stringify(all, null, 2)}\n`]));
  const input = h("input", { type: "file", accept: ".json", hidden: true, onchange });
  const [choose, outcome] = [quietButton("Import", () => input.click()), h("div", { class: "outcome" })];
  function onchange() {
    const [file] = input.files;
    const send = async () => {
      await call("POST", "v1/glossary", file);
      await changed(`Imported ${file.name}`);
    };
    // Emptied, so that the same file can be chosen again once it is mended.
    attempt(choose, outcome, send).then(() => (input.value = ""));
  }
  return card(
    "As a file",
    hint("Keep a copy, or take it to another knowledge base. An import adds to what is here."),
    h("div", { class: "row" }, downloadButton("Export", "glossary.json", content), choose, input),
    outcome,
  );
}
