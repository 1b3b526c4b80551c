// Shows the view that the address names.

import { currentAddress } from "./address.js";
import { askView } from "./ask.js";
import { dataView } from "./data.js";
import { fill } from "./dom.js";
import { entityView } from "./entity.js";
import { exploreView } from "./explore.js";

const VIEWS = new Map([
  ["ask", { section: "#ask", render: askView }],
  ["explore", { section: "#explore", render: exploreView }],
  ["entity", { section: "#explore", render: entityView }],
  ["data", { section: "#data", render: dataView }],
]);
const main = document.querySelector("main");

function show() {
  const { view, parameters } = currentAddress();
  const { section, render } = VIEWS.get(view) ?? VIEWS.get("ask");
  for (const link of document.querySelectorAll(".top nav a")) {
    link.ariaCurrent = link.getAttribute("href") === section ? "page" : null;
  }
  fill(main, render(parameters));
  scrollTo(0, 0);
  // On a touch screen, a focused field would raise a keyboard over the result.
  const field = matchMedia("(pointer: coarse)").matches ? null : main.querySelector("[data-focus]");
  (field ?? main).focus({ preventScroll: true });
}

function jumpToField(event) {
  const field = main.querySelector("[data-focus]");
  if (event.key !== "/" || event.target.matches("input") || !field) return;
  event.preventDefault();
  field.focus();
}

main.tabIndex = -1;
addEventListener("hashchange", show);
addEventListener("keydown", jumpToField);
show();
