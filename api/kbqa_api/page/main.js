// Shows the view that the address names.

import { address, currentAddress } from "./address.js";
import { askView } from "./ask.js";
import { dataView } from "./data.js";
import { fill } from "./dom.js";
import { entityView } from "./entity.js";
import { exploreView } from "./explore.js";
import { glossaryView } from "./glossary.js";
import { tellFollowers, withoutPaging } from "./paging.js";
import { enterEntry, focusOn, restore } from "./places.js";

const VIEWS = new Map([
  ["ask", { section: "#ask", render: askView }],
  ["explore", { section: "#explore", render: exploreView }],
  ["entity", { section: "#explore", render: entityView }],
  ["glossary", { section: "#glossary", render: glossaryView }],
  ["data", { section: "#data", render: dataView }],
]);
const main = document.querySelector("main");

function show(event) {
  const place = enterEntry();
  const staysInView =
    event && event.oldURL !== location.href && viewAt(event.oldURL) === viewAt(location.href);
  // A shorter page of rows would otherwise pull the window up.
  main.style.minHeight = staysInView ? `${main.offsetHeight}px` : "";
  if (staysInView) tellFollowers();
  else render();
  if (place) restore(place);
}

function viewAt(url) {
  const { view, parameters } = currentAddress(url);
  return address(view, withoutPaging(parameters));
}

function render() {
  const { view, parameters } = currentAddress();
  const chosen = VIEWS.get(view) ?? VIEWS.get("ask");
  for (const link of document.querySelectorAll(".top nav a")) {
    link.ariaCurrent = link.getAttribute("href") === chosen.section ? "page" : null;
  }
  fill(main, chosen.render(parameters));
  scrollTo(0, 0);
  const field = main.querySelector("[data-focus]");
  // What is typed next takes the place of what the field holds.
  if (focusOn(field)) field.select?.();
  else focusOn(main);
}

function jumpToField(event) {
  const field = main.querySelector("[data-focus]");
  if (event.key !== "/" || event.target.matches("input, textarea, select") || !field) return;
  event.preventDefault();
  field.focus();
}

main.tabIndex = -1;
addEventListener("hashchange", show);
addEventListener("keydown", jumpToField);
show();
