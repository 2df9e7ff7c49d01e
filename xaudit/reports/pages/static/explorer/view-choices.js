// What the four views of a table share.

import { h } from "dom.js";
import { set, state } from "state.js";
import { modelChoice } from "toolbar.js";
import { byValue, choose } from "widgets.js";

export const [OWN, OTHER] = ["#d55e00", "#0072b2"];

/** The views share the reader's feature, row and class, as far as each has them. */
export function pickers(view, offered) {
  const labels = { feature: "Feature", row: "Row", of: "Class" };
  const chosen = {};
  const fields = Object.entries(offered).map(([key, values]) => {
    chosen[key] = values.includes(state[key]) ? state[key] : values[0];
    return choose(`${view}-${key}`, labels[key], byValue(values), chosen[key], (value) =>
      set({ [key]: value }),
    );
  });
  return { ...chosen, controls: h("div.row", modelChoice(`${view}-model`), fields) };
}
