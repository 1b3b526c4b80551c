// A field that offers the graph's entities as a name is typed. It shows the name, and submits the chosen id.

import { withQuery } from "./address.js";
import { call } from "./api.js";
import { combobox } from "./combobox.js";
import { fill, h } from "./dom.js";

const OFFERS = 8;

export function entityField(label, { name, value, ...attributes }) {
  const meant = h("input", { type: "hidden", name, value });
  const about = h("span", { class: "about", id: `about-${name}`, dir: "auto" });
  const input = h("input", { ...attributes, value, "aria-describedby": about.id, oninput });

  function oninput() {
    meant.value = input.value;
    fill(about);
  }

  function take(entity) {
    [input.value, meant.value] = [entity.label, entity.id];
    fill(about, entity.about);
  }

  async function nameTheId() {
    const [first] = await entitiesCalled(value).catch(() => []);
    if (first?.match !== "id" || input.value !== value) return;
    // Only among its namesakes does it get the fact that tells it from them.
    const namesakes = await entitiesCalled(first.label).catch(() => []);
    if (input.value !== value) return;
    take(namesakes.find(({ id }) => id === first.id) ?? first);
    if (document.activeElement === input) input.select();
  }

  if (value) nameTheId();
  const offers = combobox(input, entitiesCalled, take);
  return h("div", { class: "picker" }, h("label", { class: "field" }, label, input), offers, about, meant);
}

export async function entitiesCalled(q, signal) {
  const path = withQuery("v1/entities", { q, limit: OFFERS });
  const { entities } = await call("GET", path, null, { signal, quiet: true });
  return entities.map((entity) => ({ ...entity, text: entity.label }));
}
