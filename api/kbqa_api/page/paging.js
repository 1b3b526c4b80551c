// The parts of a view that are paged, sorted or filtered in place, while the rest stays as it is.

import { change, currentAddress } from "./address.js";
import { announce, fill, h, number } from "./dom.js";
import { failureOfView, hint } from "./parts.js";
import { finderOf, focusOn } from "./places.js";

export const PAGE_SIZE = 50;

export const withoutPaging = ({ offset, sort, row, triples, relation, ...others }) => others;

export function tellFollowers() {
  for (const each of document.querySelectorAll("[data-follows]")) each.dispatchEvent(new Event("address"));
}

/** Calls `update` with the address's parameters: now, and whenever they change within the view. */
export function follow(element, update) {
  const call = () => update(currentAddress().parameters);
  element.toggleAttribute("data-follows", true);
  element.addEventListener("address", call);
  call();
  return element;
}

/** Shows what `load` makes of the parameters with these names. The last content stays until the next is there. */
export function following(names, load) {
  const place = h("div", { class: "later" });
  let wanted, shown;
  return follow(place, async (parameters) => {
    const own = JSON.stringify(names.map((name) => parameters[name]));
    if (own === wanted) return;
    wanted = own;
    place.ariaBusy = "true";
    const [content, fault] = await load(parameters).then(
      (content) => [content],
      (error) => [shown, failureOfView(error)],
    );
    if (own !== wanted) return;
    const findFocus = finderOf(document.activeElement, place);
    const sideways = place.querySelector(".table")?.scrollLeft;
    fill(place, fault, content).ariaBusy = null;
    place.querySelector(".table")?.scrollTo(sideways, 0);
    focusOn(findFocus());
    if (shown && !fault) announce(place.querySelector(".pager .hint")?.textContent ?? "");
    shown = content;
  });
}

/** Buttons that set the `parameter` to another offset. Both stay at either end, and so keep the focus. */
export function pager(name, { offset, total }, parameter = "offset") {
  const end = Math.min(offset + PAGE_SIZE, total);
  const before = Math.max(Math.min(offset, total) - PAGE_SIZE, 0);
  const button = (text, to, isOn) =>
    h(
      "button",
      { type: "button", "aria-disabled": String(!isOn), onclick: () => isOn && change({ [parameter]: to }) },
      text,
    );
  if (offset === 0 && total <= PAGE_SIZE) return null;
  return h(
    "nav",
    { class: "pager", "aria-label": `Pages of ${name}` },
    hint(offset < total ? `${number(offset + 1)}–${number(end)}` : "None", ` of ${number(total)}`),
    button("Previous", before, offset > 0),
    button("Next", end, end < total),
  );
}
