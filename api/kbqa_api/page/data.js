// The graph's size and relations, around the card that loads data.

import { call, get, pause } from "./api.js";
import { fill, h, number } from "./dom.js";
import { isNoGraph } from "./not-yet.js";
import { bar, card, failureOfView, later, table } from "./parts.js";
import { showHasGraph, showStatus, uploadCard } from "./upload.js";

const FIGURES = { triples: "Triples", facts: "Facts", entities: "Entities", relations: "Relations" };
const STATUS_MILLISECONDS = 1500;
const BUILDING =
  "Finding by description and similar things are being prepared. Questions can be asked meanwhile.";

export function dataView() {
  document.title = "Data · kbqa";
  const [sizes, relations] = [h("div"), h("div")];
  const building = h("p", { class: "notice building", role: "status" });
  function refresh() {
    const stats = get("v1/stats");
    stats
      .then(
        () => true,
        (error) => !isNoGraph(error),
      )
      .then(showHasGraph);
    fill(
      sizes,
      later(stats, figures, (error) => (isNoGraph(error) ? welcome() : failureOfView(error))),
    );
    stats.then(relationsCard, () => null).then((content) => fill(relations, content));
  }
  refresh();
  watchStatus(building, refresh);
  return [
    h("header", { class: "heading" }, h("h1", null, "Data")),
    sizes,
    uploadCard(refresh),
    building,
    relations,
  ];
}

const welcome = () =>
  h(
    "p",
    { class: "lead" },
    "There is no data here yet. Choose your files, and see how they are read before anything is stored.",
  );

/** For as long as the view is shown, since another tab or a program may start a load at any time. */
async function watchStatus(building, refresh) {
  let latest;
  do {
    const status = document.hidden
      ? null
      : await call("GET", "v1/status", null, { quiet: true }).catch(() => null);
    if (status) {
      showStatus(status);
      if (building.hasChildNodes() !== status.building) fill(building, status.building && BUILDING);
      const loaded = status.job?.status === "succeeded" ? status.job.id : null;
      if (loaded && latest !== undefined && loaded !== latest) refresh();
      latest = loaded;
    }
    await pause(STATUS_MILLISECONDS);
  } while (building.isConnected);
}

function figures(stats) {
  const figure = ([key, name]) =>
    h("div", { class: "card" }, h("dt", null, name), h("dd", null, number(stats[key])));
  return h("dl", { class: "figures" }, Object.entries(FIGURES).map(figure));
}

function relationsCard({ top_relations: relations }) {
  const row = ({ id, label, facts }) => [
    h("span", { dir: "auto", title: id }, label),
    number(facts),
    bar(facts / relations[0].facts),
  ];
  const title = "Commonest relations";
  return h(
    "div",
    { class: "data" },
    card(title, table(title, ["Relation", "Facts", "Compared"], relations.map(row))),
  );
}
