// The pieces that several views are made of.

import { address, go } from "./address.js";
import { announce, fill, h, number } from "./dom.js";

export function card(title, ...content) {
  return h("section", { class: "card", "aria-label": title }, h("h2", null, title), content);
}

/** Shows that work goes on, then what `render` makes of its result, or the server's reason for refusing. */
export function later(pending, render, renderError = failureOfView) {
  const place = h("div", { class: "later", "aria-busy": "true" });
  pending
    .then(render)
    .catch(renderError)
    .then((content) => fill(place, content).removeAttribute("aria-busy"));
  return place;
}

export const failure = ({ message }, ...more) =>
  h("p", { class: "notice failure", role: "alert" }, prose(message), more);
export const notice = (text) => h("p", { class: "notice" }, prose(text));
export const hint = (...content) => h("p", { class: "hint" }, content);

/** Offers to try again, unless the request itself was at fault. */
export function failureOfView(error) {
  const retry = h(
    "button",
    { class: "quiet", type: "button", onclick: () => go(location.hash) },
    "Try again",
  );
  return failure(error, ![400, 404, 422].includes(error.status) && retry);
}

/** The server's messages put a command to run in backticks. */
function prose(text) {
  return text.split(/`(kbqa [^`]*)`/).map((part, at) => (at % 2 ? h("code", null, part) : part));
}

/** A link to an entity's page, or a value's text. An id is never used as a URL, since it is the user's text. */
export function itemLink({ id, label }) {
  return h(
    id === null ? "span" : "a",
    { dir: "auto", href: id !== null && address("entity", { id }) },
    label,
  );
}

export function table(name, headers, rows) {
  return h(
    "div",
    { class: "table", tabindex: 0 },
    h(
      "table",
      { "aria-label": name },
      h(
        "thead",
        null,
        h(
          "tr",
          null,
          headers.map((header) => h("th", { scope: "col" }, header)),
        ),
      ),
      h(
        "tbody",
        null,
        rows.map((cells) =>
          h(
            "tr",
            null,
            cells.map((cell) => h("td", null, cell)),
          ),
        ),
      ),
    ),
  );
}

export function triplesTable(name, triples) {
  const rows = triples.map(({ subject, relation, object }) => [
    itemLink(subject),
    h("span", { class: "relation", dir: "auto", title: relation.id }, relation.label),
    itemLink(object),
  ]);
  return table(name, ["Subject", "Relation", "Object"], rows);
}

export function distinct(triples) {
  return [...new Map(triples.map((triple) => [JSON.stringify(triple), triple])).values()];
}

/** Links to the pages before and after this one. `addressAt` gives the address of an offset. */
export function pager({ offset, size, total }, addressAt) {
  if (offset === 0 && total <= size) return null;
  const end = Math.min(offset + size, total);
  const before = Math.max(Math.min(offset, total) - size, 0);
  return h(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    hint(offset < total ? `${number(offset + 1)}–${number(end)}` : "None", ` of ${number(total)}`),
    offset > 0 && h("a", { class: "button", href: addressAt(before) }, "Previous"),
    end < total && h("a", { class: "button", href: addressAt(end) }, "Next"),
  );
}

export function bar(share) {
  const filled = h("span");
  filled.style.width = `${100 * share}%`;
  return h("span", { class: "bar", "aria-hidden": "true" }, filled);
}

/** Browsers offer the clipboard only on HTTPS and loopback. */
export function copyButton(name, text) {
  if (!navigator.clipboard) return null;
  const button = h("button", { class: "quiet", type: "button", onclick: copy }, name);
  async function copy() {
    const outcome = await navigator.clipboard.writeText(text).then(
      () => "Copied",
      () => "Not allowed to copy",
    );
    announce(outcome);
    fill(button, outcome);
    setTimeout(() => fill(button, name), 1500);
  }
  return button;
}

export function questionChips(questions) {
  const chip = (q) => h("li", null, h("a", { dir: "auto", href: address("ask", { q }) }, q));
  return h("ul", { class: "chips", "aria-label": "Example questions" }, questions.map(chip));
}

/** Entities with what tells them apart. `aside` gives a few words to put beside each. */
export function entityList(entities, aside = () => null) {
  const row = (entity) =>
    h(
      "li",
      null,
      h("div", null, itemLink(entity), hint(entity.description || entity.types?.join(", "))),
      h("span", { class: "hint" }, aside(entity)),
    );
  return h("ul", { class: "entities" }, entities.map(row));
}
