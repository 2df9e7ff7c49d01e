// The four views of a table's model, as tabs.

import { counterfactuals } from "counterfactuals.js";
import { h } from "dom.js";
import { ice } from "ice.js";
import { reliance } from "reliance.js";
import { rules } from "rules.js";
import { live, pairing, set, state } from "state.js";
import { title } from "widgets.js";

const VIEWS = {
  reliance: [
    "Model reliance",
    "Which features does the model need? Each bar is how much more it errs when that feature is swapped among rows.",
    reliance,
  ],
  ice: [
    "What if (ICE)",
    "How would the answer change with one feature? Each thin line is one row, with its other features held still.",
    ice,
  ],
  counterfactuals: [
    "Counterfactuals",
    "What is the nearest value of one feature that would change this row’s predicted class?",
    counterfactuals,
  ],
  rules: [
    "Rules",
    "Which simple rules mimic the model? A row is given the class if any one of its rules applies.",
    rules,
  ],
};

export function tableViews() {
  return [
    title(
      "What the model does with each feature",
      "These views are of up to 200 rows, evenly spread over the run, whatever their class or outcome.",
    ),
    live(["tab"], tabs),
  ];
}

function tabs() {
  const keys = Object.keys(VIEWS).filter((key) => key in pairing().views);
  const chosen = keys.includes(state.tab) ? state.tab : keys[0];
  const onkeydown = ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!step) return;
    set({ tab: keys.at((keys.indexOf(chosen) + step) % keys.length) });
    document.getElementById(`tab-${state.tab}`).focus();
  };
  const tab = (key) => {
    const marks = {
      "aria-selected": String(key === chosen),
      "aria-controls": key,
      tabindex: key === chosen ? 0 : -1,
    };
    return h(
      "button",
      { id: `tab-${key}`, role: "tab", ...marks, onclick: () => set({ tab: key }) },
      VIEWS[key][0],
    );
  };
  const panel = (key) => {
    const [name, about, draw] = VIEWS[key];
    const content = live(["feature", "row", "of"], () => draw(pairing().views[key], key));
    return h(
      `div.block.${key === chosen ? "" : "folded"}`,
      { id: key, role: "tabpanel", "aria-label": name },
      h("h3.paper", name),
      h("p", about),
      content,
    );
  };
  return [h("div.tabs.screen", { role: "tablist", onkeydown }, keys.map(tab)), keys.map(panel)];
}
