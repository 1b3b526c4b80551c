// A reading in words.

import { h, percent } from "./dom.js";

const REVERSED = " (reversed)";

/** `named` makes an element of the subject. */
export function readingText({ mention, subject, about, asks }, named = plain) {
  const headline = (...parts) => h("p", { class: "reading", dir: "auto" }, parts);
  const caption = (...parts) => h("p", { class: "about", dir: "auto" }, parts);
  const phrase = asks.charAt(0).toUpperCase() + asks.slice(1);
  // Where the question names nothing, the subject is only a relation, which has no page.
  if (!mention) return headline(phrase);
  // A query's words hold its subject already.
  if (/^(the|whether|what|when|each|those) /.test(asks) || asks.includes(subject.label)) {
    return [headline(phrase), about && caption(named(subject), `: ${about}`)];
  }
  return [headline(named(subject), asks.split(" / ").map(step)), about && caption(about)];
}

/** A reading among others to choose from. */
export function choice(reading) {
  return [h("div", null, readingText(reading)), h("span", { class: "hint" }, percent(reading.confidence))];
}

const plain = ({ label }) => h("span", { dir: "auto" }, label);

function step(words) {
  const isReversed = words.endsWith(REVERSED);
  const arrow = h("span", { class: "arrow", "aria-hidden": "true" }, isReversed ? "←\u00a0" : "→\u00a0");
  if (!isReversed) return [" ", arrow, words];
  return [" ", arrow, words.slice(0, -REVERSED.length), h("span", { class: "unseen" }, REVERSED)];
}
