// A field that offers completions as the user types. An offer is taken only once it has been chosen.

import { announce, counted, fill, h } from "./dom.js";

const PAUSE_MILLISECONDS = 100;
let made = 0;

/**
 * Gives the list to put after the `input`. `search(text, signal)` gives the offers, each with a `text` and
 * perhaps an `about`; `take` gets the chosen one.
 */
export function combobox(input, search, take) {
  const id = `offers-${(made += 1)}`;
  const list = h("ul", { id, class: "offers", role: "listbox", "aria-label": "Suggestions" });
  let [offers, chosen, searching, timer] = [[], -1, new AbortController()];

  function show(found) {
    offers = found;
    fill(list, offers.map(option)).hidden = !offers.length;
    input.ariaExpanded = String(!list.hidden);
    choose(-1);
  }

  function option(offer, at) {
    const about = offer.about && h("span", { class: "about", dir: "auto" }, offer.about);
    const attributes = { id: `${id}-${at}`, role: "option", onclick: () => accept(offer) };
    return h("li", attributes, h("span", { dir: "auto" }, marked(offer.text, input.value)), about);
  }

  function choose(at) {
    chosen = at;
    [...list.children].forEach((each, place) => (each.ariaSelected = String(place === at)));
    if (at < 0) return input.removeAttribute("aria-activedescendant");
    input.setAttribute("aria-activedescendant", list.children[at].id);
    list.children[at].scrollIntoView({ block: "nearest" });
  }

  function stop() {
    clearTimeout(timer);
    searching.abort();
  }

  function close() {
    stop();
    show([]);
  }

  function accept(offer) {
    close();
    input.value = offer.text;
    take(offer);
  }

  async function offer() {
    const { signal } = (searching = new AbortController());
    // Offers are only a help: if the search fails, submitting the form gives the reason.
    const found = input.value.trim() ? await search(input.value, signal).catch(() => []) : [];
    if (signal.aborted || !input.isConnected) return;
    show(found);
    if (found.length) announce(counted(found.length, "suggestion"));
  }

  function offerSoon() {
    stop();
    choose(-1);
    timer = setTimeout(offer, PAUSE_MILLISECONDS);
  }

  /** The typed text lies between the last offer and the first. The list must not change under the user. */
  function move(step) {
    if (!offers.length) return offerSoon();
    stop();
    choose(((chosen + 1 + step + offers.length + 1) % (offers.length + 1)) - 1);
  }

  function onkeydown(event) {
    const actions = {
      ArrowDown: () => move(1),
      ArrowUp: () => move(-1),
      Escape: close,
      Enter: () => accept(offers[chosen]),
    };
    if (event.isComposing || !actions[event.key]) return;
    if (event.key === "Enter" && chosen < 0) return close();
    event.preventDefault();
    actions[event.key]();
  }

  const attributes = { role: "combobox", "aria-autocomplete": "list", "aria-controls": id };
  for (const [name, value] of Object.entries(attributes)) input.setAttribute(name, value);
  input.addEventListener("input", offerSoon);
  input.addEventListener("keydown", onkeydown);
  input.addEventListener("blur", close);
  // A click on an offer would otherwise take the focus, and close the list first.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  show([]);
  return list;
}

/** What an offer adds to the typed text is set in bold. */
function marked(text, typed) {
  let same = 0;
  while (
    same < Math.min(text.length, typed.length) &&
    text[same].toLowerCase() === typed[same].toLowerCase()
  ) {
    same += 1;
  }
  return [text.slice(0, same), h("strong", null, text.slice(same))];
}
