// A field that offers the graph's entities as a name is typed, so that namesakes can be told apart.

import { get } from "./api.js";
import { fill, h } from "./dom.js";

const PAUSE_MILLISECONDS = 200;
const OFFERS = 8;

export function entityInput(attributes) {
  const list = h("datalist", { id: `offers-${attributes.name}` });
  const input = h("input", { ...attributes, list: list.id, oninput });
  let timer;

  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(offer, PAUSE_MILLISECONDS, input.value.trim());
  }

  async function offer(q) {
    // Offers are only a help: if the search fails, submitting the form gives the reason.
    const found = q && (await get("v1/entities", { q, limit: OFFERS }).catch(() => null));
    if (found && q === input.value.trim())
      fill(
        list,
        found.entities.map((each) => option(each, found.entities)),
      );
  }

  return [input, list];
}

/** Fills in the name, or the id if another entity has that name too. */
function option({ id, label, description, types }, all) {
  const about = description || types.join(", ");
  const isShared = all.some((other) => other.id !== id && other.label.toLowerCase() === label.toLowerCase());
  return h("option", isShared ? { value: id, label: `${label}: ${about}` } : { value: label, label: about });
}
