// The bar on top: links to the sections, and the choice of what they are about.

import { data, h } from "dom.js";
import { live, opening, pairing, part, set, state } from "state.js";
import { byValue, choose, unique } from "widgets.js";

export function toolbar(sections) {
  const links = sections.map(([id, name]) => h("a", { href: `#${id}` }, name));
  return [
    h("nav", h("b", "xaudit"), links, h("button", { onclick: () => print() }, "Print")),
    h(
      "div.pickers",
      datasetChoice(),
      modelChoice("model"),
      live(["part"], () => [
        partChoice("prediction", "Predicted class"),
        partChoice("finding", "Finding"),
        partChoice("outcome", "Outcome"),
      ]),
    ),
  ];
}

function datasetChoice() {
  const { dataset, model } = pairing();
  const open = (chosen) => {
    const own = data.pairings.filter((each) => each.dataset === chosen);
    set(opening(data.pairings.indexOf(own.find((each) => each.model === model) ?? own[0])));
  };
  return choose(
    "dataset",
    "Dataset",
    byValue(unique(data.pairings.map((each) => each.dataset))),
    dataset,
    open,
  );
}

export function modelChoice(id) {
  const options = data.pairings.flatMap(({ dataset, model }, at) =>
    dataset === pairing().dataset ? [[at, model]] : [],
  );
  return choose(id, "Model", options, state.pairing, (at) => set(opening(at)));
}

/** The statistics are made for one class or one outcome, so choosing either clears the other. */
function partChoice(by, label) {
  const options = pairing().parts.flatMap((each, at) =>
    each.by === by ? [[at, `${each.name} (${each.samples})`]] : [],
  );
  const chosen = part().by === by ? state.part : 0;
  return (
    options.length > 0 &&
    choose(by, label, [[0, "all"], ...options], chosen, (at) => set({ part: at, pair: null }))
  );
}
