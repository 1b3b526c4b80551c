// The fields of a load, and the server's messages, whose options lead to those fields.

import { h } from "./dom.js";
import { labelOf } from "./load-options.js";

/** Makes an element the field of an option, for a file or a table if one is given. */
export const fieldOf = (name, subject = "") => ({ "data-option": name, "data-for": subject });

export function select(attributes, choices, value = "") {
  const option = ([key, label]) => h("option", { value: key, selected: key === value }, label);
  return h("select", attributes, Object.entries(choices).map(option));
}

export function choice(attributes, label, about = null) {
  const text = h("span", { dir: "auto" }, label, about && h("span", { class: "hint" }, about));
  return h("label", { class: "choice" }, h("input", { type: "checkbox", ...attributes }), text);
}

export const ticked = (group) => [...group.querySelectorAll("input:checked")].map(({ value }) => value);

/** A message's parts. Inside `form`, each option is a button that sets its field, or else goes to it. */
export function worded(parts, form = null) {
  const named = (option) =>
    form
      ? h("button", { class: "option", type: "button", onclick: () => follow(option, form) }, labelOf(option))
      : h("strong", null, labelOf(option));
  return parts.map((part) => (part.name ? named(part) : part));
}

/** Opens and marks the fields that these parts ask for, and no others. */
export function pointAt(parts, form) {
  for (const field of form.querySelectorAll(".asked")) field.classList.remove("asked");
  for (const field of parts.map((part) => part.name && find(part, form)).filter(Boolean)) {
    reveal(field);
    field.classList.add("asked");
  }
}

function find({ name, file, table, column }, form) {
  const isIt = ({ dataset }) => dataset.option === name && (!column || dataset.column === column);
  const fields = [...form.querySelectorAll("[data-option]")].filter(isIt);
  return fields.find(({ dataset }) => [file, table, ""].includes(dataset.for)) ?? fields[0];
}

function reveal(field) {
  for (let part = field; part; part = part.parentElement) {
    if (part.matches("details")) part.open = true;
  }
}

function follow(option, form) {
  const field = find(option, form);
  if (!field) return;
  reveal(field);
  const inputs = [...field.querySelectorAll("input, select")];
  const input = inputs.find(({ value }) => value === option.value) ?? inputs[0];
  input?.focus();
  if (!input || !(option.value || input.type === "radio")) return;
  // A table whose key is also its name is only listed "by name".
  const isMeant = ({ text }) => [labelOf(option), `${labelOf(option)}, by name`].includes(text);
  if (input.matches("select")) input.value = [...input.options].find(isMeant)?.value ?? option.value;
  else for (const each of inputs) each.checked = each === input;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}
