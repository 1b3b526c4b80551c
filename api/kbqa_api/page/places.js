// Where the user was in each entry of the history. The browser cannot go back there, since a view fills late.

const CONTROLS = "a, button, input, select, textarea, [tabindex]";
const main = document.querySelector("main");
const places = new Map();
let entry = null;
let focused = null;

history.scrollRestoration = "manual";
// A browser may drop the focus as it follows a link, before the view hears of that.
main.addEventListener("focusin", ({ target }) => (focused = target));

/** Call it when the address has changed, and the view not yet. Gives the place, if the user has come back. */
export function enterEntry() {
  const left = entry;
  const tables = [...main.querySelectorAll(".table")].map((each) => [each.scrollLeft, each.scrollTop]);
  places.set(left, { top: scrollY, tables, findFocus: finderOf(focused, main) });
  entry = history.state?.entry ?? Math.random();
  history.replaceState({ entry }, "");
  return entry !== left && places.get(entry);
}

export async function restore({ top, tables, findFocus }) {
  const [own, first] = [entry, document.activeElement];
  const typed = first.value;
  do await new Promise(requestAnimationFrame);
  while (own === entry && main.querySelector("[aria-busy]"));
  if (own !== entry || first.value !== typed) return;
  main.querySelectorAll(".table").forEach((each, at) => each.scrollTo(...(tables[at] ?? [0, 0])));
  focusOn(findFocus());
  scrollTo(0, top);
}

/** Gives a function that finds the like of a control, once `within` has been filled anew. */
export function finderOf(control, within) {
  if (!within.contains(control)) return () => null;
  const alike = () =>
    [...within.querySelectorAll(CONTROLS)].filter((each) => nameOf(each) === nameOf(control));
  const at = alike().indexOf(control);
  return () => alike()[at];
}

const nameOf = (control) =>
  control.getAttribute("href") || control.ariaLabel || control.name || control.textContent;

/** On a touch screen, a focused field would raise a keyboard over the result. */
export function focusOn(control) {
  if (!control || (control.matches("input") && matchMedia("(pointer: coarse)").matches)) return false;
  control.focus({ preventScroll: true });
  return true;
}
