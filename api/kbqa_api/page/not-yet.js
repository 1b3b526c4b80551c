// What a view shows in the place of something that the server does not have yet.

import { pause } from "./api.js";
import { fill, h } from "./dom.js";

const POLL_MILLISECONDS = 1000;

export const isNoGraph = (error) => error.type === "urn:kbqa:problem:no-graph";
export const isBuilding = (error) => error.type === "urn:kbqa:problem:building";

export function invitation() {
  return h(
    "div",
    { class: "invitation" },
    h("p", null, "There is no data here yet. Load a spreadsheet, a database or a graph, and ask about it."),
    h("a", { class: "button", href: "#data" }, "Load data"),
  );
}

/** Says that an index is being made, and then shows what `finish` makes of the repeated call's promise. */
export function whenBuilt(error, finish) {
  const place = h("div", { class: "stack" }, h("p", { class: "notice", role: "status" }, error.message));
  async function retry() {
    await pause(POLL_MILLISECONDS);
    if (!place.isConnected) return;
    const pending = error.again();
    if (await pending.then(() => false, isBuilding)) retry();
    else fill(place, finish(pending));
  }
  retry();
  return place;
}
