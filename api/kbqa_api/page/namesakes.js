// Tells apart the things in a list that share a name. The server is asked only where there are some.

import { post } from "./api.js";
import { fill, h } from "./dom.js";

const MOST = 200;

/** Puts a fact under each link whose name another thing in the element has too, and gives the element. */
export async function toldApart(element) {
  const links = [...element.querySelectorAll("[data-id]")];
  const nameOf = (link) => link.textContent.toLowerCase();
  const shared = links.filter((a) =>
    links.some((b) => a.dataset.id !== b.dataset.id && nameOf(a) === nameOf(b)),
  );
  if (!shared.length) return element;
  const ids = [...new Set(shared.map((link) => link.dataset.id))].slice(0, MOST);
  // The list is worth showing without them.
  const { about } = await post("v1/namesakes", { ids }).catch(() => ({ about: {} }));
  for (const link of shared.filter(({ dataset }) => Object.hasOwn(about, dataset.id))) {
    const text = about[link.dataset.id];
    const place = link.parentElement.querySelector(".about") ?? h("span", { class: "about", dir: "auto" });
    link.after(fill(place, text));
    place.title = text;
  }
  return element;
}
