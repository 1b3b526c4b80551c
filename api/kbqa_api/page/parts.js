// The pieces that several views are made of.

import { address, go } from "./address.js";
import { announce, fill, h, styled } from "./dom.js";
import { invitation, isBuilding, isNoGraph, whenBuilt } from "./not-yet.js";
import { objectText } from "./numbers.js";

export function card(title, ...content) {
  return h("section", { class: "card", "aria-label": title }, h("h2", null, title), content);
}

/** Shows that work goes on, then what `render` makes of its result, or the server's reason for refusing. */
export function later(pending, render, renderError = failureOfView) {
  const place = h("div", { class: "later", "aria-busy": "true" });
  pending
    .then(render)
    .catch((error) =>
      isBuilding(error) ? whenBuilt(error, (again) => later(again, render, renderError)) : renderError(error),
    )
    .then((content) => fill(place, content).removeAttribute("aria-busy"));
  return place;
}

export const failure = ({ message }, ...more) =>
  h("p", { class: "notice failure", role: "alert" }, prose(message), more);
export const notice = (text) => h("p", { class: "notice" }, prose(text));
export const hint = (...content) => h("p", { class: "hint" }, content);

export const quietButton = (name, onclick) => h("button", { class: "quiet", type: "button", onclick }, name);

/** Offers to try again, unless the request itself was at fault. */
export function failureOfView(error) {
  if (isNoGraph(error)) return invitation();
  const retry = quietButton("Try again", () => go(location.hash));
  return failure(error, ![400, 403, 404, 422].includes(error.status) && retry);
}

/** The server's messages put a command to run in backticks. */
function prose(text) {
  return text.split(/`(kbqa [^`]*)`/).map((part, at) => (at % 2 ? h("code", null, part) : part));
}

/** A link to an entity's page, or a value's text. An id is never used as a URL, since it is the user's text. */
export function itemLink({ id, label }, text = label) {
  if (id === null) return h("span", { dir: "auto" }, text);
  const isNameless = label === id && /^(_:|urn:kbqa:)/.test(id);
  return h(
    "a",
    { dir: "auto", href: address("entity", { id }), "data-id": id },
    isNameless ? "unnamed" : text,
  );
}

/** A header is a text, or has its `content` among its attributes. Its `class` is that of the whole column. */
export function table(name, headers, rows) {
  const columns = headers.map((header) => (header.content ? header : { content: header }));
  const head = ({ content, ...attributes }) => h("th", { scope: "col", ...attributes }, content);
  const row = (cells) =>
    h(
      "tr",
      null,
      cells.map((cell, at) => h("td", { class: columns[at].class }, cell)),
    );
  const parts = [h("thead", null, h("tr", null, columns.map(head))), h("tbody", null, rows.map(row))];
  return h("div", { class: "table", tabindex: 0 }, h("table", { "aria-label": name }, parts));
}

export function triplesTable(name, triples) {
  const rows = triples.map(({ subject, relation, object }) => [
    itemLink(subject),
    h("span", { class: "relation", dir: "auto", title: relation.id }, relation.label),
    itemLink(object, objectText({ relation, object })),
  ]);
  return table(name, ["Subject", "Relation", "Object"], rows);
}

export function distinct(triples) {
  return [...new Map(triples.map((triple) => [JSON.stringify(triple), triple])).values()];
}

export function bar(share) {
  return h("span", { class: "bar", "aria-hidden": "true" }, styled(h("span"), { width: `${100 * share}%` }));
}

/** Browsers offer the clipboard only on HTTPS and loopback. */
export function copyButton(name, textNow) {
  if (!navigator.clipboard) return null;
  const button = quietButton(name, copy);
  async function copy() {
    const outcome = await navigator.clipboard.writeText(textNow()).then(
      () => "Copied",
      () => "Not allowed to copy",
    );
    announce(outcome);
    fill(button, outcome);
    setTimeout(() => fill(button, name), 1500);
  }
  return button;
}

/** Saves the Blob that `content` promises. A plain link could not carry the token. */
export function downloadButton(name, fileName, content) {
  const button = quietButton(name, () => attempt(button, place, save));
  const place = h("div", { class: "outcome" });
  async function save() {
    const href = URL.createObjectURL(await content());
    h("a", { href, download: fileName }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  return h("div", { class: "download" }, button, place);
}

/** Does a button's work once at a time, and shows in `place` why it failed. A disabled one would lose the focus. */
export async function attempt(button, place, work) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = "true";
  fill(place);
  await work().catch((error) => fill(place, failure(error)));
  button.ariaDisabled = null;
}

export function questionChips(questions) {
  const chip = (q) => h("li", null, h("a", { dir: "auto", href: address("ask", { q }) }, q));
  return h("ul", { class: "chips", "aria-label": "Example questions" }, questions.map(chip));
}

/** Entities with what tells them apart. `aside` gives a few words to put beside each. */
export function entityList(entities, aside = () => null, link = itemLink) {
  const about = (entity) => entity.about ?? entity.description;
  const row = (entity) =>
    h(
      "li",
      null,
      h("div", null, link(entity), h("span", { class: "about", dir: "auto" }, about(entity))),
      h("span", { class: "hint" }, aside(entity)),
    );
  return h("ul", { class: "entities" }, entities.map(row));
}
