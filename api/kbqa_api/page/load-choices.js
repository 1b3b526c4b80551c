// The fields that hold for a whole load: what becomes of the stored data, and the rarer options.

import { h } from "./dom.js";
import { choice, fieldOf, ticked } from "./load-fields.js";
import { LOAD_OPTIONS, MODES } from "./load-options.js";

const inputs = {};

export const modes = h(
  "fieldset",
  { class: "modes" },
  h("legend", null, "What about the data that is already here?"),
  Object.entries(MODES).map(([value, { label, about }]) =>
    h(
      "div",
      fieldOf(value),
      choice({ type: "radio", name: "mode", value, checked: value === "add" }, label, about),
    ),
  ),
);

export const moreOptions = h(
  "details",
  null,
  h("summary", null, "More options"),
  h("div", { class: "fields wide" }, Object.entries(LOAD_OPTIONS).map(field)),
);

/** As a job takes them. */
export function loadChoices() {
  function entry([name, { isSwitch, list }]) {
    const { checked, value } = inputs[name];
    if (list)
      return [
        list,
        value
          .split(",")
          .map((each) => each.trim())
          .filter(Boolean),
      ];
    return [name, isSwitch ? checked : value.trim() || null];
  }
  return { mode: ticked(modes)[0], ...Object.fromEntries(Object.entries(LOAD_OPTIONS).map(entry)) };
}

/** It was allowed for what the user saw then, and must not hold for something else unnoticed. */
export function forgetForce() {
  inputs.force.checked = false;
}

function field([name, { label, about, isSwitch }]) {
  const element = isSwitch
    ? choice({}, label, about)
    : h("label", { class: "field" }, label, h("input", { autocomplete: "off" }));
  inputs[name] = element.querySelector("input");
  return h("div", fieldOf(name), element);
}
